"""Words and word pairs: sublinear counts, weighted by rarity."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mean_ray.features.groups import Array
from mean_ray.text.ngrams import commonest, look_up

MOST_KEYS = 300_000


@dataclass(frozen=True)
class Tfidf:
    keys: Array  # [width], sorted
    rarity: Array  # [width]

    @classmethod
    def fit(cls, articles: Sequence[Array]) -> Self:
        keys, counts = commonest(np.concatenate(list(map(np.unique, articles))), MOST_KEYS)
        return cls(keys, 1 + np.log((1 + len(articles)) / (1 + counts)))

    def row(self, keys: Array) -> Any:
        """[1, width], sparse and of length 1."""
        from scipy import sparse  # Other systems predict without it.

        places, is_known = look_up(keys, self.keys)
        columns, counts = np.unique(places[is_known], return_counts=True)
        values = (1 + np.log(counts)) * self.rarity[columns]
        values /= np.linalg.norm(values)
        return sparse.csr_array((values, columns, [0, len(columns)]), (1, len(self.keys)))

    def effects(self, keys: Array, weights: Array) -> Array:
        """[tokens, labels]. A feature's occurrences share its effect, as do a pair's two words."""
        places, is_known = look_up(keys, self.keys)
        counts = np.bincount(places[is_known], minlength=len(self.keys)).clip(min=1)
        shares = (self.row(keys).toarray()[0] / counts)[places] * is_known
        alone, paired = shares[..., None] * weights[places]
        return alone + (paired + np.roll(paired, -1, axis=0)) / 2
