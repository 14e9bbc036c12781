"""The last, linear step: the probes, and then the scale."""

import math
import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression, Ridge
from torch import Tensor, nn

from mean_ray.corpus.article import Article
from mean_ray.corpus.statistics import outlet_of
from mean_ray.models.batch import Weights
from mean_ray.systems.attribution import Array
from mean_ray.systems.stance.members import read
from mean_ray.systems.stance.probes import (
    NO_KEY,
    SUMMARY_FACTS,
    Probes,
    common_keys,
    summary_features,
    wing_features,
)
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import LEANINGS, Factors, Scale, Votes
from mean_ray.text.ngrams import Tfidf, commonest
from mean_ray.text.tokens import Tokens
from mean_ray.training.stance.annotations import Rating

FOLDS = 5
MOST_KEYS = 80_000
WORDS_C, WING_C, SUMMARY_PENALTY = 3.0, 0.003, 2000.0
# The encoder's own answers are few and known to matter, so they feel less of the penalty.
WING_SIZE, FACT_SIZE = 5.0, 10.0
# A label of exactly 0 or 1 is taken as certain, and counts this many times in calibrating.
CERTAIN_WEIGHT = 4.0
# Keeps the scale's few numbers near their start where the articles cannot tell.
SCALE_PENALTY = 0.1
# What is neutral vocabulary drifts with the years, so it counts for less than its own corpus says.
# This was chosen on the Ad Fontes outlets that are not reported.
VOCABULARY_TRUST = 0.5

Rated = tuple[Reading, Rating]


@dataclass(frozen=True)
class OutletWords:
    """Many articles with weak labels, which is enough for each side's vocabulary."""

    tfidf: Tfidf
    matrix: Any
    is_right: Array
    outlets: Array

    @classmethod
    def of(cls, articles: Iterable[Article], tokenize: Callable[[str], Tokens]) -> Self:
        rows = [(common_keys(tokenize(a.content)), a.label, outlet_of(a)) for a in articles]
        texts, labels, outlets = zip(*rows, strict=True)
        keys, counts = commonest(
            np.concatenate([np.setdiff1d(t, NO_KEY) for t in texts]), MOST_KEYS
        )
        tfidf = Tfidf(keys, (1 + np.log(len(texts) / counts)).astype(np.float32))
        return cls(tfidf, tfidf.matrix(texts), np.array(labels) == "right", np.array(outlets))

    def weights(self, left_out: Collection[str], neutral: Sequence[Tokens]) -> Tensor:
        """Its intercept puts the `neutral` texts at zero, where the outlets' midpoint may not."""
        rows = ~np.isin(self.outlets, [*left_out])
        model = LogisticRegression(C=WORDS_C, class_weight="balanced", fit_intercept=False)
        weights = _coefficients(model, self.matrix[rows], self.is_right[rows])
        if neutral:
            matrix = self.tfidf.matrix([*map(common_keys, neutral)])
            weights[-1] = -float(np.mean(matrix @ weights[:-1].numpy()))
        return weights


def fit_probes_and_scale(
    training: Sequence[Rated],
    validation: Sequence[Rated],
    words: OutletWords,
    members: nn.ModuleDict,
) -> tuple[Weights, Weights]:
    """With probes that learn without the validation articles, and with them.

    The scale is fitted to what probes say of outlets that they have not learnt from.
    """
    rated = [*training, *validation]
    outlets = [outlet_of(reading.document.article) for reading, _ in rated]
    folds, every = [*map(_fold, outlets)], {*outlets, *words.outlets}

    def without(fold: int) -> Probes:
        others = [one for one, own in zip(rated, folds, strict=True) if own != fold]
        return _probes(others or rated, words, {one for one in every if _fold(one) == fold})

    probes = {fold: without(fold) for fold in set(folds)}
    factors = [
        Votes.of(reading, read(members, reading), probes[fold]).factors(reading, probes[fold])
        for (reading, _), fold in zip(rated, folds, strict=True)
    ]
    scale = _scale(Factors(*map(torch.stack, zip(*factors, strict=True))), rated)
    trial, kept = _probes(training, words, {*outlets[len(training) :]}), _probes(rated, words, ())
    return trial.to_weights() | scale, kept.to_weights() | scale


