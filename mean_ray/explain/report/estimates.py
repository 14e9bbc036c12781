"""Means with their intervals, and scores that allow for the stories that an outlet covered."""

from collections.abc import Hashable, Sequence
from statistics import NormalDist
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Key = TypeVar("Key", bound=Hashable)

# A group's spread starts from this many articles with everyone's, as a few can agree by luck.
_PRIOR_ARTICLES = 2
_ROUNDS = 50
_MOST_SHARED = 0.95


class Estimate(NamedTuple):
    """A mean over articles, with its 95% interval. One article gives none."""

    articles: int
    mean: float
    low: float | None
    high: float | None

    def is_below(self, other: "Estimate") -> bool:
        """By more than their intervals allow for."""
        return self.high is not None and other.low is not None and self.high < other.low


def means_by(keys: Sequence[Key], values: ArrayLike, least: float = -1) -> dict[Key, Estimate]:
    """Student's intervals, on a scale from `least` to 1."""
    if not keys:
        return {}
    groups, figures = _numbered(keys), np.asarray(values, float)
    counts = np.bincount(groups)
    means = np.bincount(groups, figures) / counts
    squares = np.bincount(groups, (figures - means[groups]) ** 2) + _PRIOR_ARTICLES * figures.var()
    freedom = counts - 1 + _PRIOR_ARTICLES
    reach = students_t(freedom) * np.sqrt(squares / freedom / counts)
    rows = np.stack([means, means - reach, means + reach], 1).clip(least, 1).tolist()
    return {
        key: Estimate(count, *row) if count > 1 else Estimate(1, row[0], None, None)
        for key, count, row in zip(dict.fromkeys(keys), counts.tolist(), rows, strict=True)
    }


def students_t(freedom: NDArray[np.intp]) -> NDArray[np.float64]:
    """The 97.5th percentile by Fisher's series, to 0.2% from 3 degrees. SciPy is slow to import."""
    z = NormalDist().inv_cdf(0.975)
    terms = (
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (z**3 + z) / 4,
        z,
    )
    return np.polyval(terms, 1 / freedom).astype(float)


def without_story_effects(
    scores: ArrayLike, outlets: Sequence[Hashable], stories: Sequence[Hashable]
) -> NDArray[np.float64]:
    """Each score, less how far its story moved the other outlets from their own usual scores.

    Outlets' and stories' effects are fitted in turn. A story's is shrunk toward none, by how few
    others covered it and by how little stories matter in this corpus.
    """
    outlet, story = _numbered(outlets), _numbered(stories)
    both = _numbered([*zip(outlets, stories, strict=True)])

    def over_other_outlets(values: NDArray[np.float64]) -> NDArray[np.number]:
        return np.bincount(story, values)[story] - np.bincount(both, values)[both]

    figures = np.asarray(scores, float)
    centred, others = figures - figures.mean(), over_other_outlets(np.ones(len(figures)))
    effects, residuals, told = np.zeros(len(figures)), centred, others > 0
    for _ in range(_ROUNDS if told.any() else 0):
        sums, own = over_other_outlets(residuals), residuals[told]
        # The share of the variance that two outlets' articles on one story have in common.
        shared = np.clip(own @ (sums[told] / others[told]) / (own @ own + 1e-12), 0, _MOST_SHARED)
        effects = shared * sums / (shared * others + 1 - shared)
        usual = np.bincount(outlet, centred - effects) / (np.bincount(outlet) + _PRIOR_ARTICLES)
        residuals = centred - usual[outlet]
    return figures - effects


def _numbered(keys: Sequence[Hashable]) -> NDArray[np.intp]:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys])
