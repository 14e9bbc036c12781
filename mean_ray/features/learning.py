"""From labelled articles and their cached features to an L2 logistic regression."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from mean_ray.corpus.article import Article
from mean_ray.corpus.survey import bucket_of, outlet_of
from mean_ray.errors import MeanRayError
from mean_ray.features.blocks import Block
from mean_ray.features.cache import FeatureCache
from mean_ray.features.groups import Array
from mean_ray.features.representation import Representation
from mean_ray.linear.features import Examples
from mean_ray.linear.learning import LEAST_OUTLETS_A_LABEL
from mean_ray.training.checkpoint import Weights

FOLDS = 10
# scikit-learn's C, from the strongest penalty to the weakest.
LOOSENESS = tuple(np.logspace(-4, 1, 11).tolist())
# For too few articles to fill two folds.
USUAL_LOOSENESS = 0.03


class Regression(NamedTuple):
    """`weights` has [width, labels] under each group's name, and [labels] under "prior"."""

    parts: Representation
    labels: list[str]
    weights: Weights
    looseness: float | None


def learn_regression(articles: Sequence[Article], cache: FeatureCache) -> Regression:
    config = cache.sources.config
    articles = [article for article in articles if article.label and not article.refusal]
    names = sorted({str(article.label) for article in articles}, key=str.casefold)
    if len(names) < 2:
        raise MeanRayError("training needs articles of at least two labels")
    labels = [names.index(str(article.label)) for article in articles]
    if not config.features.groups:
        counts = np.ones(len(names)) if config.train.class_weights else np.bincount(labels)
        weights = {"prior": torch.from_numpy(np.log(counts / counts.sum()))}
        return Regression(Representation(cache.sources, {}), names, weights, None)

    measured, blocks, columns = list(map(cache, articles)), dict[str, Block](), []
    for group in config.features.groups:
        blocks[group], rows = Block.fit(group, [own[group] for own in measured], config.seed)
        columns.append(sparse.vstack(rows) if sparse.issparse(rows[0]) else np.vstack(rows))
    matrix = np.hstack(columns) if "tfidf" not in blocks else _side_by_side(columns)
    fit = _Fit(matrix, Examples.of(labels, _outlets(articles)), config.train.class_weights)
    looseness = fit.best_looseness()
    slopes, prior = fit.solve(looseness)
    by_group = np.split(slopes, np.cumsum([own.shape[1] for own in columns])[:-1])
    arrays = dict(zip([*blocks, "prior"], [*by_group, prior], strict=True))
    weights = {name: torch.tensor(own).contiguous() for name, own in arrays.items()}
    return Regression(Representation(cache.sources, blocks), names, weights, looseness)


def _side_by_side(columns: list[Any]) -> sparse.csr_array:
    return sparse.hstack(list(map(sparse.csr_array, columns)), format="csr")


def _outlets(articles: Sequence[Article]) -> list[str]:
    """What folds keep apart: outlets, unless a label has too few to be learnt without one."""
    by_label = defaultdict(set)
    for article in articles:
        by_label[article.label].add(outlet_of(article))
    has_enough = min(map(len, by_label.values())) >= LEAST_OUTLETS_A_LABEL
    return list(map(outlet_of if has_enough else bucket_of, articles))


@dataclass(frozen=True)
class _Fit:
    matrix: Any
    examples: Examples
    class_weights: bool

    def solve(self, looseness: float) -> tuple[Array, Array]:
        """[width, labels] and [labels], centred over the labels."""
        model = self._model().set_params(C=looseness).fit(self.matrix, self.examples.labels)
        # For two labels it gives only the second's logit.
        sides = np.array([-0.5, 0.5]) if len(model.classes_) == 2 else 1
        return model.coef_.T * sides, model.intercept_ * sides

    def best_looseness(self) -> float:
        """By the held-out folds' log loss, which is steadier than their accuracy."""
        labels, folds = self.examples.labels, self.examples.folds(FOLDS)
        weights = 1 / np.bincount(labels)[labels] if self.class_weights else np.ones(len(labels))
        held = (folds == fold for fold in np.unique(folds))
        models = [(own, self._model()) for own in held if set(labels[~own]) == set(labels)]
        best, least = USUAL_LOOSENESS, np.inf
        for looseness in LOOSENESS if models else ():
            loss = 0.0
            for own, model in models:
                model.set_params(C=looseness).fit(self.matrix[~own], labels[~own])
                shares = model.predict_proba(self.matrix[own])[np.arange(own.sum()), labels[own]]
                loss -= weights[own] @ np.log(shares.clip(min=1e-12))
            if loss > 1.01 * least:
                break  # It is overfitting, and weaker penalties take longest to fit.
            if loss < least:
                best, least = looseness, loss
        return best

    def _model(self) -> LogisticRegression:
        weighting = "balanced" if self.class_weights else None
        return LogisticRegression(class_weight=weighting, max_iter=1000, warm_start=True)
