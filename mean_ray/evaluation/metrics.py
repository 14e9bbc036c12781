"""Accuracy and F1, with bootstrap intervals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError

RESAMPLES = 2000

# [..., true label, predicted label]; a last column counts the refused articles.
Confusion = NDArray[np.int64]


def evaluate(answered: Iterable[tuple[Article, Answer]], labels: Sequence[str]) -> dict[str, Any]:
    """A refused article counts as wrong. One without a label is left out, and counted."""
    numbers = {label.casefold(): number for number, label in enumerate(labels)}
    cells_by_outlet: dict[str | None, Counter[tuple[int, int]]] = defaultdict(Counter)
    unlabelled = 0
    for article, answer in answered:
        if not article.label:
            unlabelled += 1
            continue
        if article.label.casefold() not in numbers:
            raise MeanRayError(
                f"article {article.id!r} has the label {article.label!r}, "
                f"but the model knows only {', '.join(labels)}"
            )
        guess = numbers.get(str(answer.get("label", "")).casefold(), len(labels))
        cells_by_outlet[article.outlet][numbers[article.label.casefold()], guess] += 1
    if not cells_by_outlet:
        raise MeanRayError("no article has a label to compare with; add a `label` column")

    by_outlet = len(cells_by_outlet.keys() - {None}) > 1
    units, copies = _units(cells_by_outlet, len(labels), by_outlet)
    confusion = np.tensordot(copies, units, axes=1)
    draws = np.random.default_rng(0).multinomial(copies.sum(), copies / copies.sum(), RESAMPLES)
    resampled = np.tensordot(draws, units, axes=1)
    return {
        "n": int(confusion.sum()),
        "accuracy": float(accuracy(confusion)),
        "macro_f1": float(macro_f1(confusion)),
        "intervals": {
            "accuracy": _interval(accuracy, confusion, resampled),
            "macro_f1": _interval(macro_f1, confusion, resampled),
            "resampled": "outlets" if by_outlet else "articles",
        },
        "per_class": _per_class(confusion, labels),
        "labels": list(labels),
        "confusion_matrix": confusion[:, :-1].tolist(),
        "refused": int(confusion[:, -1].sum()),
        "unlabelled": unlabelled,
    }


def accuracy(confusion: Confusion) -> NDArray[np.float64]:
    return _counts(confusion)[0].sum(axis=-1) / confusion.sum(axis=(-2, -1))


def macro_f1(confusion: Confusion) -> NDArray[np.float64]:
    """Over the labels that are true or predicted at least once."""
    right, true, predicted = _counts(confusion)
    f1 = 2 * right / np.maximum(true + predicted, 1)
    return f1.sum(axis=-1) / (true + predicted > 0).sum(axis=-1)


def _interval(
    measure: Callable[[Confusion], NDArray[np.float64]], confusion: Confusion, resampled: Confusion
) -> list[float]:
    """The bootstrap's, widened to Wilson's: nine right answers resample to a certain 100%."""
    low, high = np.percentile(measure(resampled), [2.5, 97.5])
    share, pull = float(measure(confusion)), 1.96**2 / confusion.sum()
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip([min(low, centre - reach), max(high, centre + reach)], 0, 1).tolist()


def _counts(confusion: Confusion) -> tuple[Confusion, Confusion, Confusion]:
    """For each label: right answers, true articles and predicted articles."""
    answered = confusion[..., :-1]
    return answered.diagonal(axis1=-2, axis2=-1), confusion.sum(axis=-1), answered.sum(axis=-2)


def _per_class(confusion: Confusion, labels: Sequence[str]) -> dict[str, dict[str, float]]:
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


def _units(
    cells_by_outlet: dict[str | None, Counter[tuple[int, int]]], labels: int, by_outlet: bool
) -> tuple[Confusion, NDArray[np.int64]]:
    """What the bootstrap draws: each distinct unit's confusion matrix, and how many are like it.

    A unit is an outlet, or else a single article.
    """
    alike: Counter[frozenset[tuple[tuple[int, int], int]]] = Counter()
    for outlet, cells in cells_by_outlet.items():
        if by_outlet and outlet is not None:
            alike[frozenset(cells.items())] += 1
        else:
            alike.update({frozenset([(cell, 1)]): count for cell, count in cells.items()})
    units = np.zeros((len(alike), labels, labels + 1), dtype=np.int64)
    for unit, counts in zip(units, alike, strict=True):
        for cell, count in counts:
            unit[cell] = count
    return units, np.array(list(alike.values()))
