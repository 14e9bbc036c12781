"""Results for each outlet, and for the outlets that a model has and has not met."""

from collections.abc import Mapping, Sequence
from typing import Any

from mean_ray.evaluation.calibration import Calibration
from mean_ray.evaluation.confusion import MEASURES, accuracy, confusion_of
from mean_ray.evaluation.tally import Tally


def by_outlet(
    answers: Tally, was_seen: Mapping[str, bool], labels: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """The largest outlet comes first."""
    figures: dict[str, dict[str, Any]] = {}
    for outlet, seen in was_seen.items():
        confusion = confusion_of(answers.total([outlet]))
        *predicted, refused = confusion.sum(axis=0).tolist()
        figures[outlet] = {
            "n": int(confusion.sum()),
            "accuracy": float(accuracy(confusion)),
            "predicted": dict(zip(labels, predicted, strict=True)),
            "refused": refused,
            "seen": seen,
        }
    return dict(sorted(figures.items(), key=lambda item: (-item[1]["n"], item[0])))


def seen_and_unseen(
    answers: Tally, calibration: Calibration, was_seen: Mapping[str, bool]
) -> dict[str, Any]:
    seen, unseen = (
        _group(answers, calibration, [outlet for outlet in was_seen if was_seen[outlet] == side])
        for side in (True, False)
    )
    gap = {
        key: None if None in (seen[key], unseen[key]) else seen[key] - unseen[key]
        for key in (*MEASURES, "ece")
    }
    return {
        "seen_outlets": seen,
        "unseen_outlets": unseen,
        "outlet_gap": gap if seen["n"] and unseen["n"] else None,
    }


def _group(answers: Tally, calibration: Calibration, outlets: list[str]) -> dict[str, Any]:
    confusion = confusion_of(answers.total(outlets))
    return {
        "outlets": len(outlets),
        "n": int(confusion.sum()),
        **{key: float(of(confusion)) if outlets else None for key, of in MEASURES.items()},
        "ece": calibration.ece(outlets),
    }
