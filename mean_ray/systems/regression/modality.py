"""How certain a text sounds, by the method of Pattern's `modality` over a model-written table."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

# By weight, then by certainty: from -1 (cannot be so) to 1 (is a fact).
_TABLE: dict[int, dict[float, str]] = {
    4: {
        -0.5: "would",
        -0.25: "could might",
        0.0: "can may",
        0.25: "ought should",
        0.75: "shall will",
        1.0: "must",
    },
    2: {
        -0.5: """doubt doubts doubted imagine imagines imagined pretend pretends pretended wish
            wishes wished wonder wonders wondered hardly scarcely""",
        -0.25: """allege alleges alleged guess guesses guessed hope hopes hoped speculate speculates
            speculated suppose supposes supposed suspect suspects suspected allegedly conceivably
            maybe perhaps possibly purportedly supposedly""",
        0.0: """appear appears appeared assume assumes assumed claimed claims seem seems seemed
            suggest suggests suggested think thinks thought apparently arguably presumably
            reportedly seemingly sometimes""",
        0.25: """argue argues argued believe believes believed estimate estimates estimated expect
            expects expected indicate indicates indicated predict predicts predicted say says said
            generally mostly often probably typically usually""",
        0.75: """confirm confirms confirmed demonstrate demonstrates demonstrated know knows knew
            reveal reveals revealed show shows showed actually clearly evidently plainly surely""",
        1.0: """guarantee guarantees guaranteed prove proves proved proven absolutely always
            certainly definitely indeed inevitably obviously undeniably undoubtedly""",
    },
    1: {
        -1.0: "absurd fantasy fiction hoax impossible myth nonsense ridiculous unthinkable",
        -0.5: "doubtful dubious improbable questionable rumor rumors rumour rumours unlikely",
        -0.25: "claim if speculation uncertain unclear unconfirmed unless whether",
        0.0: "chance opinion plausible possibility possible potential some theory",
        0.25: "likely probable",
        0.75: "apparent clear evidence evident sure true",
        1.0: "certain certainty fact facts inevitable obvious proof truth undeniable",
    },
}
_CUES = {
    word: (weight, certainty)
    for weight, grades in _TABLE.items()
    for certainty, words in grades.items()
    for word in words.split()
}
_INTENSIFIERS = frozenset(("completely", "extremely", "highly", "most", "quite", "really", "very"))
_NEGATIONS = frozenset(("never", "no", "nobody", "not"))
NEGATED = -0.5


class Cue(NamedTuple):
    place: int
    weight: int
    certainty: float


def cues_in(words: Sequence[str]) -> Iterator[Cue]:
    """`words` are in lower case. A text's modality is the weighted mean of its cues' certainty."""
    for place, word in enumerate(words):
        if word in _CUES:
            weight, certainty = _CUES[word]
            before = words[place - 1] if place else ""
            is_negated = before in _NEGATIONS
            yield Cue(
                place,
                weight + (before in _INTENSIFIERS),
                certainty * (NEGATED if is_negated else 1),
            )
