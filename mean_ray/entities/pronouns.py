"""Resolves "he" and "she" where only one person can be meant."""

from collections.abc import Iterator, Sequence

import numpy as np

from mean_ray.entities import lexicon
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName
from mean_ray.text.tokens import Tokens, key_of

PRONOUNS = dict.fromkeys(("he", "him", "his", "himself"), "male")
PRONOUNS |= dict.fromkeys(("she", "her", "hers", "herself"), "female")
_ANYBODY = lexicon.ROLES | lexicon.TITLES | {"anyone", "child", "god", "person", "someone"}
# By the end of a token's key: true for all of these words, and for few others.
_MAY_REFER = np.zeros(1 << 16, bool)
_MAY_REFER[[key_of(word) % len(_MAY_REFER) for word in _ANYBODY.union(PRONOUNS)]] = True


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
    words, marks = tokens.words, tokens.quotation_marks
    genders = {name: gender_of(name) for name in {mention.entity for mention in people.values()}}
    # None stands for anyone unnamed: "the officer".
    earlier: dict[str | None, int] = {}
    current: dict[str | None, int] = {}
    is_quoted, latest = False, 0
    (referring,) = _MAY_REFER[tokens.keys & len(_MAY_REFER) - 1].nonzero()
    places = sorted({*referring.tolist(), *people, *marks})
    sentences = tokens.sentence_bounds.searchsorted(places, "right").tolist()
    for token, sentence in zip(places, sentences, strict=True):
        if sentence != latest:
            earlier, current, latest = current if sentence == latest + 1 else {}, {}, sentence
        if token in marks:
            is_quoted = marks[token]
        elif token in people:
            current[people[token].entity] = token
        elif (word := words[token].lower()) in _ANYBODY and token + 1 not in people:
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
