"""Resolves "he" and "she" where only one person can be meant."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from mean_ray.entities import lexicon
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName
from mean_ray.text.tokens import Tokens

PRONOUNS = dict.fromkeys(("he", "him", "his", "himself"), "male")
PRONOUNS |= dict.fromkeys(("she", "her", "hers", "herself"), "female")
_ANYBODY = lexicon.ROLES | lexicon.TITLES | {"anyone", "child", "god", "person", "someone"}


def gender_of(name: str) -> str:
    """Only for telling namesakes apart and resolving pronouns. Empty for most given names."""
    given = PersonName.of(name).given
    return "male" if given in lexicon.MALE_NAMES else "female" * (given in lexicon.FEMALE_NAMES)


def may_be(name: str, gender: str) -> bool:
    return not gender or gender_of(name) in ("", gender)


def resolve_pronouns(tokens: Tokens, mentions: Sequence[Mention]) -> list[Mention]:
    """Each "he", "she", "his" and so on that can mean only one person.

    That is the only one whom its sentence so far and the sentence before refer to, by name or
    otherwise. Pronouns inside quotation marks are left alone.
    """
    people = {mention.start: mention for mention in mentions if mention.kind == "person"}
    return list(_pronouns(tokens, people)) if people else []


def _pronouns(tokens: Tokens, people: dict[int, Mention]) -> Iterator[Mention]:
    words, pieces = tokens.words, tokens.pieces
    genders = {mention.entity: gender_of(mention.entity) for mention in people.values()}
    # None stands for anyone unnamed: "the officer".
    current: dict[str | None, int] = {}
    is_quoted = False
    for start, end in pairwise(tokens.sentence_bounds.tolist()):
        earlier, current = current, {}
        for token in range(start, end):
            word = words[token].lower()
            if pieces[token].lstrip() == '"':
                is_quoted = words[token] == "“" or (words[token] == '"' and pieces[token] != '"')
            elif token in people:
                current[people[token].entity] = token
            elif word in _ANYBODY and token + 1 not in people:
                current[None] = token
            elif (gender := PRONOUNS.get(word)) and not is_quoted:
                person, *others = earlier | current or [None]
                # In "Lee praised him", he is someone else.
                is_object = word in ("him", "her") and person in current
                if person and not others and not is_object and genders[person] in ("", gender):
                    genders[person], current[person] = gender, token
                    yield Mention(person, "person", token, token + 1)
                else:
                    current[None] = token
