"""What a training leaves behind, a row's figures from those, and the table as text and plot."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, cast

import numpy as np
from matplotlib.figure import Figure as Plot

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.plots import png
from mean_ray.papers.plan import Line
from mean_ray.papers.tables import Column, Part, Table
from mean_ray.training.loop import Metrics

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


_COLOURS = ("#2f7cc4", "#169c78", "#d5512b")


class Result(NamedTuple):
    line: Line
    figures: list[Figure]


def markdown(table: Table, results: Sequence[Result]) -> str:
    def row(title: str, paper: Sequence[float], ours: Sequence[str], notes: str) -> list[str]:
        theirs = zip_longest(table.paper_columns, (f"{value:.1f}" for value in paper), fillvalue="")
        return [title, *(value for _, value in theirs), *ours, notes.replace("|", "\\|")]

    header = ["System", *table.paper_columns, *(c.title for c in table.columns), "Our setting"]
    blank = [""] * len(table.columns)
    rows = [
        *(row(title, paper, blank, "quoted, not run") for title, paper in table.quoted.items()),
        *(
            row(line.row.title, line.row.paper, list(map(_written, own)), "; ".join(line.notes))
            for line, own in results
        ),
    ]
    lines = (f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])
    return f"## {table.title}\n\n" + "\n".join(lines) + "\n"


def plot(table: Table, results: Sequence[Result]) -> bytes:
    """Accuracy under each protocol, beside the paper's."""
    figure = Plot(figsize=(8, 1.6 + 0.42 * len(results)), layout="constrained")
    axes = figure.subplots()
    shown = [n for n, column in enumerate(table.columns) if column.measure == "accuracy"]
    for turn, (number, colour) in enumerate(zip(shown, _COLOURS, strict=False)):
        own = [result.figures[number] for result in results]
        places = [row + 0.22 * (turn - (len(shown) - 1) / 2) for row in range(len(own))]
        lows, highs = zip(*(one.interval or (one.value,) * 2 for one in own), strict=True)
        axes.hlines(places, lows, highs, colour, alpha=0.5)
        title = table.columns[number].title.partition(",")[0]
        axes.plot([one.value for one in own], places, "o", color=colour, ms=4, label=title)
    theirs = {n: line.row.paper[0] for n, (line, _) in enumerate(results) if line.row.paper}
    axes.plot(list(theirs.values()), list(theirs), "k|", ms=16, mew=2, label="Paper")
    axes.set_yticks(range(len(results)), [line.row.title for line, _ in results])
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.25)
    axes.set(title=table.title, xlabel="accuracy, %, with 95% intervals")
    figure.legend(loc="outside lower center", ncols=4, frameon=False)
    return png(figure)


def _written(figure: Figure) -> str:
    interval = " ({:.0f}–{:.0f})".format(*figure.interval) if figure.interval else ""
    return f"{figure.value:.1f}{interval}"
