"""What a cell leaves behind, and a row's figures from its cells."""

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

# Each article's probabilities by label, or None if it was refused.
Votes = list[dict[str, float] | None]


class Outcome(NamedTuple):
    votes: dict[Part, dict[str, Votes]]  # by member
    history: list[Metrics]
    seconds: float


class Figure(NamedTuple):
    """In per cent, with a 95% interval where there is one."""

    value: float
    interval: tuple[float, float] | None


def figures(
    line: Line, columns: tuple[Column, ...], outcomes: Mapping[str, Outcome]
) -> list[Figure]:
    """Over all the row's cells together. The interval resamples outlets."""
    labels = sorted({str(article.label) for article in line.cells[0].fold.training})
    parts = {column.part for column in columns}
    measured = {part: evaluate(_answered(line, part, outcomes), labels) for part in parts}
    return [_figure(measured[column.part], column.measure) for column in columns]


def accuracy(articles: list[Article], votes: Votes) -> float:
    answers = (_answer([own]).get("label") for own in votes)
    return float(np.mean([a.label == label for a, label in zip(articles, answers, strict=True)]))


def _figure(measured: dict[str, Any], measure: str) -> Figure:
    if measure not in measured:
        return Figure(100 * measured["per_class"][POSITIVE][measure], None)
    low, high = measured["intervals"][measure]
    return Figure(100 * measured[measure], (100 * low, 100 * high))


def _answered(
    line: Line, part: Part, outcomes: Mapping[str, Outcome]
) -> Iterator[tuple[Article, Answer]]:
    for cell in line.cells:
        by_member = outcomes[cell.key].votes[part]
        votes = zip(*(by_member[member] for member in line.row.voters or by_member), strict=True)
        articles = cell.fold.test if part == "test" else cell.fold.reported
        yield from zip(articles, (_answer(list(own)) for own in votes), strict=True)


def _answer(votes: Votes) -> Answer:
    """The paper's ensemble adds its members' probabilities."""
    given = [vote for vote in votes if vote]
    if not given:
        return cast(Answer, {"error": "refused"})
    return cast(Answer, {"label": max(given[0], key=lambda name: sum(v[name] for v in given))})
