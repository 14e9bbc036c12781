"""The last, linear step: the probes, and then the scale."""

import zlib
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge

from mean_ray.corpus.article import Article
from mean_ray.corpus.statistics import outlet_of
from mean_ray.models.arrays import Array, Arrays
from mean_ray.systems.stance.analysis import Analysis, Heads
from mean_ray.systems.stance.members import Members
from mean_ray.systems.stance.probes import (
    NO_KEY,
    SUMMARY_FACTS,
    WING_FACTS,
    Probes,
    common_keys,
    summary_features,
    wing_features,
)
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import LEANINGS, Factors, Scale
from mean_ray.text.ngrams import Keys, Tfidf, commonest
from mean_ray.text.tokens import Tokens
from mean_ray.training.stance.annotations import Rating
from mean_ray.training.stance.fitting import coefficients, fit_scale, on_standardised, stacked

FOLDS = 5
MOST_KEYS = 80_000
WORDS_C, WING_C, SUMMARY_PENALTY = 3.0, 0.003, 2000.0
# The encoder's own answers are few and known to matter, so they feel less of the penalty.
WING_SIZE, FACT_SIZE = 5.0, 10.0
# A label of exactly 0 or 1 is taken as certain, and counts this many times in calibrating.
CERTAIN_WEIGHT = 4.0
FIRST_SCALE = Scale(*map(np.array, ([2.5, 2, 2, 0.0], [-3, 10.0], [-2, 2, 1.0], [-3, 6.0])))
# What is neutral vocabulary drifts with the years, so it counts for less than its own corpus says.
# This was chosen on the Ad Fontes outlets that are not reported.
VOCABULARY_TRUST = 0.5


class Rated(NamedTuple):
    """An article, with what the probes learn from it."""

    reading: Reading
    rating: Rating
    outlet: str
    keys: Keys
    summary: Array
    # The features of its sentences that have a wing.
    winged: Array

    @classmethod
    def of(cls, reading: Reading, rating: Rating) -> Self:
        tokens, outlet = reading.document.tokens, outlet_of(reading.document.article)
        ends = [end for _, end in tokens.sentence_spans]
        places = np.searchsorted(ends, [*rating.wings], "right").clip(max=len(ends) - 1)
        features = summary_features(reading), wing_features(reading)[places]
        return cls(reading, rating, outlet, common_keys(tokens), *features)

    @property
    def label(self) -> str:
        return str(self.reading.document.article.label)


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

    def weights(self, left_out: Collection[str], neutral: Sequence[Keys]) -> Array:
        """Its intercept puts the `neutral` texts at zero, where the outlets' midpoint may not."""
        rows = ~np.isin(self.outlets, [*left_out])
        model = LogisticRegression(C=WORDS_C, class_weight="balanced", fit_intercept=False)
        weights = coefficients(model, self.is_right[rows], self.matrix[rows])
        if neutral:
            weights[-1] = -np.mean(self.tfidf.matrix(neutral) @ weights[:-1])
        return weights


def fit_probes_and_scale(
    training: Sequence[Rated], validation: Sequence[Rated], words: OutletWords, members: Members
) -> tuple[Arrays, Arrays]:
    """With probes that learn without the validation articles, and with them.

    The scale is fitted to what probes say of outlets that they have not learnt from.
    """
    rated = [*training, *validation]
    every = {*(one.outlet for one in rated), *words.outlets}

    def without(fold: int) -> Heads:
        others = [one for one in rated if _fold(one.outlet) != fold]
        probes = _probes(others or rated, words, {one for one in every if _fold(one) == fold})
        return Heads(members, probes, FIRST_SCALE, None, LEANINGS)

    heads = {fold: without(fold) for fold in {_fold(one.outlet) for one in rated}}
    factors = [Analysis(one.reading, heads[_fold(one.outlet)]).factors for one in rated]
    scale = _scale(stacked(factors), rated).to_weights()
    trial = _probes(training, words, {one.outlet for one in validation})
    return trial.to_weights() | scale, _probes(rated, words, ()).to_weights() | scale


def _fold(outlet: str) -> int:
    """By its name, since an outlet must have one fold in both sets of articles."""
    return zlib.crc32(outlet.encode()) % FOLDS


def _probes(rated: Sequence[Rated], words: OutletWords, left_out: Collection[str]) -> Probes:
    features = np.array([one.summary for one in rated])
    targets = np.array([[one.rating.hyperpartisan, one.rating.political] for one in rated], float).T
    summary = [
        _probe(Ridge(SUMMARY_PENALTY), features[known], own[known], SUMMARY_FACTS, FACT_SIZE)
        for own, known in zip(targets, ~np.isnan(targets), strict=True)
    ]
    neutral = [
        one.keys
        for one in rated
        if one.label == "center" and one.rating.political > 0 and one.outlet not in words.outlets
    ]
    vocabulary = words.tfidf.keys, words.tfidf.idf, words.weights(left_out, neutral)
    return Probes(_wing(rated), np.stack(summary, 1), *vocabulary)


def _wing(rated: Sequence[Rated]) -> Array:
    """From the sentences that have one. The encoder tells which those are better than whose."""
    features = np.concatenate([one.winged for one in rated])
    wings = np.array([wing for one in rated for wing in one.rating.wings.values()])
    model = LogisticRegression(C=WING_C, class_weight="balanced", max_iter=300)
    return _probe(model, features, wings, WING_FACTS, WING_SIZE)


def _probe(model: Any, features: Array, targets: Array, facts: int, size: float) -> Array:
    if not len(targets):
        return np.zeros(features.shape[1] + 1, np.float32)
    fit = partial(coefficients, model, targets)
    return on_standardised(fit, features, slice(-facts, None), size)


def _scale(factors: Factors, rated: Sequence[Rated]) -> Scale:
    """Left and right count as equally common, and so do hyperpartisan and mainstream."""
    leanings = np.array([[one.label == label for label in LEANINGS] for one in rated], float)
    sided = leanings[:, 1:].sum(0).clip(min=1)
    leanings[:, 1:] *= sided.mean() / sided
    strong = np.array([one.rating.hyperpartisan for one in rated], float)
    strengths = np.nan_to_num(np.stack([strong, 1 - strong], 1))
    strengths *= np.where(strong % 1 == 0, CERTAIN_WEIGHT, 1.0)[:, None]
    strengths *= (~np.isnan(strong)).sum() / 2 / strengths.sum(0).clip(min=1e-6)
    scale = fit_scale(FIRST_SCALE, factors, leanings, strengths)
    scale.mix[Factors._fields.index("vocabulary")] += np.log(VOCABULARY_TRUST)
    return scale
