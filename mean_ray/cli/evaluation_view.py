"""An evaluation as a person reads it."""

from itertools import islice
from typing import Any

from mean_ray.cli.terminal import show_line, show_table
from mean_ray.progress import note

LARGEST_OUTLETS = 8


def show_evaluation(figures: dict[str, Any], outlets: bool = True) -> None:
    _show_scores(figures)
    if figures["calibration"]:
        _show_calibration(figures["calibration"])
    _show_labels(figures)
    if outlets and figures["by_outlet"]:
        _show_largest_outlets(figures)
        _show_gap(figures)


def warn_of_training_articles(figures: dict[str, Any]) -> None:
    """On standard error, so that it shows beside JSON too."""
    if count := figures["in_training"]:
        note(
            f"Warning: the model was trained or validated on {count:,} of these "
            f"{figures['n']:,} articles, so the figures flatter it."
        )


def _show_scores(figures: dict[str, Any]) -> None:
    intervals = figures["intervals"]
    for name, key in (("Accuracy", "accuracy"), ("Macro F1", "macro_f1")):
        low, high = intervals[key]
        show_line(f"{name} {figures[key]:.1%} (95% interval {low:.1%} to {high:.1%})", "bold")
    left_out = f", {figures['unlabelled']:,} more without a label" if figures["unlabelled"] else ""
    show_line(
        f"{figures['n']:,} articles, {figures['refused']:,} refused{left_out}; "
        f"the intervals resample {intervals['resampled']}"
    )


def _show_labels(figures: dict[str, Any]) -> None:
    by_label = zip(figures["per_class"].items(), figures["confusion_matrix"], strict=True)
    show_table(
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


def _show_calibration(calibration: dict[str, Any]) -> None:
    low, high = calibration["ece_interval"]
    show_line(
        f"Calibration error {calibration['ece']:.3f} (95% interval {low:.3f} to {high:.3f}); "
        f"Brier score {calibration['brier']:.3f}"
    )


def _show_largest_outlets(figures: dict[str, Any]) -> None:
    outlets = figures["by_outlet"]
    show_table(
        ["outlet", "articles", "accuracy", *(f"taken for\n{name}" for name in figures["labels"])],
        [
            [
                f"{name}*" if own["seen"] else name,
                f"{own['n']:,}",
                f"{own['accuracy']:.1%}",
                *own["predicted"].values(),
            ]
            for name, own in islice(outlets.items(), LARGEST_OUTLETS)
        ],
    )
    if len(outlets) > LARGEST_OUTLETS:
        show_line(f"The {LARGEST_OUTLETS} largest of {len(outlets):,} outlets; --json has all.")


def _show_gap(figures: dict[str, Any]) -> None:
    seen, unseen, gap = figures["seen_outlets"], figures["unseen_outlets"], figures["outlet_gap"]
    if gap:
        show_table(
            ["outlets", "articles", "accuracy", "macro F1", "calibration error"],
            [
                [f"{seen['outlets']:,} seen in training*", f"{seen['n']:,}", *_measures(seen)],
                [f"{unseen['outlets']:,} unseen", f"{unseen['n']:,}", *_measures(unseen)],
                ["gap", "", *_measures(gap, sign="+")],
            ],
        )
    elif seen["n"]:
        show_line("*The model has seen every outlet here; expect less on new ones.", "yellow")
    else:
        show_line("The model has no record of any of these outlets.")


def _measures(own: dict[str, Any], sign: str = "") -> list[str]:
    ece = "" if own["ece"] is None else f"{own['ece']:{sign}.3f}"
    return [f"{own['accuracy']:{sign}.1%}", f"{own['macro_f1']:{sign}.1%}", ece]
