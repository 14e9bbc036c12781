"""What the article models take and give."""

from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Weights = dict[str, Tensor]
# Work on a long article's vectors goes in parts of this size, so that it takes little memory.
WORDS_AT_ONCE = 4096


class Subwords(NamedTuple):
    """The opening of each article, padded: all are [articles, subwords]."""

    ids: Tensor
    mask: Tensor
    sentences: Tensor  # each one's sentence in the batch; -1 for padding and special marks


class Repeats(NamedTuple):
    """Which tokens have the same vector: `words` equals `words[firsts][rows]`. On the CPU."""

    firsts: Tensor  # [distinct]
    rows: Tensor  # [tokens]

    @classmethod
    def of(cls, numbers: NDArray[np.int64]) -> Self:
        """From each token's number in a vocabulary."""
        return cls(*map(torch.from_numpy, np.unique(numbers, True, True)[1:]))


class Batch(NamedTuple):
    """Articles laid end to end, without padding. Lengths and counts stay on the CPU."""

    words: Tensor  # [tokens, word_width], frozen
    sentence_lengths: Tensor  # [sentences], in tokens
    article_lengths: Tensor  # [articles], in sentences
    aspects: Tensor  # [articles, aspects, aspect_width], frozen and zero-padded; aspects >= 1
    aspect_counts: Tensor  # [articles]; 0 where an article has no aspect
    repeats: Repeats | None = None  # for static vectors
    subwords: Subwords | None = None  # for BERT alone


class Reading(NamedTuple):
    """What a network made of a batch. Weights are means over heads."""

    views: Tensor  # [articles, aspects, view_width], equation 5
    word_weights: Tensor  # [tokens, aspects], summing to one over each sentence
    sentence_weights: Tensor  # [sentences, aspects], summing to one over each article
    # [sentences, aspects, labels]. Their weighted sum and a bias make the view's logits.
    sentence_logits: Tensor

    def by_article(self, batch: Batch) -> list["Reading"]:
        sentences = batch.article_lengths.tolist()
        tokens = [int(own.sum()) for own in batch.sentence_lengths.split(sentences)]
        sizes = (1, tokens, sentences, sentences)
        parts = (part.float().split(size) for part, size in zip(self, sizes, strict=True))
        return [Reading(*own) for own in zip(*parts, strict=True)]


class Scores(NamedTuple):
    """Logits in fp32."""

    article: Tensor  # [articles, labels], from the mean aspect view (equation 8)
    aspects: Tensor  # [articles, aspects, labels], equation 6
    present: Tensor  # [articles, aspects]; an article with no aspect has one "no aspect" view
    shares: Tensor  # [articles, aspects]: each view's part in the article's, summing to one
