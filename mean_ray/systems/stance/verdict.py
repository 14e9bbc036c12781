"""From the stances and the wording to a direction and a strength, and from those to labels."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from mean_ray.entities.aspects import Aspect
from mean_ray.systems.stance.members import Stanced
from mean_ray.systems.stance.probes import Probes, summary_features
from mean_ray.systems.stance.reading import Reading

LEANINGS = ["center", "left", "right"]
STRENGTHS = ["hyperpartisan", "mainstream"]
# Every article starts with this much that is neutral, so a short one is less sure.
PRIOR_SALIENCE, PRIOR_SENTENCES = 3.0, 6.0
VERDICT_FEATURES = 3


class Factors(NamedTuple):
    """All that a verdict rests on. The first four are toward the right."""

    entities: Tensor
    pairs: Tensor
    wings: Tensor
    vocabulary: Tensor
    strength: Tensor
    politics: Tensor


class Votes(NamedTuple):
    """Each adds up to its factor."""

    entities: Tensor  # [entities]
    pairs: Tensor  # [pairs]
    wings: Tensor  # [sentences]
    vocabulary: Tensor  # [sentences]

    @classmethod
    def of(cls, reading: Reading, stanced: Mapping[Aspect, Stanced], probes: Probes) -> "Votes":
        def votes(aspects: Sequence[Aspect], signs: Tensor) -> Tensor:
            salience = torch.tensor([len(reading.sentences_of(one)) for one in aspects]).sqrt()
            stances = torch.tensor([stanced[one].stance for one in aspects])
            return signs * stances * salience / (salience @ signs.abs() + PRIOR_SALIENCE)

        wings = probes.wings(reading)
        share = 1 / (len(wings) + PRIOR_SENTENCES)
        return cls(
            votes(reading.entities, reading.signs),
            votes(reading.pairs, torch.ones(len(reading.pairs))),
            wings * share,
            # A few words are scaled up to a whole article's length, and tell least of all.
            probes.vocabulary(reading.document.tokens) * (len(wings) * share) ** 2,
        )

    def factors(self, reading: Reading, probes: Probes) -> Factors:
        overall = strength_and_politics(probes, summary_features(reading), len(self.wings))
        return Factors._make([*(own.sum() for own in self), *overall])


def strength_and_politics(
    probes: Probes, features: Tensor, sentences: int
) -> tuple[Tensor, Tensor]:
    """One remark is not yet allegiance."""
    strength, politics = (features @ probes.summary[:-1] + probes.summary[-1]).unbind(-1)
    return strength * sentences / (sentences + 1), politics


class Verdict(NamedTuple):
    direction: Tensor  # The log odds of right against left.
    leanings: Tensor  # [..., LEANINGS]: log probabilities
    strengths: Tensor  # [..., STRENGTHS]: log probabilities


class Scale(nn.Module):
    """Whether it takes a side at all is one question, and which side is another.

    The direction has no intercept, and the rest sees only its size, so neither side is favoured.
    """

    def __init__(self) -> None:
        super().__init__()
        # Of the four votes. As logarithms, so that none can turn round.
        self.mix = nn.Parameter(torch.tensor([2.5, 2.0, 2.0, 0.0]))
        self.political = nn.Parameter(torch.tensor([-3.0, 10.0]))
        self.sided = nn.Parameter(torch.tensor([-2.0, 2.0, 1.0]))
        self.strong = nn.Parameter(torch.tensor([-3.0, 6.0]))

    def forward(self, factors: Factors) -> Verdict:
        direction = torch.stack(factors[:4], -1) @ self.mix.exp()
        political = logsigmoid(self.political[0] + self.political[1] * factors.politics)
        sided = self.sided[0] + self.sided[1] * factors.strength + self.sided[2] * direction.abs()
        sided = political + logsigmoid(sided)
        strong = political + logsigmoid(self.strong[0] + self.strong[1] * factors.strength)
        leanings = _not(sided), sided + logsigmoid(-direction), sided + logsigmoid(direction)
        return Verdict(
            direction, torch.stack(leanings, -1), torch.stack([strong, _not(strong)], -1)
        )


def readout_features(verdict: Verdict, states: Tensor) -> Tensor:
    """What a user's own labels are learnt from: the verdict, direction first, and mean states."""
    odds = (own[..., 0] - own[..., 1:].logsumexp(-1) for own in verdict[1:])
    softened = [own.asinh() for own in odds]
    return torch.cat([torch.stack([verdict.direction, *softened], -1), states], -1)


def _not(log_probability: Tensor) -> Tensor:
    return (-log_probability.clamp(max=-1e-6).expm1()).log()
