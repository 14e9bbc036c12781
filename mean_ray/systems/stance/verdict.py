"""From the stances and the wording to a direction and a strength, and from those to labels."""

from typing import NamedTuple, Self

import numpy as np

from mean_ray.models.arrays import Array, Arrays
from mean_ray.systems.stance.probes import Probes, affine
from mean_ray.systems.stance.reading import Reading

LEANINGS = ["center", "left", "right"]
STRENGTHS = ["hyperpartisan", "mainstream"]
# Every article starts with this much that is neutral, so a short one is less sure.
PRIOR_SALIENCE, PRIOR_SENTENCES = 3.0, 6.0
VERDICT_FEATURES = 3


class Factors(NamedTuple):
    """All that a verdict rests on, for some rows. The first four are toward the right."""

    entities: Array
    pairs: Array
    wings: Array
    vocabulary: Array
    strength: Array
    politics: Array


class Votes(NamedTuple):
    """Each adds up to its factor."""

    entities: Array  # [entities]
    pairs: Array  # [pairs]
    wings: Array  # [sentences]
    vocabulary: Array  # [sentences]

    @classmethod
    def of(cls, reading: Reading, entities: Array, pairs: Array, probes: Probes) -> Self:
        """`entities` and `pairs` are the stances toward them."""

        def votes(stances: Array, sentences: Array, signs: Array) -> Array:
            salience = np.sqrt(sentences)
            return signs * stances * salience / (salience @ np.abs(signs) + PRIOR_SALIENCE)

        wings = probes.wings(reading)
        share = 1 / (len(wings) + PRIOR_SENTENCES)
        return cls(
            votes(entities, reading.counts, reading.signs),
            votes(pairs, np.array([one.mentions for one in reading.pairs]), np.ones(len(pairs))),
            wings * share,
            # A few words are scaled up to a whole article's length, and tell least of all.
            probes.vocabulary(reading.document.tokens) * (len(wings) * share) ** 2,
        )


def strength_and_politics(probes: Probes, features: Array, sentences: Array | int) -> list[Array]:
    """One remark is not yet allegiance."""
    strength, politics = affine(features, probes.summary).T
    return [strength * sentences / (sentences + 1), politics]


class Verdict(NamedTuple):
    direction: Array  # [rows]: the log odds of right against left
    leanings: Array  # [rows, LEANINGS]: log probabilities
    strengths: Array  # [rows, STRENGTHS]: log probabilities


class Scale(NamedTuple):
    """Whether it takes a side at all is one question, and which side is another.

    The direction has no intercept, and the rest sees only its size, so neither side is favoured.
    """

    # Of the four votes. As logarithms, so that none can turn round.
    mix: Array
    # Each has its intercept first.
    political: Array
    sided: Array
    strong: Array

    @classmethod
    def from_weights(cls, weights: Arrays) -> Self:
        return cls._make(weights[f"scale.{name}"] for name in cls._fields)

    def to_weights(self) -> Arrays:
        return {f"scale.{name}": own.copy() for name, own in self._asdict().items()}

    def __call__(self, factors: Factors) -> Verdict:
        direction = np.exp(self.mix) @ np.array(factors[:4])
        political = _log_sigmoid(self.political[0] + self.political[1] * factors.politics)
        sided = self.sided[0] + self.sided[1] * factors.strength + self.sided[2] * abs(direction)
        sided = political + _log_sigmoid(sided)
        strong = political + _log_sigmoid(self.strong[0] + self.strong[1] * factors.strength)
        leanings = _not(sided), sided + _log_sigmoid(-direction), sided + _log_sigmoid(direction)
        return Verdict(direction, np.array(leanings).T, np.array([strong, _not(strong)]).T)


def readout_features(verdict: Verdict, states: Array) -> Array:
    """What a user's own labels are learnt from: the verdict, direction first, and mean states."""
    odds = (own[:, 0] - np.logaddexp.reduce(own[:, 1:], 1) for own in verdict[1:])
    return np.column_stack([verdict.direction, *map(np.arcsinh, odds), states])


def _log_sigmoid(logits: Array) -> Array:
    return -np.logaddexp(0, -logits)


def _not(log_probability: Array) -> Array:
    return np.log(-np.expm1(np.minimum(log_probability, -1e-6)))
