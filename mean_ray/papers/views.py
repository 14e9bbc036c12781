"""A table as Markdown, as JSON and as a plot."""

import json
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from matplotlib.figure import Figure as Plot

from mean_ray.evaluation.plots import png
from mean_ray.papers.results import Difference, Figure, Result
from mean_ray.papers.tables import Table

_COLOURS = ("#2f7cc4", "#169c78", "#d5512b")


def markdown(
    table: Table, results: Sequence[Result], differences: Sequence[Difference] = ()
) -> str:
    def cells(paper: Sequence[float], ours: Sequence[str], sign: str = "") -> list[str]:
        theirs = zip_longest(table.paper_columns, (f"{v:{sign}.1f}" for v in paper), fillvalue="")
        return [*(value for _, value in theirs), *(ours or [""] * len(table.columns))]

    titles = [*table.paper_columns, *(column.title for column in table.columns)]
    rows = [
        ["System", *titles, "Our setting"],
        *([title, *cells(paper, []), "quoted, not run"] for title, paper in table.quoted.items()),
        *(
            [line.row.title, *cells(line.row.paper, [*map(_written, own)]), "; ".join(line.notes)]
            for line, own in results
        ),
    ]
    claims = [
        [
            claim.title,
            f"{claim.better} minus {claim.worse}",
            *cells(paper, [*map(_signed, own)], "+"),
            str(pairs or "not run"),
        ]
        for claim, paper, own, pairs in differences
    ]
    header = ["Claim", "Paired difference", *titles, "Trainings paired"]
    paired = f"\n{_grid([header, *claims])}" if claims else ""
    return f"## {table.title}\n\n{_grid(rows)}{paired}"


def as_json(table: Table, results: Sequence[Result], differences: Sequence[Difference]) -> str:
    def ours(figures: list[Figure]) -> list[dict[str, Any]]:
        return [
            {"articles": column.part, "measure": column.measure, **figure._asdict()}
            for column, figure in zip(table.columns, figures, strict=False)
        ]

    rows = [
        {
            "system": line.row.title,
            "preset": line.row.preset,
            "paper": line.row.paper,
            "ours": ours(figures),
            "setting": line.notes,
            "differences": [
                {"minus": claim.worse, "claim": claim.title, "ours": ours(own), "pairs": pairs}
                for claim, _, own, pairs in differences
                if claim.better == line.row.title
            ],
        }
        for line, figures in results
    ]
    return json.dumps(rows, indent=2)


def plot(table: Table, results: Sequence[Result]) -> bytes:
    """Accuracy under each protocol, beside the paper's, for the rows that have run."""
    results = [result for result in results if result.figures]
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


def _signed(figure: Figure) -> str:
    interval = " ({:+.1f} to {:+.1f})".format(*figure.interval) if figure.interval else ""
    return f"{figure.value:+.1f}{interval}"


def _grid(rows: list[list[str]]) -> str:
    header, *body = ([cell.replace("|", "\\|") for cell in row] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body])
