"""What the linear members learn from: a row of numbers for each article."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from sklearn.preprocessing import normalize
from torch import Tensor

from mean_ray.linear.members import Lexical, Pooled
from mean_ray.text.ngrams import look_up

MOST_KEYS = 100_000
# A word that few outlets use tells of them, not of a slant.
LEAST_SHARE_OF_OUTLETS = 0.04
MOST_OUTLETS_ASKED = 15


@dataclass(frozen=True)
class Examples:
    labels: NDArray[np.int64]
    outlets: NDArray[np.int64]

    @classmethod
    def of(cls, labels: Sequence[int], outlets: Sequence[str]) -> Self:
        return cls(np.array(labels), np.unique(outlets, return_inverse=True)[1])

    def folds(self, count: int) -> NDArray[np.int64]:
        """Each example's fold. Outlets are dealt out whole, by label and then by size."""
        sizes = np.zeros((self.outlets.max() + 1, self.labels.max() + 1), np.int64)
        np.add.at(sizes, (self.outlets, self.labels), 1)
        turns = np.lexsort((sizes.sum(axis=1), sizes.argmax(axis=1))).argsort()
        return turns[self.outlets] % count


class Features(NamedTuple):
    """`member` has all but its weights. The rows that are not `present` are zeros."""

    member: Lexical | Pooled
    values: Any  # [examples, features], dense or sparse
    present: NDArray[np.bool_]


def lexical_features(rows: Sequence[NDArray[np.int64]], outlets: NDArray[np.int64]) -> Features:
    """From each example's distinct keys."""
    keys, columns = np.unique(np.concatenate(rows), return_inverse=True)
    bounds = np.cumsum([0, *map(len, rows)])
    occurs = sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds))
    members = sparse.csr_array((np.ones(len(rows), np.float32), (outlets, np.arange(len(rows)))))
    spread = np.bincount((members @ occurs).indices)
    asked = np.clip(LEAST_SHARE_OF_OUTLETS * members.shape[0], 2, MOST_OUTLETS_ASKED)
    widest = np.argsort(-spread, kind="stable")[:MOST_KEYS]
    kept = np.sort(widest[spread[widest] >= min(asked, spread.max())])
    rarity = 1 + np.log(len(rows) / np.bincount(columns)[kept]).astype(np.float32)
    member = Lexical(torch.from_numpy(keys[kept]), torch.from_numpy(rarity), torch.zeros(0))
    return Features(member, lexical_values(member, rows), np.ones(len(rows), bool))


def lexical_values(member: Lexical, rows: Sequence[NDArray[np.int64]]) -> Any:
    """[examples, features], sparse, from each example's distinct keys."""
    columns, is_known = look_up(np.concatenate(rows), member.keys.numpy())
    rarity = member.rarity.numpy()[columns] * is_known
    bounds = np.cumsum([0, *map(len, rows)])
    values = sparse.csr_array((rarity, columns, bounds), (len(rows), len(member.keys)))
    values.eliminate_zeros()
    return normalize(values)


def pooled_features(rows: Sequence[Tensor | None]) -> Features:
    """From each example's mean word vector, where it has one."""
    present = np.array([row is not None for row in rows])
    means = torch.stack([row for row in rows if row is not None])
    deviation = means.std(dim=0, correction=0)
    member = Pooled(means.mean(dim=0), 1 / deviation.where(deviation > 1e-3, 1), torch.zeros(0))
    values = np.zeros((len(rows), means.shape[1]), np.float32)
    values[present] = normalize(((means - member.mean) * member.scale).numpy())
    return Features(member, values, present)
