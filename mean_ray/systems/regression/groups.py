"""The groups of features that `features.groups` can name, and the text that they measure."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.tokens import Tokens

_ENDINGS = {"n't": "not", "'re": "are", "'m": "am", "'ve": "have", "'ll": "will", "'d": "would"}
_BEFORE_NOT = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
# After any other word, 's is more often a possessive.
_S_AFTER = {"let": "us"} | dict.fromkeys(
    ("he", "she", "it", "that", "there", "here", "what", "who", "where", "how"), "is"
)


class Expanded(Tokens):
    """Contractions written out (Srivastava et al., section 3.1), with the offsets as they were."""

    @classmethod
    def of(cls, tokens: Tokens) -> Self:
        return cls(tokens.text, tokens.starts, tokens.ends, tokens.sentence_lengths)

    @cached_property
    def pieces(self) -> list[str]:
        pieces = list(super().pieces)
        for index, (first, second) in enumerate(pairwise([piece.lower() for piece in pieces])):
            stem = first.lstrip()
            if ending := _S_AFTER.get(stem) if second == "'s" else _ENDINGS.get(second):
                pieces[index + 1] = f" {ending}"
            if second == "n't" and (verb := _BEFORE_NOT.get(stem)):
                pieces[index] = f" {verb}"
        return pieces

    @cached_property
    def lowered(self) -> list[str]:
        return [piece.lstrip().lower() for piece in self.pieces]


Array = NDArray[Any]

# The name of each feature.
HANDCRAFTED = {
    "bias": ("biased words",),
    "article_polarity": ("share of positive words", "share of negative words"),
    "sentence_polarity": ("positive sentences", "negative sentences", "neutral sentences"),
    "subjectivity": ("subjectivity", "modality"),
    "degrees": (
        "comparative adjectives",
        "superlative adjectives",
        "comparative adverbs",
        "superlative adverbs",
    ),
}
# One name for all of a group's dimensions.
VECTORS = {
    "word_vectors": "mean word vector",
    "doc2vec": "Doc2Vec vector",
    "sentence_encoder": "mean sentence vector",
    "tfidf": "words and word pairs",
}
COUNTS = ("bias", "sentence_polarity", "degrees")
# These are learnt from the training articles, so all that can be measured ahead is the words' keys.
LEARNT = ("doc2vec", "tfidf")


class Part(NamedTuple):
    """What some tokens add to a group's values. A token may come more than once."""

    places: NDArray[np.int64]
    amounts: Array  # [places, width]
    share: float  # How much of the article they stand for.


class Measure(Protocol):
    """Gives an article's values in parts, so that a long one takes little memory."""

    @property
    def width(self) -> int: ...

    def __call__(self, text: Expanded) -> Iterator[Part]: ...
