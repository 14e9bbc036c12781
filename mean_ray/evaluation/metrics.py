"""Every figure of one system's answers, in one pass over them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, cast

import numpy as np

from mean_ray.answers import Answer, Prediction
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen, outlet_name
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.calibration import Calibration
from mean_ray.evaluation.confusion import MEASURES, Confusion, confusion_of, per_class
from mean_ray.evaluation.labels import NO_LABELS, LabelNumbers
from mean_ray.evaluation.outlets import by_outlet, seen_and_unseen
from mean_ray.evaluation.tally import Sums, Tally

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
    share, pull = float(measure(confusion)), 1.96**2 / confusion.sum()
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip([min(low, centre - reach), max(high, centre + reach)], 0, 1).tolist()
