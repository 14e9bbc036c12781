"""The handcrafted features of Srivastava et al. (2019), section 4.

Each group marks what every token adds to each of its features, as [tokens, features].
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.tokens import Doc

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.resources.sources import SOURCES
from mean_ray.systems.regression.groups import Expanded, Part

Marks = NDArray[np.float64]

POLARITY_THRESHOLD = 0.1
DEGREE_TAGS = ("JJR", "JJS", "RBR", "RBS")


@dataclass(frozen=True)
class Handcrafted:
    marks: Callable[[Expanded], Marks]
    width: int
    per_word: bool = False

    def __call__(self, text: Expanded) -> Iterator[Part]:
        words = sum(word[0].isalnum() for word in text.lowered) if self.per_word else 1
        yield Part(np.arange(len(text)), self.marks(text) / max(words, 1), 1.0)


@dataclass(frozen=True)
class WordLists:
    """The words of each list. A hyphenated one is found at its first token."""

    lists: Sequence[frozenset[str]]

    def __call__(self, text: Expanded) -> Marks:
        words, joined = text.lowered, list(text.lowered)
        for place in range(len(words) - 2):
            if text.pieces[place + 1] == "-":
                joined[place] = f"{words[place]}-{words[place + 2]}"
        forms = list(zip(words, joined, strict=True))
        return np.array([[not own.isdisjoint(both) for own in self.lists] for both in forms], float)


def sentence_polarity(text: Expanded) -> Marks:
    """Equations 4 to 6: the positive, negative and neutral sentences."""
    marks = np.zeros((len(text), 3))
    for places, assessed in _assessments(text):
        polarity = assessed[:, 0].mean() if len(assessed) else 0.0
        kind = 2 if abs(round(polarity, 9)) <= POLARITY_THRESHOLD else int(polarity < 0)
        marks[places, kind] = 1 / len(places)
    return marks


def subjectivity_and_modality(text: Expanded) -> Marks:
    """Both are means over the whole article. Without a cue, it states plain facts."""
    marks, phrases = np.zeros((len(text), 2)), 0
    for places, assessed in _assessments(text):
        marks[places, 0] = assessed[:, 1].sum() / len(places)
        phrases += len(assessed)
    marks[:, 0] /= max(phrases, 1)
    cues = list(cues_in(text.lowered))
    total = sum(cue.weight for cue in cues)
    for cue in cues:
        marks[cue.place, 1] = cue.weight * cue.certainty / total
    if not cues:
        marks[:, 1] = 1 / len(text)
    return marks


def _assessments(text: Expanded) -> list[tuple[list[int], Marks]]:
    """For each sentence: the tokens that speak for it, and [phrases, polarity and subjectivity]."""
    from textblob.en import sentiment  # Pattern's own. It takes seconds to import.

    found = []
    for first, end in pairwise(text.sentence_bounds.tolist()):
        words = text.lowered[first:end]
        scores = [phrase[1:3] for phrase in sentiment(words).assessments]
        known = [place for place, word in enumerate(words, first) if word in sentiment]
        found.append((known or list(range(first, end)), np.array(scores).reshape(-1, 2)))
    return found


class Degrees:
    """Comparative and superlative adjectives, then adverbs."""

    def __init__(self) -> None:
        unused = ("parser", "senter", "attribute_ruler", "lemmatizer", "ner")
        self._tagger = spacy.load(locate("en_core_web_sm"), exclude=unused)

    def __getstate__(self) -> tuple[Any, bytes]:
        """Ray would hand its arrays over read-only, which spaCy cannot compute with."""
        return self._tagger.config, self._tagger.to_bytes(exclude=["tokenizer"])

    def __setstate__(self, state: tuple[Any, bytes]) -> None:
        config, content = state
        self._tagger = spacy.util.load_model_from_config(config).from_bytes(content)

    def __call__(self, text: Expanded) -> Marks:
        words = [piece.lstrip().encode(errors="replace").decode() for piece in text.pieces]
        bounds = pairwise(text.sentence_bounds.tolist())
        with self._tagger.memory_zone():  # Or its vocabulary would keep every word it meets.
            sentences = (Doc(self._tagger.vocab, words[first:end]) for first, end in bounds)
            tags = [one.tag_ for own in self._tagger.pipe(sentences, batch_size=64) for one in own]
        return (np.array(tags)[:, None] == np.array(DEGREE_TAGS)).astype(float)


def bias_words() -> list[frozenset[str]]:
    """Recasens et al.'s, from Wikipedia's edits for a neutral point of view."""
    return [_words("bias-lexicon", r"\S+")]


def polar_words() -> list[frozenset[str]]:
    """MPQA's positive and negative words. A few of its lines have stray fields."""
    return [_words("mpqa", rf"word1=(\S+) .*priorpolarity=\w*{side}") for side in ("pos", "neg")]


# Their terms don't let the lexicons travel with a model, so they are downloaded.
LEXICONS: dict[str, Callable[[], list[frozenset[str]]]] = {
    "bias": bias_words,
    "article_polarity": polar_words,
}


def _words(name: str, pattern: str) -> frozenset[str]:
    folder, source = locate(name), SOURCES[name]
    files = (folder / file for file in (*source.contents, *source.other_contents))
    file = next(file for file in files if file.exists())
    if not (words := re.findall(pattern, file.read_text("utf-8", "replace").lower())):
        raise MeanRayError(f"{file} is not the lexicon {name}: it lacks the expected entries")
    return frozenset(words)


# Modality, by Pattern's method over a model-written table.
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
