"""TF-IDF over words and word pairs. They are 64-bit keys, so that a model stores no text."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.tokens import Tokens

Keys = NDArray[np.int64]

LEAST_OCCURRENCES = 3
_BEFORE_A_SENTENCE = zlib.crc32(b"<sentence>")


def ngram_keys(tokens: Tokens) -> Keys:
    """[2, tokens]: each word's key, and that of its pair with the sentence's word before it."""
    words, before = tokens.keys, np.empty_like(tokens.keys)
    before[1:] = words[:-1]
    before[tokens.sentence_bounds[:-1]] = _BEFORE_A_SENTENCE
    return np.array([words, before << 32 | words])


def commonest(keys: Keys, most: int) -> tuple[Keys, NDArray[np.intp]]:
    """Those that recur often enough, in order, and how often."""
    distinct, counts = np.unique(keys, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    kept = kept[counts[kept] >= min(LEAST_OCCURRENCES, counts.max())]
    return distinct[kept], counts[kept]


def look_up(keys: Keys, known: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each key's place among the sorted `known`, and whether it is there at all."""
    places = known[:-1].searchsorted(keys)
    return places, known[places] == keys


@dataclass(frozen=True)
class Tfidf:
    """Sublinear counts times IDF, scaled to length 1. With `binary`, every count is 1."""

    keys: Keys  # [width], sorted
    idf: NDArray[Any]  # [width]
    binary: bool = False

    def matrix(self, texts: Sequence[Keys]) -> Any:
        """[texts, width], sparse."""
        from scipy import sparse  # Networks predict without it.

        columns, values = [], []
        for keys in texts:
            distinct, counts = np.unique(keys, return_counts=True)
            own, idf = self.idf_of(distinct)
            columns.append(own[idf > 0])
            values.append(self._weighted(counts, idf)[idf > 0])
        bounds = np.cumsum([0, *map(len, columns)])
        parts = (np.concatenate(values), np.concatenate(columns), bounds)
        return sparse.csr_array(parts, (len(texts), len(self.keys)))

    def effects(self, keys: Keys, weights: NDArray[Any]) -> NDArray[Any]:
        """[tokens, labels]. A feature's occurrences share its effect, as do a pair's two words."""
        distinct, places, counts = np.unique(keys, return_inverse=True, return_counts=True)
        columns, idf = self.idf_of(distinct)
        shares = self._weighted(counts, idf) / counts
        alone, paired = (weights.take(columns, axis=0) * shares[:, None]).take(places, axis=0)
        return alone + (paired + np.concatenate([paired[1:], paired[:1]])) / 2

    def idf_of(self, keys: Keys) -> tuple[NDArray[np.intp], NDArray[Any]]:
        """Each key's column and its IDF, which is 0 if it is unknown."""
        columns, is_known = look_up(keys, self.keys)
        return columns, self.idf[columns] * is_known

    def _weighted(self, counts: NDArray[np.intp], idf: NDArray[Any]) -> NDArray[Any]:
        return unit_length(idf if self.binary else (1 + np.log(counts)) * idf)


def unit_length(values: NDArray[Any]) -> NDArray[Any]:
    return values / max(float(values @ values) ** 0.5, 1e-12)
