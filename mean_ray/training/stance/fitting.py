"""The small regressions that training, adapting and distilling a stance model share."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from mean_ray.models.arrays import Array
from mean_ray.systems.stance.verdict import Factors, Scale

# Keeps the scale's few numbers near their start where the articles cannot tell.
SCALE_PENALTY = 0.1


def on_standardised(
    fit: Callable[[Array], Array], features: Array, favoured: slice, size: float
) -> Array:
    """Weights for the features as they are. `fit` gets them standardised, and puts the intercept
    last. The `favoured` ones are scaled to `size`, and so feel less of a penalty."""
    mean, scales = features.mean(0), 1 / features.std(0).clip(min=1e-3)
    scales[favoured] *= size
    weights = fit((features - mean) * scales)
    slopes = (weights[:-1].T * scales).T
    return np.ascontiguousarray([*slopes, weights[-1] - mean @ slopes], np.float32)


def coefficients(model: Any, targets: Array, features: Any) -> Array:
    """The intercept comes last."""
    if isinstance(model, LogisticRegression) and len(set(targets)) < 2:
        return np.zeros(features.shape[1] + 1, np.float32)
    model.fit(features, targets)
    weights = np.column_stack([np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)]).T
    return weights.reshape(-1, *targets.shape[1:]).astype(np.float32)


def fit_scale(start: Scale, factors: Factors, leanings: Array, strengths: Array) -> Scale:
    """`leanings` and `strengths` say how much each label counts in each row."""
    first, bounds = np.concatenate(start), np.cumsum([*map(len, start)])[:-1]

    def loss(numbers: Array) -> float:
        verdict = Scale(*np.split(numbers, bounds))(factors)
        likelihood = (verdict.leanings * leanings).sum() + (verdict.strengths * strengths).sum()
        return float(SCALE_PENALTY * np.square(numbers - first).sum() - likelihood)

    return Scale(*np.split(minimize(loss, first, method="L-BFGS-B").x, bounds))


def stacked(factors: list[Factors]) -> Factors:
    return Factors(*map(np.concatenate, zip(*factors, strict=True)))
