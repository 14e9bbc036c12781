"""What a training leaves behind, and a row's figures from its trainings."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

import numpy as np

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.evaluation.metrics import evaluate
from mean_ray.papers.plan import Line
from mean_ray.papers.tables import Column, Part
from mean_ray.training.checkpoint import Metrics

POSITIVE = "hyperpartisan"

# The ensemble itself, beside its members' names.
WHOLE = "whole"

# Each article's predicted label, or None if it was refused.
Labels = list[str | None]


class Outcome(NamedTuple):
    labels: dict[Part, dict[str, Labels]]  # by member
    history: list[Metrics]
    seconds: float


class Figure(NamedTuple):
    """In per cent, with a 95% interval where there is one."""

    value: float
    interval: tuple[float, float] | None


def figures(
    line: Line, columns: tuple[Column, ...], outcomes: Mapping[str, Outcome]
) -> list[Figure]:
    """Over all the row's trainings together. The interval resamples outlets."""
    labels = sorted({str(article.label) for article in line.trainings[0].fold.training})
    parts = {column.part for column in columns}
    measured = {part: evaluate(_answered(line, part, outcomes), labels) for part in parts}
    return [_figure(measured[column.part], column.measure) for column in columns]


def accuracy(articles: list[Article], labels: Labels) -> float:
    return float(np.mean([a.label == label for a, label in zip(articles, labels, strict=True)]))


def _figure(measured: dict[str, Any], measure: str) -> Figure:
    if measure not in measured:
        return Figure(100 * measured["per_class"][POSITIVE][measure], None)
    low, high = measured["intervals"][measure]
    return Figure(100 * measured[measure], (100 * low, 100 * high))


def _answered(
    line: Line, part: Part, outcomes: Mapping[str, Outcome]
) -> Iterator[tuple[Article, Answer]]:
    for training in line.trainings:
        articles = training.fold.test if part == "test" else training.fold.reported
        labels = outcomes[training.key].labels[part][line.row.member or WHOLE]
        for article, label in zip(articles, labels, strict=True):
            yield article, cast(Answer, {"label": label} if label else {"error": "refused"})
