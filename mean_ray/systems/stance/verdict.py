"""From the stances and the wording to a direction and a strength, and from those to labels."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from mean_ray.entities.aspects import Aspect
from mean_ray.systems.stance.reading import SIGNS, Reading

LEANINGS = ["center", "left", "right"]
STRENGTHS = ["hyperpartisan", "mainstream"]
# Every article starts with this much that is neutral, so a short one is less sure.
PRIOR_SALIENCE, PRIOR_SENTENCES = 3.0, 6.0
VERDICT_FEATURES = 3


class Factors(NamedTuple):
    """All that a verdict rests on. Each field has a row for each article, or for each view."""

    entities: Tensor
    pairs: Tensor
    wording: Tensor
    strength: Tensor
    politics: Tensor


class Votes(NamedTuple):
    """The first three are toward the right, and add up to their factor. The others are averaged."""

    entities: Tensor  # [entities]
    pairs: Tensor  # [pairs]
    wording: Tensor  # [sentences]
    strength: Tensor  # [sentences]
    politics: Tensor  # [sentences]

    @classmethod
    def of(cls, reading: Reading, stances: Tensor, probes: Tensor) -> "Votes":
        """`stances` are toward the entities, and then in favour of each pair's right-hand one."""

        def shares(sentences: list[int], counted: Tensor | float) -> Tensor:
            salience = torch.tensor(sentences).sqrt() * counted
            return salience / (salience.sum() + PRIOR_SALIENCE)

        named = [len(reading.sentences_of(one)) for one in reading.entities]
        wording, strength, politics = torch.addmm(probes[-1], features_of(reading), probes[:-1]).T
        return cls(
            reading.signs * stances[: len(named)] * shares(named, reading.signs.abs()),
            stances[len(named) :] * shares([pair.mentions for pair in reading.pairs], 1.0),
            wording / (len(wording) + PRIOR_SENTENCES),
            strength,
            politics,
        )

    @staticmethod
    def of_one(reading: Reading, aspect: Aspect, stance: float, votes: "Votes") -> Factors:
        """Of the sentences that refer to an aspect, as if no other were named."""
        sentences, is_pair = reading.sentences_of(aspect), aspect.kind == "relation"
        sign = 1 if is_pair else SIGNS[reading.sides[aspect.name]]
        vote = torch.tensor(sign * stance / (1 + PRIOR_SALIENCE / len(sentences) ** 0.5))
        dilution = (len(votes.wording) + PRIOR_SENTENCES) / (len(sentences) + PRIOR_SENTENCES)
        wording = votes.wording[sentences].sum() * dilution
        means = (own[sentences].mean() for own in votes[3:])
        return Factors(vote, vote * is_pair, wording, *means)

    def factors(self) -> Factors:
        return Factors(*(own.sum() for own in self[:3]), *(own.mean() for own in self[3:]))


def features_of(reading: Reading) -> Tensor:
    """[sentences, features], which the probes read."""
    return torch.cat([reading.encoding.sentences.float(), reading.sentence_facts], 1)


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
        # Of the entities, the pairs and the wording. As logarithms, so that none can turn round.
        self.mix = nn.Parameter(torch.ones(3))
        self.political = nn.Parameter(torch.tensor([-3.0, 10.0]))
        self.sided = nn.Parameter(torch.tensor([-2.0, 2.0, 1.0]))
        self.strong = nn.Parameter(torch.tensor([-3.0, 6.0]))

    def forward(self, factors: Factors) -> Verdict:
        direction = torch.stack(factors[:3], -1) @ self.mix.exp()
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
