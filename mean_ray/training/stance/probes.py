"""The last, linear step: probes for wording, strength and politics, and then the scale."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.linear_model import Ridge
from torch import Tensor, nn

from mean_ray.models.batch import Weights
from mean_ray.systems.stance.members import read
from mean_ray.systems.stance.reading import SENTENCE_FACTS, Reading
from mean_ray.systems.stance.verdict import LEANINGS, Factors, Scale, Votes, features_of
from mean_ray.training.logistic import Examples, Origin
from mean_ray.training.stance.annotations import Rating

FOLDS = 5
PENALTY = 3000.0
FACT_SIZE = 10.0

Array = NDArray[np.float32]


def fit_probes_and_scale(
    rated: Sequence[tuple[Reading, Rating]], members: nn.ModuleDict
) -> Weights:
    """The scale is fitted to what the probes say of outlets that they have not learnt from."""
    readings, ratings = zip(*rated, strict=True)
    articles = [one.document.article for one in readings]
    labels = [LEANINGS.index(str(article.label)) for article in articles]
    folds = Examples.grouped(labels, [*map(Origin.of, articles)]).folds(FOLDS)
    means = torch.stack([features_of(one).mean(0) for one in readings]).numpy()
    targets = np.array([[r.leaning, r.hyperpartisan, r.political] for r in ratings], float)

    def probes(rows: NDArray[np.bool_]) -> Tensor:
        return torch.stack([_ridge(means[rows], own) for own in targets[rows].T], 1)

    without = {fold: probes(folds != fold) for fold in set(folds)}
    factors = [
        Votes.of(
            one, torch.tensor([s.stance for s in read(members, one).values()]), without[fold]
        ).factors()
        for one, fold in zip(readings, folds, strict=True)
    ]
    columns = Factors(*map(torch.stack, zip(*factors, strict=True)))
    scale = _scale(columns, torch.tensor(labels), torch.tensor(targets).float())
    return {"probes": probes(folds >= 0)} | scale.state_dict(prefix="scale.")


def _ridge(features: Array, targets: NDArray[np.float64]) -> Tensor:
    known = ~np.isnan(targets)
    scales = 1 / features.std(0).clip(min=1e-3)
    scales[-SENTENCE_FACTS:] *= FACT_SIZE
    ridge = Ridge(PENALTY).fit(features[known] * scales, targets[known])
    return torch.tensor(np.append(ridge.coef_ * scales, ridge.intercept_)).float()


def _scale(factors: Factors, labels: Tensor, targets: Tensor) -> Scale:
    scale, strong = Scale(), targets[:, 1]
    start = nn.utils.parameters_to_vector(scale.parameters()).detach().clone()
    optimizer = torch.optim.LBFGS(scale.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        verdict, known = scale(factors), ~strong.isnan()
        total = nn.functional.nll_loss(verdict.leanings, labels, reduction="sum")
        total -= (verdict.strengths[known] * torch.stack([strong, 1 - strong], 1)[known]).sum()
        total += 0.1 * (nn.utils.parameters_to_vector(scale.parameters()) - start).square().sum()
        total.backward()
        return total

    optimizer.step(loss)
    return scale
