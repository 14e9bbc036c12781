"""Groups articles into stories by the words that they share, in time that grows as they do."""

import math
from collections.abc import Iterator, Sequence
from heapq import heapify, heappop, heappush
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.memo import Memo
from mean_ray.text.spacy_rules import STOP_WORDS
from mean_ray.text.tokens import Tokens

# The least likeness of two groups of one story. It was chosen on SEESAW and BASIL.
THRESHOLD = 0.21
MOST_DAYS_APART = 7
# The first round joins only the closest, so that the second can count each such group once. Or
# else a much-told story's own words would seem common, and a wire's copies would find only copies.
_STRICTNESS = (1.5, 1)
_WORDS, _PAIRED_WORDS, _STEM_LETTERS, _HASH_BITS = 400, 150, 6, 22
# A news article says what happened first, so a word counts by its place.
_BY_PLACE = 1 + 6 / (1 + np.arange(_WORDS) / 25)
_PAIR_WEIGHT, _REPEAT_POWER = 0.2, 0.6
# A short article shares less with any other, which this partly makes up for.
_SHORTNESS_POWER, _FEWEST_WORDS = 0.15, 40
# A smaller corpus counts as part of one so large, lest its few stories' own words seem common.
_FEWEST_ARTICLES = 100
# A group is compared only with a few others for each of its most telling terms.
_TELLING_TERMS, _NEIGHBOURS = 10, 3
_MOST_TERMS = 1000

Terms = NDArray[np.int32]
Weights = NDArray[np.floating]


def terms_of(tokens: Tokens) -> Terms:
    """The hashed stems of an article's opening words, in order."""
    return np.fromiter(
        islice(filter(None, map(_STEMS.__getitem__, tokens.words)), _WORDS), np.int32
    )


def _stem_of(word: str) -> int:
    """Zero for a word that tells nothing."""
    if len(word) < 2 or not word[0].isalnum() or word.lower() in STOP_WORDS:
        return 0
    return crc32(word.lower()[:_STEM_LETTERS].encode(errors="replace")) >> (32 - _HASH_BITS)


_STEMS = Memo(_stem_of)


def group_stories(
    terms: Sequence[Terms], days: Sequence[int | None], threshold: float = THRESHOLD
) -> list[int]:
    """For each article, a number that it shares with the others on its story."""
    articles = [*map(_counted, terms, days)]
    groups = [[number] for number in range(len(articles))]
    for strictness in _STRICTNESS:
        joined = _linked([*_vectors(articles, groups)], strictness * threshold)
        groups = [[number for part in parts for number in groups[part]] for parts in joined]
    stories = {number: story for story, group in enumerate(groups) for number in group}
    return [stories[number] for number in range(len(articles))]


class _Counted(NamedTuple):
    """An article's words and pairs of words, sorted. `length` is the one that its vector gets."""

    terms: Terms
    counts: Weights
    length: float
    day: float


def _counted(words: Terms, day: int | None) -> _Counted:
    paired = words[:_PAIRED_WORDS].astype(np.int64)
    pairs = (paired[:-1] * 1_000_003 + paired[1:]) % (1 << _HASH_BITS)
    weights = np.append(_BY_PLACE[: len(words)], _PAIR_WEIGHT * _BY_PLACE[: len(pairs)])
    terms, counts = _summed(np.append(words, pairs).astype(np.int32), weights)
    length = (_WORDS / max(len(words), _FEWEST_WORDS)) ** _SHORTNESS_POWER
    return _Counted(terms, counts**_REPEAT_POWER, length, math.nan if day is None else day)


def _summed(terms: Terms, weights: Weights) -> tuple[Terms, Weights]:
    distinct, places = np.unique(terms, return_inverse=True)
    return distinct, np.bincount(places, weights).astype(np.float32)


