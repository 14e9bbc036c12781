"""Groups articles into stories by the words that they share, in time that grows as they do."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.linalg import norm
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet
from scipy.sparse import csr_array
from spacy.lang.en.stop_words import STOP_WORDS

from mean_ray.text.tokens import Tokens

# The least likeness of two groups of one story. `benchmarks/stories.py` chooses it.
THRESHOLD = 0.26
MOST_DAYS_APART = 7
# A news article says what happened first, so the words before each of these places count once more.
_OPENINGS = (15, 45, 400)
_STEM_LETTERS = 6
_HASH_BITS = 22
# A smaller corpus counts as part of one so large, lest its few stories' own words seem common.
_FEWEST_ARTICLES = 30
# An article is compared only with a few others for each of its most telling terms.
_TELLING_TERMS, _NEIGHBOURS = 10, 4
_MOST_TERMS = 2000
_PAIRS_AT_ONCE = 20_000

Terms = NDArray[np.int32]
Numbers = NDArray[np.intp]


def terms_of(tokens: Tokens) -> Terms:
    """The hashed stems of an article's opening words."""
    words = (word.lower() for word in tokens.words if len(word) > 1 and word[0].isalnum())
    opening = islice((word for word in words if word not in STOP_WORDS), max(_OPENINGS))
    hashes = (crc32(word[:_STEM_LETTERS].encode(errors="replace")) for word in opening)
    terms = np.array([one >> (32 - _HASH_BITS) for one in hashes], np.int32)
    return np.concatenate([terms[:end] for end in _OPENINGS])


def group_stories(
    terms: Sequence[Terms], days: Sequence[int | None], threshold: float = THRESHOLD
) -> list[int]:
    """For each article, a number that it shares with the others on its story.

    This is average linkage, tried only where two articles are alike, the most alike first.
    """
    vectors, times = _tf_idf(terms), np.array(days, float)
    first, second = _candidates(vectors, times)
    cosines = np.zeros(len(first))
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        some = slice(start, start + _PAIRS_AT_ONCE)
        cosines[some] = (vectors[first[some]] * vectors[second[some]]).sum(axis=1)
    order = np.argsort(-cosines, kind="stable")[: np.sum(cosines >= threshold)]

    ends = vectors.indptr[1:-1]
    rows = zip(np.split(vectors.indices, ends), np.split(vectors.data, ends), strict=True)
    groups = {number: _Group(*row, 1) for number, row in enumerate(rows)}
    stories, refused = DisjointSet(groups), set()
    for pair in zip(first[order].tolist(), second[order].tolist(), strict=True):
        one, other = stories[pair[0]], stories[pair[1]]
        if one == other or (state := (one, groups[one].size, other, groups[other].size)) in refused:
            continue
        if groups[one].likeness(groups[other]) < threshold:
            refused.add(state)
            continue
        stories.merge(one, other)
        groups[stories[one]] = groups.pop(one).joined(groups.pop(other))
    return [stories[number] for number in range(len(terms))]


class _Group(NamedTuple):
    """The sum of some articles' vectors, by sorted term."""

    terms: Terms
    weights: NDArray[np.number]
    size: int

    def likeness(self, other: Self) -> float:
        """The mean cosine between its articles and the other's. A lone one meets their centre."""
        places = other.terms.searchsorted(self.terms).clip(max=len(other.terms) - 1)
        shared = other.weights[places] * (other.terms[places] == self.terms)
        if min(self.size, other.size) == 1:
            return float(self.weights @ shared / norm(self.weights) / norm(other.weights))
        return float(self.weights @ shared) / self.size / other.size

    def joined(self, other: Self) -> "_Group":
        terms, places = np.unique(np.append(self.terms, other.terms), return_inverse=True)
        weights = np.bincount(places, np.append(self.weights, other.weights))
        if len(terms) > _MOST_TERMS:
            kept = np.sort(np.argpartition(-weights, _MOST_TERMS)[:_MOST_TERMS])
            terms, weights = terms[kept], weights[kept]
        return _Group(terms, weights, self.size + other.size)


def _tf_idf(terms: Sequence[Terms]) -> csr_array:
    """[articles, terms], each row of length 1."""
    columns, bounds = np.concatenate(terms), np.cumsum([0, *map(len, terms)], dtype=np.int32)
    counts = np.ones(len(columns), np.float32)
    vectors = csr_array((counts, columns, bounds), (len(terms), 1 << _HASH_BITS))
    vectors.sum_duplicates()
    rows, articles = _rows(vectors), np.bincount(vectors.indices)[vectors.indices]
    size = max(len(terms), _FEWEST_ARTICLES)
    weights = (1 + np.log(vectors.data)) * (1 + np.log((1 + size) / (1 + articles)))
    vectors.data[:] = weights / np.sqrt(np.bincount(rows, weights**2))[rows]
    return vectors


def _candidates(vectors: csr_array, times: NDArray[np.float64]) -> tuple[Numbers, Numbers]:
    """Pairs of articles that share a telling term, and are not known to be far apart in time."""
    is_shared = np.bincount(vectors.indices)[vectors.indices] > 1
    rows, terms = _rows(vectors)[is_shared], vectors.indices[is_shared]
    terms = terms[np.lexsort((-vectors.data[is_shared], rows))]
    firsts = rows.searchsorted(rows)
    is_telling = np.arange(len(rows)) - firsts < _TELLING_TERMS
    rows, terms, leading = rows[is_telling], terms[is_telling], terms[firsts[is_telling]]
    # Among a common term's articles, those of one day and one leading term become neighbours.
    order = np.lexsort((leading, times[rows], terms))
    rows, terms, pairs = rows[order], terms[order], []
    for step in range(1, _NEIGHBOURS + 1):
        one, other = rows[:-step], rows[step:]
        is_near = (terms[:-step] == terms[step:]) & ~(times[other] - times[one] > MOST_DAYS_APART)
        pairs.append((np.minimum(one, other) * len(times) + np.maximum(one, other))[is_near])
    return np.divmod(np.unique(np.concatenate(pairs)), len(times))


def _rows(vectors: csr_array) -> Numbers:
    return np.arange(vectors.shape[0]).repeat(np.diff(vectors.indptr))
