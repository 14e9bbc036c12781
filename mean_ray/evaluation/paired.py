"""How much better one system is than another on the same articles."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import outlet_name
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.confusion import MEASURES, NO_LABELS, Confusion, LabelNumbers, confusion_of
from mean_ray.evaluation.tally import Sums, Tally


def paired_difference(
    answered: Iterable[tuple[Article, Answer, Answer]], labels: Sequence[str]
) -> dict[str, Any]:
    """The first system's figures minus the second's. Each resample is the same for both."""
    numbers = LabelNumbers(labels)
    answers = Tally((len(labels), len(labels) + 1, len(labels) + 1))
    for article, first, second in answered:
        if (true := numbers.true(article)) is not None:
            cell = (true, numbers.predicted(first), numbers.predicted(second))
            answers.add(outlet_name(article), cell)
    if not answers:
        raise MeanRayError(NO_LABELS)
    total = answers.total()
    differences = {key: partial(_difference, measure) for key, measure in MEASURES.items()}
    return {
        "n": int(total.sum()),
        **{key: float(difference(total)) for key, difference in differences.items()},
        "intervals": {
            **{key: answers.interval(difference) for key, difference in differences.items()},
            "resampled": answers.unit,
        },
    }


def _difference(measure: Callable[[Confusion], Sums], sums: Sums) -> Sums:
    both = confusion_of(sums)  # [..., true label, the first's label, the second's label]
    return measure(both.sum(axis=-1)) - measure(both.sum(axis=-2))
