"""A table's figures and paired differences, from the trainings that are finished."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, cast

import numpy as np

import mean_ray
from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.paired import paired_difference
from mean_ray.papers.outcomes import WHOLE, Labels, Outcome
from mean_ray.papers.plan import Line, Training
from mean_ray.papers.tables import Claim, Column, Part, Table

POSITIVE = "hyperpartisan"

# By the training's key.
Outcomes = Mapping[str, Outcome]


class Figure(NamedTuple):
    """In per cent, with a 95% interval where there is one."""

    value: float
    interval: tuple[float, float] | None


class Result(NamedTuple):
    line: Line
    figures: list[Figure]  # none if it has not run


class Difference(NamedTuple):
    """The better row's figures minus the worse row's, as the claim has them."""

    claim: Claim
    paper: list[float]
    figures: list[Figure]  # none unless both have run
    pairs: int  # of trainings


def result(line: Line, columns: tuple[Column, ...], outcomes: Outcomes) -> Result:
    """Over the row's finished trainings together. The interval resamples outlets."""
    finished = _finished(line, outcomes).values()
    if not finished:
        return Result(line._replace(notes=["not run"]), [])
    notes = [*line.notes]
    if len(finished) < len(line.trainings):
        notes.append(f"only {len(finished)} of {len(line.trainings)} trainings finished")
    versions = {outcomes[training.key].version for training in finished} - {mean_ray.__version__}
    notes += [f"trained by mean-ray {version}" for version in sorted(versions)]

    def answered(part: Part) -> Iterator[tuple[Article, Answer]]:
        for training in finished:
            yield from zip(
                training.fold.of(part), _answers(line, training, part, outcomes), strict=True
            )

    labels, parts = line.trainings[0].fold.labels, {column.part for column in columns}
    measured = {part: evaluate(answered(part), labels) for part in parts}
    figures = [_figure(measured[column.part], column.measure) for column in columns]
    return Result(line._replace(notes=notes), figures)


def differences(table: Table, lines: list[Line], outcomes: Outcomes) -> list[Difference]:
    """For each claim whose two rows are among these."""
    titled = {line.row.title: line for line in lines}
    return [
        _difference(claim, titled[claim.better], titled[claim.worse], table.columns, outcomes)
        for claim in table.claims
        if claim.better in titled and claim.worse in titled
    ]


def _difference(
    claim: Claim, better: Line, worse: Line, columns: tuple[Column, ...], outcomes: Outcomes
) -> Difference:
    """On the folds and seeds that both rows have finished."""
    paper = [one - other for one, other in zip(better.row.paper, worse.row.paper, strict=False)]
    firsts, seconds = _finished(better, outcomes), _finished(worse, outcomes)
    pairs = [(first, seconds[place]) for place, first in firsts.items() if place in seconds]
    if not pairs:
        return Difference(claim, paper, [], 0)

    def answered(part: Part) -> Iterator[tuple[Article, Answer, Answer]]:
        for first, second in pairs:
            both = _answers(better, first, part, outcomes), _answers(worse, second, part, outcomes)
            yield from zip(first.fold.of(part), *both, strict=True)

    labels, parts = better.trainings[0].fold.labels, {column.part for column in columns}
    measured = {part: paired_difference(answered(part), labels) for part in parts}
    figures = [_figure(measured[column.part], column.measure) for column in columns]
    return Difference(claim, paper, figures, len(pairs))


def accuracy(articles: list[Article], labels: Labels) -> float:
    return float(np.mean([a.label == label for a, label in zip(articles, labels, strict=True)]))


def _figure(measured: dict[str, Any], measure: str) -> Figure:
    if measure not in measured:
        return Figure(100 * measured["per_class"][POSITIVE][measure], None)
    low, high = measured["intervals"][measure]
    return Figure(100 * measured[measure], (100 * low, 100 * high))


def _finished(line: Line, outcomes: Outcomes) -> dict[tuple[int, int], Training]:
    """By fold and seed."""
    return {(t.fold.number, t.config.seed): t for t in line.trainings if t.key in outcomes}


def _answers(line: Line, training: Training, part: Part, outcomes: Outcomes) -> list[Answer]:
    labels = outcomes[training.key].labels[part][line.row.member or WHOLE]
    return [cast(Answer, {"label": label} if label else {"error": "refused"}) for label in labels]
