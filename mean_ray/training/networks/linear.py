"""Fitting the linear members, and calibrating them on outlets that each fold has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from torch import Tensor

from mean_ray.systems.networks.linear import Lexical, Linear, Pooled, mean_vector
from mean_ray.text.ngrams import ngram_keys
from mean_ray.training.data_loader import Sample
from mean_ray.training.logistic import Examples, Origin, coefficients_of
from mean_ray.training.networks.classification import Classification

# For training, and again for validation.
MOST_ARTICLES = 30_000
MOST_KEYS = 100_000
# A word that few outlets use tells of them, not of a slant.
LEAST_SHARE_OF_OUTLETS = 0.04
MOST_OUTLETS_ASKED = 15
FOLDS = 5
# For features of length 1 and weights that average 1.
C = 2.0
# A few articles that folds happen to separate must not make a model certain.
LARGEST_SCALE = 8.0

Array = NDArray[np.float64]
Chosen = NDArray[np.bool_]


class Learnt(NamedTuple):
    """They have no epoch to choose, so the ones to keep learn from the held-out articles too."""

    for_validation: Linear
    to_keep: Linear


def fit_linear(task: Classification, members: Sequence[str]) -> Learnt:
    """The lexical member reads all outlets in full, the pooled one only the networks' sample."""
    names, labels, origins, keys, means, ends = list(task.label_counts), [], [], [], [], []
    for loader in (task.training, task.validation):
        for document in replace(loader, sample=Sample()).thinned(MOST_ARTICLES):
            article, tokens = document.article, document.tokens
            labels.append(names.index(str(article.label)))
            origins.append(Origin.of(article))
            if "lexical" in members:
                keys.append(np.unique(ngram_keys(tokens)))
            if "pooled" in members:
                is_read = loader.sample.holds(article)
                means.append(mean_vector(task.collator.word_vectors(tokens)) if is_read else None)
        ends.append(len(labels))

    def fitted(count: int) -> Linear:
        """On the first `count` articles."""
        examples = Examples.grouped(labels[:count], origins[:count])
        features = {
            name: lexical_features(keys[:count], examples.outlets)
            if name == "lexical"
            else pooled_features(means[:count])
            for name in members
        }
        return LinearFit(examples, features, len(names), task.arguments.class_weights).result()

    return Learnt(*map(fitted, ends))


class Features(NamedTuple):
    """`member` has all but its weights. The rows that are not `present` are zeros."""

    member: Lexical | Pooled
    values: Any  # [examples, features], dense or sparse
    present: NDArray[np.bool_]


def lexical_features(rows: Sequence[NDArray[np.int64]], outlets: NDArray[np.int64]) -> Features:
    """From each example's distinct keys."""
    keys, columns = np.unique(np.concatenate(rows), return_inverse=True)
    bounds = np.cumsum([0, *map(len, rows)])
    occurs = sparse.csr_array((np.ones(len(columns), np.float32), columns, bounds))
    members = sparse.csr_array((np.ones(len(rows), np.float32), (outlets, np.arange(len(rows)))))
    spread = np.bincount((members @ occurs).indices)
    asked = np.clip(LEAST_SHARE_OF_OUTLETS * members.shape[0], 2, MOST_OUTLETS_ASKED)
    widest = np.argsort(-spread, kind="stable")[:MOST_KEYS]
    kept = np.sort(widest[spread[widest] >= min(asked, spread.max())])
    idf = 1 + np.log(len(rows) / np.bincount(columns)[kept]).astype(np.float32)
    member = Lexical(torch.from_numpy(keys[kept]), torch.from_numpy(idf), torch.zeros(0))
    return Features(member, member.tfidf.matrix(rows), np.ones(len(rows), bool))


def pooled_features(rows: Sequence[Tensor | None]) -> Features:
    """From each example's mean word vector, where it has one."""
    present = np.array([row is not None for row in rows])
    means = torch.stack([row for row in rows if row is not None])
    deviation = means.std(dim=0, correction=0)
    member = Pooled(means.mean(dim=0), 1 / deviation.where(deviation > 1e-3, 1), torch.zeros(0))
    values = np.zeros((len(rows), means.shape[1]), np.float32)
    values[present] = normalize(((means - member.mean) * member.scale).numpy())
    return Features(member, values, present)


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
            model = LogisticRegression(C=C, max_iter=1000)
            model.fit(features.values[chosen], labels, self._weights(chosen))
            weights[:, met], intercept[met] = coefficients_of(model)
        return weights, intercept

    def _weights(self, chosen: Chosen) -> Array:
        """An outlet counts by the square root of its size: its articles are much alike."""
        outlets, labels = self.examples.outlets[chosen], self.examples.labels[chosen]
        weights = np.bincount(outlets)[outlets] ** -0.5
        if self.class_weights:
            weights /= np.bincount(labels, weights)[labels]
        return weights / weights.mean()
