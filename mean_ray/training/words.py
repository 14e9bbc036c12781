"""Word vectors as the networks take them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

import torch
from torch import Tensor

from mean_ray.entities.documents import Document
from mean_ray.text.vectors import UNKNOWN, WordVectors

SAMPLE_WORDS = 200_000
SPREAD = 0.5


@dataclass(frozen=True)
class Embedder:
    """Standardises each dimension. Raw vectors share one strong direction, which slows learning."""

    vectors: WordVectors
    mean: Tensor
    scale: Tensor

    @classmethod
    def fit(cls, vectors: WordVectors, documents: Iterable[Document]) -> Self:
        running_text = (word for document in documents for word in document.tokens.words)
        sample = torch.from_numpy(vectors.embed(list(islice(running_text, SAMPLE_WORDS))))
        deviation = sample.std(dim=0, correction=0)
        return cls(vectors, sample.mean(dim=0), SPREAD / deviation.where(deviation > 1e-6, SPREAD))

    @property
    def width(self) -> int:
        return self.vectors.width

    def __call__(self, words: Sequence[str]) -> Tensor:
        """[words, width], with zeros for an unknown word."""
        rows = self.vectors.rows(words)
        embedded = torch.from_numpy(self.vectors.table[rows]).sub_(self.mean).mul_(self.scale)
        embedded[torch.from_numpy(rows == UNKNOWN)] = 0
        return embedded