class _Vector(NamedTuple):
    """The mean of some articles' vectors, by sorted term, and of the days that are known."""

    terms: Terms
    weights: Weights
    size: int
    day: float

    @classmethod
    def mean(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        size = sum(one.size for one in parts)
        terms, weights = _summed(
            np.concatenate([one.terms for one in parts]),
            np.concatenate([one.weights * (one.size / size) for one in parts]),
        )
        if len(terms) > _MOST_TERMS:
            kept = np.sort(np.argpartition(-weights, _MOST_TERMS)[:_MOST_TERMS])
            terms, weights = terms[kept], weights[kept]
        dated = [one for one in parts if not math.isnan(one.day)]
        day = sum(one.day * one.size for one in dated) / (
            sum(one.size for one in dated) or math.nan
        )
        return cls(terms, weights, size, day)


def _vectors(articles: list[_Counted], groups: list[list[int]]) -> Iterator[_Vector]:
    """Of each group: TF-IDF, without the terms that no other group has."""
    having, last_had, is_shared = (np.zeros(1 << _HASH_BITS, one) for one in ("f4", "i4", "?"))
    for place, group in enumerate(groups, start=1):
        for terms, *_ in map(articles.__getitem__, group):
            having[terms] += 1 / len(group)
            had = last_had[terms]
            is_shared[terms[(had > 0) & (had < place)]] = True
            last_had[terms] = place
    size = max(len(groups), _FEWEST_ARTICLES)

    def vector(number: int) -> _Vector:
        terms, counts, length, day = articles[number]
        weights, kept = counts * np.log((2 + size) / (1 + having[terms])), is_shared[terms]
        return _Vector(
            terms[kept], weights[kept] * (length / math.sqrt(weights @ weights or 1)), 1, day
        )

    return (_Vector.mean([*map(vector, group)]) for group in groups)


def _linked(vectors: list[_Vector], threshold: float) -> list[list[int]]:
    """Average linkage, tried only between candidates. Gives the places that end up together."""
    spread = np.zeros(1 << _HASH_BITS, np.float32)

    def alike(one: int, others: Sequence[int]) -> list[tuple[float, int, int]]:
        own = groups[one]
        spread[own.terms] = own.weights
        likenesses = [
            float(spread.take(its.terms).dot(its.weights)) * _nearness(own.day - its.day)
            for its in map(groups.__getitem__, others)
        ]
        spread[own.terms] = 0
        pairs = zip(likenesses, others, strict=True)
        return [(-likeness, one, other) for likeness, other in pairs if likeness >= threshold]

    # A joined group gets a new number, and `successors` leads there from its parts' numbers.
    groups, successors, tried = dict(enumerate(vectors)), [*range(len(vectors))], set()

    def now(number: int) -> int:
        while successors[number] != number:
            successors[number] = number = successors[successors[number]]
        return number

    queue = [
        pair
        for one, own in groupby(_candidates(vectors), itemgetter(0))
        for pair in alike(one, [other for _, other in own])
    ]
    heapify(queue)
    while queue:
        _, one, other = heappop(queue)
        if one in groups and other in groups:
            successors[one] = successors[other] = new = len(successors)
            successors.append(new)
            groups[new] = _Vector.mean([groups.pop(one), groups.pop(other)])
            continue
        one, other = sorted((now(one), now(other)))
        if one != other and (one, other) not in tried:
            tried.add((one, other))
            for pair in alike(one, [other]):
                heappush(queue, pair)
    return [[*own] for _, own in groupby(sorted(range(len(vectors)), key=now), now)]


def _nearness(days: float) -> float:
    return 1 if math.isnan(days) else 1 / (1 + (days / MOST_DAYS_APART) ** 2)


def _candidates(vectors: list[_Vector]) -> Iterator[tuple[int, int]]:
    """Sorted pairs that share a telling term, and are not known to be far apart in time."""
    telling = [one.terms[(-one.weights).argsort(kind="stable")[:_TELLING_TERMS]] for one in vectors]
    rows, terms = np.arange(len(vectors)).repeat([*map(len, telling)]), np.concatenate(telling)
    days, leading = np.array([one.day for one in vectors]), terms[rows.searchsorted(rows)]
    # Among a common term's groups, those of one day and one leading term become neighbours.
    order = np.lexsort((leading, days[rows], terms))
    rows, terms, pairs = rows[order], terms[order], []
    for step in range(1, _NEIGHBOURS + 1):
        one, other = rows[:-step], rows[step:]
        is_near = (terms[:-step] == terms[step:]) & ~(days[other] - days[one] > MOST_DAYS_APART)
        pairs.append((np.minimum(one, other) * len(days) + np.maximum(one, other))[is_near])
    return (divmod(pair, len(days)) for pair in sorted(set(np.concatenate(pairs).tolist())))
