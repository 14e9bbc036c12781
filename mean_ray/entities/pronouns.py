"""Resolves "he" and "she" where only one person can be meant, or is likely to be."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from mean_ray.entities import lexicon
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName
from mean_ray.text.tokens import Tokens, key_of

PRONOUNS = dict.fromkeys(("he", "him", "his", "himself"), "male")
PRONOUNS |= dict.fromkeys(("she", "her", "hers", "herself"), "female")
# In "Lee praised him", he is someone else.
_OBJECTS = ("him", "her")
_ANYBODY = lexicon.ROLES | lexicon.TITLES | {"anyone", "child", "god", "person", "someone"}
# By the end of a token's key: true for all of these words, and for few others.
_MAY_REFER = np.zeros(1 << 16, bool)
_MAY_REFER[[key_of(word) % len(_MAY_REFER) for word in _ANYBODY.union(PRONOUNS)]] = True
# In sentences: how far back a pronoun may reach, if nobody who fits is nearer.
FARTHEST = 3
_INDEFINITE = key_of("a"), key_of("an")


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
    genders, found = dict[str, str](), []
    # None stands for anyone unnamed: "the officer".
    earlier, current, latest = set[str | None](), set[str | None](), 0
    for token, sentence, named, pronoun in _references(tokens, mentions):
        if sentence != latest:
            earlier, current, latest = current if sentence == latest + 1 else set(), set(), sentence
        if not pronoun:
            current.add(named)
            continue
        person, *others = earlier | current or [None]
        is_object = pronoun in _OBJECTS and person in current
        if person and not others and not is_object and _fits(person, pronoun, genders):
            genders[person] = PRONOUNS[pronoun]
            found.append(Mention(person, "person", token, token + 1))
            current.add(person)
        else:
            current.add(None)
    return found


def introduces_someone(tokens: Tokens) -> NDArray[np.bool_]:
    """[sentences]: whether it may. No list holds every noun that can follow "A": "A heckler"."""
    openings = tokens.keys[tokens.sentence_bounds[:-1]]
    return np.asarray((openings == _INDEFINITE[0]) | (openings == _INDEFINITE[1]))


def likely_pronouns(tokens: Tokens, mentions: Sequence[Mention]) -> list[Mention]:
    """Also those whose person is the only named one who fits, with nobody unnamed in between."""
    genders, found = dict[str, str](), []
    # Where each was last referred to: the sentence, and the token.
    latest = dict[str, tuple[int, int]]()
    # For each gender, the last token that may mean someone unnamed.
    unnamed = dict.fromkeys(PRONOUNS.values(), -1)
    starts = np.where(introduces_someone(tokens), tokens.sentence_bounds[:-1], -1)
    introduced = [-1, *np.maximum.accumulate(starts).tolist()]
    for token, sentence, named, pronoun in _references(tokens, mentions):
        if named:
            latest[named] = sentence, token
        elif not pronoun:
            unnamed = dict.fromkeys(unnamed, token)
        else:
            latest = {name: at for name, at in latest.items() if sentence - at[0] <= FARTHEST}
            fitting = [name for name in latest if _fits(name, pronoun, genders)]
            near = [name for name in fitting if sentence - latest[name][0] <= 1] or fitting
            gender = PRONOUNS[pronoun]
            its_sentence, its_token = latest[near[0]] if near else (0, -1)
            is_object = pronoun in _OBJECTS and its_sentence == sentence
            is_latest = its_token > max(unnamed[gender], introduced[sentence])
            if len(near) == 1 and is_latest and not is_object:
                genders[near[0]], latest[near[0]] = gender, (sentence, token)
                found.append(Mention(near[0], "person", token, token + 1))
            else:
                unnamed[gender] = token
    return found


def _fits(person: str, pronoun: str, genders: dict[str, str]) -> bool:
    if person not in genders:
        genders[person] = gender_of(person)
    return genders[person] in ("", PRONOUNS[pronoun])


def _references(
    tokens: Tokens, mentions: Sequence[Mention]
) -> Iterator[tuple[int, int, str | None, str]]:
    """Each to a person: its token, its sentence, and any name or unquoted pronoun."""
    if not (people := {one.start: one.entity for one in mentions if one.kind == "person"}):
        return
    words, marks, is_quoted = tokens.words, tokens.quotation_marks, False
    (referring,) = _MAY_REFER[tokens.keys & len(_MAY_REFER) - 1].nonzero()
    places = sorted({*referring.tolist(), *people, *marks})
    sentences = tokens.sentence_bounds.searchsorted(places, "right").tolist()
    for token, sentence in zip(places, sentences, strict=True):
        if token in marks:
            is_quoted = marks[token]
        elif token in people:
            yield token, sentence, people[token], ""
        elif (word := words[token].lower()) in _ANYBODY and token + 1 not in people:
            yield token, sentence, None, ""
        elif word in PRONOUNS and not is_quoted:
            yield token, sentence, None, word
