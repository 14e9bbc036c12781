"""Fitting the linear members, and calibrating them on outlets that each fold has not seen."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from mean_ray.linear.features import Examples, Features
from mean_ray.linear.members import Linear

FOLDS = 5
# scikit-learn's C, for features of length 1 and weights that average 1.
LOOSENESS = 2.0
# A few articles that folds happen to separate must not make a model certain.
LARGEST_SCALE = 8.0

Array = NDArray[np.float64]
Chosen = NDArray[np.bool_]


@dataclass(frozen=True)
class LinearFit:
    examples: Examples
    members: dict[str, Features]
    labels: int
    class_weights: bool

    def result(self) -> Linear:
        scales, bias = self._calibration()
        members = {}
        for (name, features), scale in zip(self.members.items(), scales, strict=True):
            weights, intercept = self._regression(features, features.present)
            members[name] = replace(features.member, weights=torch.tensor(weights * scale).float())
            bias += intercept * scale
        return Linear(torch.tensor(bias).float(), members)

    def _calibration(self) -> tuple[Array, Array]:
        """A scale for each member and a bias for each label."""
        judged = np.all([own.present for own in self.members.values()], axis=0)
        folds = self.examples.folds(FOLDS)
        logits = np.stack([self._out_of_fold(own, folds) for own in self.members.values()], axis=-1)
        logits, labels, weights = (
            logits[judged],
            self.examples.labels[judged],
            self._weights(judged),
        )
        count = len(self.members)

        def loss(guess: Array) -> float:
            logs = log_softmax(logits @ guess[:count] + guess[count:], axis=1)
            return float(-weights @ logs[np.arange(len(labels)), labels])

        bounds = [(0, LARGEST_SCALE)] * count + [(-LARGEST_SCALE, LARGEST_SCALE)] * self.labels
        best = minimize(loss, [1.0] * count + [0.0] * self.labels, bounds=bounds).x
        return best[:count], best[count:]

    def _out_of_fold(self, features: Features, folds: NDArray[np.int64]) -> Array:
        logits = np.zeros((len(folds), self.labels))
        for fold in range(FOLDS):
            weights, intercept = self._regression(features, features.present & (folds != fold))
            logits[folds == fold] = features.values[folds == fold] @ weights + intercept
        return logits

    def _regression(self, features: Features, chosen: Chosen) -> tuple[Array, Array]:
        """[features, labels] and [labels]. A label that these examples lack gets zeros."""
        weights, intercept = (
            np.zeros((features.values.shape[1], self.labels)),
            np.zeros(self.labels),
        )
        labels = self.examples.labels[chosen]
        if len(met := np.unique(labels)) > 1:
            model = LogisticRegression(C=LOOSENESS, max_iter=1000)
            model.fit(features.values[chosen], labels, self._weights(chosen))
            # For two labels it gives only the second's logit.
            sides = np.array([-0.5, 0.5]) if len(met) == 2 else 1
            weights[:, met], intercept[met] = model.coef_.T * sides, model.intercept_ * sides
        return weights, intercept

    def _weights(self, chosen: Chosen) -> Array:
        """An outlet counts by the square root of its size: its articles are much alike."""
        outlets, labels = self.examples.outlets[chosen], self.examples.labels[chosen]
        weights = np.bincount(outlets)[outlets] ** -0.5
        if self.class_weights:
            weights /= np.bincount(labels, weights)[labels]
        return weights / weights.mean()
