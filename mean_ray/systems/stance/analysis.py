"""One article through the members and the scale."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from mean_ray.answers import Prediction, has_sides
from mean_ray.entities.aspects import Aspect
from mean_ray.models.arrays import Array, Arrays, softmax
from mean_ray.systems.attribution import prediction_of
from mean_ray.systems.stance.members import Members, Stanced
from mean_ray.systems.stance.probes import SUMMARY_FACTS, Probes, affine, summary_features
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import (
    PRIOR_SALIENCE,
    PRIOR_SENTENCES,
    STRENGTHS,
    Factors,
    Scale,
    Verdict,
    Votes,
    readout_features,
    strength_and_politics,
)

_STEPS = [*map(attrgetter, ("reading.references", "stances", "votes", "logits"))]


class Heads(NamedTuple):
    members: Members
    probes: Probes
    scale: Scale
    # [readout features + 1, labels]. Without it the labels are the leanings or the strengths.
    readout: Array | None
    labels: list[str]

    @classmethod
    def from_weights(cls, weights: Arrays, labels: list[str]) -> Self:
        members, probes = Members.from_weights(weights), Probes.from_weights(weights)
        return cls(members, probes, Scale.from_weights(weights), weights.get("readout"), labels)

    def logits(self, verdict: Verdict, features: Array) -> Array:
        """[rows, labels], for the rows' summary features."""
        if self.readout is not None:
            return affine(readout_features(verdict, features[:, :-SUMMARY_FACTS]), self.readout)
        return verdict.strengths if self.labels == STRENGTHS else verdict.leanings


@dataclass(frozen=True)
class Analysis:
    """Its first row is the whole article. Each further row reads it through one of the `aspects`,
    as if the sentences that refer to that were all, and it were the only one named."""

    reading: Reading
    heads: Heads
    most_aspects: int = 0
    # Otherwise no stance is worked out that the prediction can do without.
    reads_everyone: bool = False

    @cached_property
    def aspects(self) -> list[Aspect]:
        most = self.most_aspects
        return [*self.reading.entities[:most], *self.reading.pairs[:most]]

    @cached_property
    def entities(self) -> Stanced:
        return self.heads.members.entities(self.reading, self._is_read)

    @cached_property
    def pairs(self) -> Stanced:
        return self.heads.members.pairs(self.reading)

    @cached_property
    def stances(self) -> tuple[Array, Array]:
        """Toward every entity, and every pair."""
        entities = np.zeros(len(self._is_read))
        entities[self._is_read] = self.entities.result.stances
        return entities, self.pairs.result.stances if self.reading.pairs else np.zeros(0)

    @cached_property
    def votes(self) -> Votes:
        return Votes.of(self.reading, *self.stances, self.heads.probes)

    @cached_property
    def features(self) -> Array:
        return summary_features(self.reading, self._sentences)

    @cached_property
    def factors(self) -> Factors:
        votes, most, sentences = self.votes, self.most_aspects, self._sentences
        counts, (entities, pairs) = sentences.sum(1), self.stances
        entities, pairs = (entities * self.reading.signs)[:most], pairs[:most]
        trust = 1 / (1 + PRIOR_SALIENCE / np.sqrt(counts[1:]))
        return Factors(
            np.append(votes.entities.sum(), np.append(entities, pairs) * trust),
            np.append(votes.pairs.sum(), np.append(0 * entities, pairs) * trust),
            sentences @ votes.wings * (counts[0] + PRIOR_SENTENCES) / (counts + PRIOR_SENTENCES),
            sentences @ votes.vocabulary,
            *strength_and_politics(self.heads.probes, self.features, counts),
        )

    @cached_property
    def verdict(self) -> Verdict:
        return self.heads.scale(self.factors)

    @cached_property
    def logits(self) -> Array:
        return self.heads.logits(self.verdict, self.features)

    def readout_features(self) -> Array:
        return readout_features(self.verdict, self.features[:, :-SUMMARY_FACTS])[0]

    def prediction(self) -> Prediction:
        labels, (whole, *through) = self.heads.labels, softmax(self.logits).tolist()
        strong = float(np.exp(self.verdict.strengths[0, 0])) if has_sides(labels) else None
        aspects = [*zip(self.aspects, through, strict=True)]
        return prediction_of(self.reading.document, labels, whole, aspects, strong)

    @cached_property
    def _is_read(self) -> Array:
        return (self.reading.signs != 0) | self.reads_everyone

    @cached_property
    def _sentences(self) -> Array:
        """[rows, sentences]"""
        chosen = np.zeros((1 + len(self.aspects), len(self.reading.wings)), bool)
        chosen[0] = True
        for row, aspect in enumerate(self.aspects, 1):
            chosen[row, self.reading.sentences_of(aspect)] = True
        return chosen


def predictions_of(analyses: Sequence[Analysis]) -> list[Prediction]:
    """Each step is taken for all before the next, as its code and tables are then in the
    processor's caches. The articles share no arithmetic, so none changes another's answer."""
    for step in _STEPS:
        for one in analyses:
            step(one)
    return [one.prediction() for one in analyses]
