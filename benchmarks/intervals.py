"""Figures with 95% intervals, from resampling groups such as events or outlets."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

Column = NDArray[Any]
Rows = dict[str, Column]

RESAMPLES = 1_000


def as_columns(rows: Sequence[Mapping[str, Any]]) -> Rows:
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


class Resampler:
    """Every statistic gets the same draws, so the difference of two is paired."""

    def __init__(self, events: Column) -> None:
        groups = [np.flatnonzero(events == event) for event in np.unique(events)]
        draws = np.random.default_rng(0).integers(len(groups), size=(RESAMPLES, len(groups)))
        self._samples = [np.arange(len(events))] + [
            np.concatenate([groups[n] for n in draw]) for draw in draws
        ]

    def __call__(self, statistic: Callable[..., Any], *columns: Column) -> Column:
        """Its value on all the rows, and then on each resample."""
        return np.array([statistic(*(own[kept] for own in columns)) for kept in self._samples])


def with_interval(values: Column) -> dict[str, Any]:
    """From what a `Resampler` gave. A resample that lacks a label has no AUC."""
    interval = np.nanpercentile(values[1:], [2.5, 97.5])
    return {"value": round(float(values[0]), 3), "interval": interval.round(3).tolist()}


def rank_correlation(scores: Column, truth: Column) -> float:
    """Spearman's."""
    return float(np.corrcoef(rankdata(scores), rankdata(truth))[0, 1])


def auc(positives: Column, negatives: Column) -> float:
    """How often a positive has the higher score. A tie counts half."""
    wins = (np.sign(positives[:, None] - negatives) + 1) / 2
    return float(wins.mean()) if wins.size else np.nan
