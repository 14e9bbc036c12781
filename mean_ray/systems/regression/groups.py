"""The groups of features that `features.groups` can name."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from mean_ray.systems.regression.contractions import Expanded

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
