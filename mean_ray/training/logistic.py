"""What every logistic regression here shares: folds that keep outlets whole, and its penalty."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from mean_ray.corpus.article import Article
from mean_ray.corpus.statistics import bucket_of, outlet_of

LEAST_OUTLETS_A_LABEL = 3
FOLDS = 10
# From the strongest penalty to the weakest.
C_VALUES = tuple(np.logspace(-4, 1, 11).tolist())
# For too few articles to fill two folds.
USUAL_C = 0.03


class Origin(NamedTuple):
    outlet: str
    bucket: str

    @classmethod
    def of(cls, article: Article) -> Self:
        return cls(outlet_of(article), bucket_of(article))


@dataclass(frozen=True)
class Examples:
    labels: NDArray[np.int64]
    outlets: NDArray[np.int64]

    @classmethod
    def of(cls, labels: Sequence[int], outlets: Sequence[str]) -> Self:
        return cls(np.array(labels), np.unique(outlets, return_inverse=True)[1])

    @classmethod
    def grouped(cls, labels: Sequence[int], origins: Sequence[Origin]) -> Self:
        """By outlet, unless a label has so few that their words cannot be told from the label's."""
        pairs = {(origin.outlet, label) for origin, label in zip(origins, labels, strict=True)}
        by_outlet = min(Counter(label for _, label in pairs).values()) >= LEAST_OUTLETS_A_LABEL
        return cls.of(labels, [one.outlet if by_outlet else one.bucket for one in origins])

    def folds(self, count: int) -> NDArray[np.int64]:
        """Each example's fold. Outlets are dealt out whole, by label and then by size."""
        sizes = np.zeros((self.outlets.max() + 1, self.labels.max() + 1), np.int64)
        np.add.at(sizes, (self.outlets, self.labels), 1)
        turns = np.lexsort((sizes.sum(axis=1), sizes.argmax(axis=1))).argsort()
        return turns[self.outlets] % count


def coefficients_of(model: LogisticRegression) -> tuple[NDArray[Any], NDArray[Any]]:
    """[features, classes] and [classes]. For two classes, the model has only the second's logit."""
    sides = np.array([-0.5, 0.5]) if len(model.classes_) == 2 else 1
    return model.coef_.T * sides, model.intercept_ * sides


@dataclass(frozen=True)
class Search:
    matrix: Any
    examples: Examples
    class_weights: bool

    def best_c(self) -> float:
        """By the held-out folds' log loss, which is steadier than their accuracy."""
        labels, folds = self.examples.labels, self.examples.folds(FOLDS)
        weights = 1 / np.bincount(labels)[labels] if self.class_weights else np.ones(len(labels))
        held = (folds == fold for fold in np.unique(folds))
        models = [(own, self.model()) for own in held if set(labels[~own]) == set(labels)]
        best, least = USUAL_C, np.inf
        for c in C_VALUES if models else ():
            loss = 0.0
            for own, model in models:
                model.set_params(C=c).fit(self.matrix[~own], labels[~own])
                shares = model.predict_proba(self.matrix[own])[np.arange(own.sum()), labels[own]]
                loss -= weights[own] @ np.log(shares.clip(min=1e-12))
            if loss > 1.01 * least:
                break  # It is overfitting, and weaker penalties take longest to fit.
            if loss < least:
                best, least = c, loss
        return best

    def model(self) -> LogisticRegression:
        weighting = "balanced" if self.class_weights else None
        return LogisticRegression(class_weight=weighting, max_iter=1000, warm_start=True)