def _fold(outlet: str) -> int:
    """By its name, since an outlet must have one fold in both sets of articles."""
    return zlib.crc32(outlet.encode()) % FOLDS


def _probes(rated: Sequence[Rated], words: OutletWords, left_out: Collection[str]) -> Probes:
    features = torch.stack([summary_features(reading) for reading, _ in rated]).numpy()
    targets = np.array([[rating.hyperpartisan, rating.political] for _, rating in rated], float).T
    summary = [
        _standardised(Ridge(SUMMARY_PENALTY), features[known], own[known], SUMMARY_FACTS, FACT_SIZE)
        for own, known in zip(targets, ~np.isnan(targets), strict=True)
    ]
    keys, idf = map(torch.from_numpy, (words.tfidf.keys, words.tfidf.idf))
    neutral = [
        reading.document.tokens
        for reading, rating in rated
        if (article := reading.document.article).label == "center"
        and rating.political > 0
        and outlet_of(article) not in words.outlets
    ]
    vocabulary = words.weights(left_out, neutral)
    return Probes(_wing(rated), torch.stack(summary, 1), keys, idf, vocabulary)


def _wing(rated: Sequence[Rated]) -> Tensor:
    """From the sentences that have one. The encoder tells which those are better than whose."""
    rows, wings = [], list[int]()
    for reading, rating in rated:
        ends = [end for _, end in reading.document.tokens.sentence_spans]
        places = np.searchsorted(ends, [*rating.wings], "right").clip(max=len(ends) - 1)
        rows.append(wing_features(reading)[places])
        wings += rating.wings.values()
    model = LogisticRegression(C=WING_C, class_weight="balanced", max_iter=300)
    return _standardised(model, torch.cat(rows).numpy(), np.array(wings), 3, WING_SIZE)


def _standardised(model: Any, features: Array, targets: Array, last: int, size: float) -> Tensor:
    """The `last` features are scaled to `size`, and the others to 1."""
    if not len(targets):
        return torch.zeros(features.shape[1] + 1)
    mean, scales = features.mean(0), 1 / features.std(0).clip(min=1e-3)
    scales[-last:] *= size
    *slopes, intercept = _coefficients(model, (features - mean) * scales, targets).tolist()
    return torch.tensor(np.append(slopes * scales, intercept - mean @ (slopes * scales))).float()


def _coefficients(model: Any, features: Any, targets: Array) -> Tensor:
    """The intercept comes last."""
    if len(set(targets)) < 2 and isinstance(model, LogisticRegression):
        return torch.zeros(features.shape[1] + 1)
    model.fit(features, targets)
    return torch.tensor(np.append(model.coef_, model.intercept_)).float()


def _scale(factors: Factors, rated: Sequence[Rated]) -> Weights:
    """Left and right count as equally common, and so do hyperpartisan and mainstream."""
    labels = torch.tensor([LEANINGS.index(str(r.document.article.label)) for r, _ in rated])
    counts = labels.bincount(minlength=len(LEANINGS)).clamp(min=1).float()
    label_weights = torch.cat([torch.ones(1), counts[1:].mean() / counts[1:]])
    strong = torch.tensor(np.array([rating.hyperpartisan for _, rating in rated], np.float32))
    strengths = torch.stack([strong, 1 - strong], 1).nan_to_num()
    strengths *= torch.where(strong.frac() == 0, CERTAIN_WEIGHT, 1.0)[:, None]
    strengths *= (~strong.isnan()).sum() / 2 / strengths.sum(0).clamp(min=1e-6)

    scale = Scale()
    start = nn.utils.parameters_to_vector(scale.parameters()).detach()
    optimizer = torch.optim.LBFGS(scale.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimizer.zero_grad()
        verdict, drift = scale(factors), nn.utils.parameters_to_vector(scale.parameters()) - start
        total = nn.functional.nll_loss(verdict.leanings, labels, label_weights, reduction="sum")
        total += SCALE_PENALTY * drift.square().sum() - (verdict.strengths * strengths).sum()
        total.backward()
        return total

    optimizer.step(loss)
    scale.mix.data[Factors._fields.index("vocabulary")] += math.log(VOCABULARY_TRUST)
    return scale.state_dict(prefix="scale.")
