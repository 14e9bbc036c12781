"""An encoder's wide vectors, narrowed to what the networks take."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import torch
from torch import Tensor

from mean_ray.text.encoded import Encode
from mean_ray.text.tokens import Tokens
from mean_ray.training.words import SPREAD

SAMPLE_ARTICLES = 500
SAMPLE_SENTENCES = 40
WORDS_AT_ONCE = 4096


@dataclass(frozen=True)
class Projection:
    mean: Tensor  # [encoder_width]
    matrix: Tensor  # [encoder_width, width]

    @classmethod
    def fit(cls, texts: Iterable[Tokens], encode: Encode, width: int) -> Self:
        """Keeps the directions in which sentences differ. Words differ mostly in their grammar."""
        sentences, words = [], []
        for tokens in islice(texts, SAMPLE_ARTICLES):
            lengths = tokens.sentence_lengths[:SAMPLE_SENTENCES].tolist()
            for sentence in encode(tokens)[: sum(lengths)].float().split(lengths):
                sentences.append(sentence.mean(dim=0))
                words.append(sentence[len(sentence) // 2].clone())
        means, single = torch.stack(sentences), torch.stack(words)
        deviation = single.std(dim=0, correction=0).clamp(min=1e-3)
        _, directions = torch.linalg.eigh((means / deviation).T.cov(correction=0))
        matrix = directions[:, -width:] / deviation[:, None]
        spread = (single @ matrix).var(dim=0, correction=0).mean().sqrt().clamp(min=1e-3)
        return cls(means.mean(dim=0), (matrix * SPREAD / spread).contiguous())

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def __call__(self, vectors: Tensor) -> Tensor:
        return torch.cat(
            [(part - self.mean) @ self.matrix for part in vectors.split(WORDS_AT_ONCE)]
        )


class Contextual(NamedTuple):
    encode: Encode
    projection: Projection
