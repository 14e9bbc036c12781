"""Labels as the rows and columns of a confusion matrix, and the measures read from one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.tally import Sums

NO_LABELS = "no article has a label to compare with; add a `label` column"


class LabelNumbers:
    """Labels match whatever their case."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._numbers = {label.casefold(): number for number, label in enumerate(labels)}

    def true(self, article: Article) -> int | None:
        if not article.label:
            return None
        if article.label.casefold() not in self._numbers:
            raise MeanRayError(
                f"article {article.id!r} has the label {article.label!r}, "
                f"but the model knows only {', '.join(self._labels)}"
            )
        return self._numbers[article.label.casefold()]

    def predicted(self, answer: Answer) -> int:
        """A refusal comes after the last label."""
        return self._numbers.get(str(answer.get("label", "")).casefold(), len(self._labels))


# [..., true label, predicted label]; a last column counts the refused articles.
Confusion = NDArray[np.int64]


def confusion_of(sums: Sums) -> Confusion:
    return sums[..., 0].astype(np.int64)


def accuracy(confusion: Confusion) -> NDArray[np.float64]:
    return _counts(confusion)[0].sum(axis=-1) / confusion.sum(axis=(-2, -1))


def macro_f1(confusion: Confusion) -> NDArray[np.float64]:
    """Over the labels that are true or predicted at least once."""
    right, true, predicted = _counts(confusion)
    f1 = 2 * right / np.maximum(true + predicted, 1)
    return f1.sum(axis=-1) / (true + predicted > 0).sum(axis=-1)


MEASURES = {"accuracy": accuracy, "macro_f1": macro_f1}


def per_class(confusion: Confusion, labels: Sequence[str]) -> dict[str, dict[str, float]]:
    counts = zip(labels, *(count.tolist() for count in _counts(confusion)), strict=True)
    return {
        label: {
            "precision": right / max(predicted, 1),
            "recall": right / max(true, 1),
            "f1": 2 * right / max(true + predicted, 1),
            "support": true,
        }
        for label, right, true, predicted in counts
    }


def _counts(confusion: Confusion) -> tuple[Confusion, Confusion, Confusion]:
    """For each label: right answers, true articles and predicted articles."""
    answered = confusion[..., :-1]
    return answered.diagonal(axis1=-2, axis2=-1), confusion.sum(axis=-1), answered.sum(axis=-2)
