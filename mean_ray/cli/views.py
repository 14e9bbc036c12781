"""Results as a person reads them, on standard output."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from rich import box
from rich.console import Console
from rich.table import Table

from mean_ray.answers import Answer, Prediction
from mean_ray.progress import stage
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.workflows.train import Trained

Item = TypeVar("Item")

_console = Console(markup=False, emoji=False, highlight=False)


def counted(title: str, items: Iterable[Item]) -> Iterator[Item]:
    with stage(title) as advance:
        for count, item in enumerate(items, start=1):
            advance(count, None, f"{count:,} articles")
            yield item


def show_answer(answer: Answer) -> None:
    if error := answer.get("error"):
        _line(f"{answer['id']}: refused, as {error}", "yellow")
        return
    prediction = cast(Prediction, answer)
    label = prediction["label"]
    _line(f"{answer['id']}: {label} ({prediction['probabilities'][label]:.0%})", "bold")
    rows = [
        [view["name"], view["mentions"], *(f"{p:.0%}" for p in view["probabilities"].values())]
        for view in prediction["aspects"]
    ]
    if rows:
        _table(["the article, read through", "mentions", *prediction["probabilities"]], rows)


def show_evaluation(figures: dict[str, Any]) -> None:
    intervals = figures["intervals"]
    for name, key in (("Accuracy", "accuracy"), ("Macro F1", "macro_f1")):
        low, high = intervals[key]
        _line(f"{name} {figures[key]:.1%} (95% interval {low:.1%} to {high:.1%})", "bold")
    left_out = f", {figures['unlabelled']:,} more without a label" if figures["unlabelled"] else ""
    _line(
        f"{figures['n']:,} articles, {figures['refused']:,} refused{left_out}; "
        f"the intervals resample {intervals['resampled']}"
    )
    by_label = zip(figures["per_class"].items(), figures["confusion_matrix"], strict=True)
    _table(
        [
            "true label",
            "precision",
            "recall",
            "F1",
            *(f"taken for\n{name}" for name in figures["labels"]),
        ],
        [
            [label, *(f"{own[key]:.1%}" for key in ("precision", "recall", "f1")), *predicted]
            for (label, own), predicted in by_label
        ],
    )


def show_training(trained: "Trained", out: Location) -> None:
    from mean_ray.tracking.store import store_name

    _line(f"\nValidation, on held-out {trained.split_by}s that also chose the epoch:")
    show_evaluation(trained.validation)
    if trained.validation["macro_f1"] <= 1 / len(trained.validation["labels"]):
        _line("That is no better than chance; try more articles or epochs.", "yellow")
    _line(f"Model:      {out}")
    _line(f"Work files: {trained.work} (safe to delete)")
    _line(f"MLflow run: {trained.run_id} in {store_name()}")
    if address := trained.registered_as:
        aside = "" if "@" in address else " (the champion stays; --promote would replace it)"
        _line(f"Registered: {address}{aside}")


def show_trials(trials: Sequence[dict[str, Any]]) -> None:
    def brief(value: Any) -> Any:
        return f"{value:.3g}" if isinstance(value, float) else value

    _table(
        ["loss", "epochs", *(name.replace(".", ".\n") for name in trials[0]["settings"])],
        [
            [f"{t['loss']:.3f}", len(t["curve"]), *map(brief, t["settings"].values())]
            for t in trials
        ],
    )


def _printable(value: Any) -> str:
    """An id or a name can't send the terminal commands."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in str(value))


def _line(text: str, style: str | None = None) -> None:
    _console.print(_printable(text), style=style, soft_wrap=True)


def _table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, header_style="dim")
    for position, heading in enumerate(headings):
        table.add_column(
            _printable(heading), justify="right" if position else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*map(_printable, row))
    _console.print(table)
