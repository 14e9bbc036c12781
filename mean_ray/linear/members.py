"""Each member says what every word adds to each label's logit. The article's logits are the sum."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import normalize

from mean_ray.text.ngrams import look_up, ngram_keys
from mean_ray.text.tokens import Tokens
from mean_ray.training.checkpoint import Weights, under
from mean_ray.training.contextual import WORDS_AT_ONCE

Floats = NDArray[np.float32]
# [parts, sentences]: which of an article's sentences each part has. None is empty.
Parts = NDArray[np.bool_]


class Words(NamedTuple):
    tokens: Tokens
    vectors: Tensor  # [words, width]


@dataclass(frozen=True)
class Lexical:
    """Which words and pairs occur, however often, weighted by rarity and scaled to length 1."""

    keys: Tensor  # [features], sorted
    rarity: Tensor  # [features]
    weights: Tensor  # [features, labels]

    def logits(self, words: Words, parts: Parts) -> Tensor:
        rarity, weights, places = self._features(words)
        lengths, logits = words.tokens.sentence_lengths, []
        for part in parts:
            values = np.zeros_like(rarity)
            own = places.compress(part.repeat(lengths), axis=1)
            values[own] = rarity[own]
            logits.append(_unit(values) @ weights)
        return torch.from_numpy(np.stack(logits))

    def effects(self, words: Words) -> Tensor:
        """[words, labels]. The occurrences of a feature share its effect."""
        rarity, weights, places = self._features(words)
        shares = _unit(rarity) / np.bincount(places.ravel())
        alone, paired = torch.from_numpy(weights * shares[:, None]).float()[places]
        return alone + (paired + paired.roll(-1, 0)) / 2  # A pair's two words share its effect too.

    def _features(self, words: Words) -> tuple[Floats, Floats, NDArray[np.intp]]:
        """The distinct keys' rarity (0 if unknown) and weights, and [2, words] places in them."""
        keys, places = np.unique(ngram_keys(words.tokens), return_inverse=True)
        rows, is_known = look_up(keys, self.keys.numpy())
        return self.rarity.numpy()[rows] * is_known, self.weights.numpy()[rows], places


def _unit(values: Floats) -> Floats:
    return values / max(float(values @ values) ** 0.5, 1e-12)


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


_KINDS: dict[str, type[Lexical | Pooled]] = {"lexical": Lexical, "pooled": Pooled}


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
            f"{name}.{part.name}": getattr(member, part.name)
            for name, member in self.members.items()
            for part in fields(member)
        }

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        parts = {name: under(f"{name}.", weights) for name in _KINDS}
        return cls(
            weights["bias"], {name: _KINDS[name](**own) for name, own in parts.items() if own}
        )
