"""Every figure of one system's answers, overall and by outlet, in one pass over them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, cast

from mean_ray.answers import Answer, Prediction
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen, outlet_name
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.calibration import Calibration
from mean_ray.evaluation.confusion import (
    MEASURES,
    NO_LABELS,
    Confusion,
    LabelNumbers,
    accuracy,
    confusion_of,
    per_class,
)
from mean_ray.evaluation.tally import Sums, Tally, wilson_interval

_NOTHING_SEEN = Seen()


def evaluate(
    answered: Iterable[tuple[Article, Answer]], labels: Sequence[str], seen: Seen = _NOTHING_SEEN
) -> dict[str, Any]:
    """A refused article counts as wrong. One without a label is left out, and counted."""
    numbers = LabelNumbers(labels)
    answers, calibration = Tally((len(labels), len(labels) + 1)), Calibration()
    was_seen: dict[str, bool] = {}
    unlabelled = in_training = 0
    for article, answer in answered:
        true = numbers.true(article)
        if true is None:
            unlabelled += 1
            continue
        outlet, predicted = outlet_name(article), numbers.predicted(answer)
        answers.add(outlet, (true, predicted))
        if probabilities := cast(Prediction, answer).get("probabilities"):
            calibration.add(outlet, probabilities, labels[true], right=predicted == true)
        if outlet and outlet not in was_seen:
            was_seen[outlet] = seen.has_outlet(article)
        in_training += seen.has_article(article)
    if not answers:
        raise MeanRayError(NO_LABELS)

    confusion = confusion_of(answers.total())
    return {
        "n": int(confusion.sum()),
        **{key: float(measure(confusion)) for key, measure in MEASURES.items()},
        "intervals": {
            **{key: _interval(measure, answers) for key, measure in MEASURES.items()},
            "resampled": answers.unit,
        },
        "per_class": per_class(confusion, labels),
        "labels": list(labels),
        "confusion_matrix": confusion[:, :-1].tolist(),
        "refused": int(confusion[:, -1].sum()),
        "unlabelled": unlabelled,
        "in_training": in_training,
        "calibration": calibration.figures(),
        **seen_and_unseen(answers, calibration, was_seen),
        "by_outlet": by_outlet(answers, was_seen, labels),
    }


def _interval(measure: Callable[[Confusion], Sums], answers: Tally) -> list[float]:
    """The bootstrap's, widened to Wilson's: nine right answers resample to a certain 100%."""
    low, high = answers.interval(lambda sums: measure(confusion_of(sums)))
    confusion = confusion_of(answers.total())
    least, most = wilson_interval(float(measure(confusion)), int(confusion.sum()))
    return [min(low, least), max(high, most)]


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
