"""Figures for a training run and a sweep."""

import io
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

# Labels are users' text: a dollar sign starts no formula.
_plain_text = rc_context({"text.parse_math": False})


@_plain_text
def confusion_plot(labels: Sequence[str], matrix: Sequence[Sequence[int]]) -> bytes:
    figure = Figure(figsize=(5, 4.5), layout="constrained")
    axes = figure.subplots()
    axes.imshow(matrix, cmap="Blues", vmin=0)
    half = max(map(max, matrix)) / 2
    for row, counts in enumerate(matrix):
        for column, count in enumerate(counts):
            colour = "white" if count > half else "black"
            axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(len(labels)), labels)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="predicted", ylabel="true", title="Validation articles")
    return png(figure)


@_plain_text
def sweep_plot(trials: Sequence[Mapping[str, Any]], logarithmic: Sequence[str]) -> bytes:
    """Each trial's curve, then its loss against each setting. The first trial is the best."""
    names = list(trials[0]["settings"])
    columns = min(len(names) + 1, 4)
    rows = -(-(len(names) + 1) // columns)
    figure = Figure(figsize=(3.4 * columns, 3.2 * rows), layout="constrained")
    curves, *panels = (figure.add_subplot(rows, columns, n + 1) for n in range(len(names) + 1))
    colours = ["tab:red"] + ["tab:gray"] * (len(trials) - 1)
    for trial, colour in reversed(list(zip(trials, colours, strict=True))):
        curves.plot(range(1, len(trial["curve"]) + 1), trial["curve"], ".-", color=colour)
    curves.set(xlabel="epoch", ylabel="best validation loss so far")
    curves.xaxis.set_major_locator(MaxNLocator(integer=True))
    for name, axes in zip(names, panels, strict=True):
        values = [trial["settings"][name] for trial in trials]
        if not all(type(value) in (int, float) for value in values):
            values = list(map(str, values))
        axes.scatter(values, [trial["loss"] for trial in trials], c=colours)
        axes.set_xlabel(name)
        if name in logarithmic:
            axes.set_xscale("log")
            axes.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
    return png(figure)


def png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=120)
    return image.getvalue()
