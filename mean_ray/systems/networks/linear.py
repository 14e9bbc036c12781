"""Linear members, which vote beside the networks: over words and pairs, and over pooled vectors.

Each says what every word adds to each label's logit. The article's logits are the sum.
"""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from mean_ray.models.batch import WORDS_AT_ONCE, Weights
from mean_ray.text.ngrams import Tfidf, ngram_keys, unit_length
from mean_ray.text.tokens import Tokens

# [parts, sentences]: which of an article's sentences each part has. None is empty.
Parts = NDArray[np.bool_]


class Words(NamedTuple):
    tokens: Tokens
    vectors: Tensor  # [words, width]


@dataclass(frozen=True)
class Lexical:
    """Which words and pairs occur, however often."""

    keys: Tensor  # [features], sorted
    idf: Tensor  # [features]
    weights: Tensor  # [features, labels]

    @property
    def tfidf(self) -> Tfidf:
        return Tfidf(self.keys.numpy(), self.idf.numpy(), binary=True)

    def logits(self, words: Words, parts: Parts) -> Tensor:
        keys, places = np.unique(ngram_keys(words.tokens), return_inverse=True)
        columns, idf = self.tfidf.idf_of(keys)
        weights, logits = self.weights.numpy()[columns], []
        for part in parts:
            values = np.zeros_like(idf)
            own = places.compress(part.repeat(words.tokens.sentence_lengths), axis=1)
            values[own] = idf[own]
            logits.append(unit_length(values) @ weights)
        return torch.from_numpy(np.stack(logits))

    def effects(self, words: Words) -> Tensor:
        """[words, labels]."""
        effects = self.tfidf.effects(ngram_keys(words.tokens), self.weights.numpy())
        return torch.from_numpy(effects).float()


@dataclass(frozen=True)
class Pooled:
    """The mean word vector, standardised and scaled to length 1."""

    mean: Tensor  # [width]
    scale: Tensor  # [width]
    weights: Tensor  # [width, labels]

    def logits(self, words: Words, parts: Parts) -> Tensor:
        chosen = torch.from_numpy(parts).float()
        lengths = torch.from_numpy(words.tokens.sentence_lengths)
        owners = torch.repeat_interleave(lengths).long().split(WORDS_AT_ONCE)
        sums = sum(
            chosen[:, own] @ vectors.float()
            for own, vectors in zip(owners, words.vectors.split(WORDS_AT_ONCE), strict=True)
        )
        means = sums / (chosen @ lengths.float())[:, None]
        return normalize((means - self.mean) * self.scale, eps=1e-9) @ self.weights

    def effects(self, words: Words) -> Tensor:
        length = ((mean_vector(words.vectors) - self.mean) * self.scale).norm().clamp(min=1e-9)
        weights = self.weights * self.scale[:, None] / (length * len(words.vectors))
        parts = words.vectors.split(WORDS_AT_ONCE)
        return torch.cat([(part - self.mean) @ weights for part in parts])


def mean_vector(vectors: Tensor) -> Tensor:
    sums = [part.float().sum(dim=0) for part in vectors.split(WORDS_AT_ONCE)]
    return torch.stack(sums).sum(dim=0) / len(vectors)


# Each member's class, and the names under which its fields are stored.
_STORED: dict[str, tuple[type[Lexical | Pooled], tuple[str, ...]]] = {
    "lexical": (Lexical, ("keys", "rarity", "weights")),
    "pooled": (Pooled, ("mean", "scale", "weights")),
}


@dataclass(frozen=True)
class Linear:
    """The members, already scaled so that their sum and the bias are calibrated logits."""

    bias: Tensor
    members: dict[str, Lexical | Pooled] = field(default_factory=dict)

    def effects(self, words: Words) -> Tensor:
        return torch.stack([member.effects(words) for member in self.members.values()]).sum(dim=0)

    def logits(self, words: Words, parts: Parts) -> Tensor:
        """[parts, labels], each as if that part were the whole article."""
        return sum((member.logits(words, parts) for member in self.members.values()), self.bias)

    def to_weights(self) -> Weights:
        return {"bias": self.bias} | {
            f"{name}.{key}": tensor
            for name, member in self.members.items()
            for key, tensor in zip(_STORED[name][1], vars(member).values(), strict=True)
        }

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        members = {
            name: kind(*(weights[f"{name}.{key}"] for key in keys))
            for name, (kind, keys) in _STORED.items()
            if f"{name}.weights" in weights
        }
        return cls(weights["bias"], members)
