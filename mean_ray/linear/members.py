"""Each member says what every word adds to each label's logit. The article's logits are the sum."""

from dataclasses import dataclass, field, fields
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mean_ray.training.checkpoint import Weights, under
from mean_ray.training.contextual import WORDS_AT_ONCE


class Words(NamedTuple):
    """An article, or some of its sentences."""

    keys: NDArray[np.int64]  # [2, words]
    vectors: Tensor  # [words, width]

    def where(self, chosen: NDArray[np.bool_]) -> Self:
        return type(self)(self.keys[:, chosen], self.vectors[torch.from_numpy(chosen)])


@dataclass(frozen=True)
class Lexical:
    """Which words and pairs occur, however often, weighted by rarity and scaled to length 1."""

    keys: Tensor  # [features], sorted
    rarity: Tensor  # [features]
    weights: Tensor  # [features, labels]

    def effects(self, words: Words) -> Tensor:
        """[words, labels]. The occurrences of a feature share its effect."""
        keys, places, counts = torch.from_numpy(words.keys).unique(True, True, True)
        rows = torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)
        values = torch.nn.functional.normalize(self.rarity[rows] * (self.keys[rows] == keys), dim=0)
        alone, paired = (self.weights[rows] * (values / counts)[:, None])[places]
        return alone + (paired + paired.roll(-1, 0)) / 2  # A pair's two words share its effect too.


@dataclass(frozen=True)
class Pooled:
    """The mean word vector, standardised and scaled to length 1."""

    mean: Tensor  # [width]
    scale: Tensor  # [width]
    weights: Tensor  # [width, labels]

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

    def logits(self, words: Words) -> Tensor:
        return self.effects(words).sum(dim=0) + self.bias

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
