"""Results as a person reads them, on standard output."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from mean_ray.answers import Answer, Prediction
from mean_ray.cli.evaluation_view import show_evaluation
from mean_ray.cli.terminal import show_line, show_table
from mean_ray.progress import stage
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.workflows.train import Trained

Item = TypeVar("Item")

# The page has the same threshold, in view.js.
MUCH_UNREAD = 0.2


def counted(title: str, items: Iterable[Item]) -> Iterator[Item]:
    with stage(title) as advance:
        for count, item in enumerate(items, start=1):
            advance(count, None, f"{count:,} articles")
            yield item


def show_answer(answer: Answer) -> None:
    if error := answer.get("error"):
        show_line(f"{answer['id']}: refused, as {error}", "yellow")
        return
    prediction = cast(Prediction, answer)
    label = prediction["label"]
    show_line(f"{answer['id']}: {label} ({prediction['probabilities'][label]:.0%})", "bold")
    show_unread(prediction)
    rows = [
        [view["name"], view["mentions"], *(f"{p:.0%}" for p in view["probabilities"].values())]
        for view in prediction["aspects"]
    ]
    if rows:
        show_table(["the article, read through", "mentions", *prediction["probabilities"]], rows)


def show_unread(answer: Mapping[str, Any]) -> None:
    if (share := answer.get("unread", 0)) >= MUCH_UNREAD:
        cause = "were left out as boilerplate or repeats"
        show_line(f"{share:.0%} of the words {cause}, and not read.", "yellow")


def show_training(trained: "Trained", out: Location) -> None:
    from mean_ray.systems import profile_of
    from mean_ray.tracking.store import store_name

    provenance = trained.bundle.provenance
    figures, has_epochs = provenance["validation"], profile_of(trained.bundle.system.config).epochs
    title = "Agreement with the teacher" if "teacher" in provenance else "Validation"
    aside = " that also chose the epoch" if has_epochs else ""
    show_line(f"\n{title}, on held-out {provenance['data']['split_by']}s{aside}:")
    show_evaluation(figures, outlets=False)
    if figures["macro_f1"] <= 1 / len(figures["labels"]):
        more = "epochs" if has_epochs else "features"
        show_line(f"That is no better than chance; try more articles or {more}.", "yellow")
    show_line(f"Model:      {out}")
    show_line(f"Work files: {trained.work} (safe to delete)")
    show_line(f"MLflow run: {trained.run_id} in {store_name()}")
    if address := trained.registered_as:
        aside = "" if "@" in address else " (the champion stays; --promote would replace it)"
        show_line(f"Registered: {address}{aside}")


def show_trials(trials: Sequence[dict[str, Any]]) -> None:
    def brief(value: Any) -> Any:
        return f"{value:.3g}" if isinstance(value, float) else value

    show_table(
        ["loss", "epochs", *(name.replace(".", ".\n") for name in trials[0]["settings"])],
        [
            [f"{t['loss']:.3f}", len(t["curve"]), *map(brief, t["settings"].values())]
            for t in trials
        ],
    )
