"""MEAN_ENT, which gives the stance toward each entity, and MEAN_REL, who wins in each pair."""

from typing import Any, NamedTuple, Self

import numpy as np

from mean_ray.config.schema import Config
from mean_ray.models.arrays import Array, Arrays, under
from mean_ray.models.stance import Passages, Stances, stance_network, untrained_stance
from mean_ray.systems.stance.encoding import LOGITS
from mean_ray.systems.stance.reading import MENTION_FACTS, WORD_FACTS, Reading

# With how many entities each one's aspects have.
MEMBERS = {"ent": 1, "rel": 2}
# A sentence that goes against a stance is still listed as evidence, last.
LEAST_SUPPORT = 1e-4


def untrained_member(name: str, config: Config) -> Arrays:
    width = LOGITS + config.encoder.width
    mention_width = MEMBERS[name] * (width + MENTION_FACTS)
    return untrained_stance(width + WORD_FACTS, mention_width, config.model.width, config.seed)


def between_views(values: Any) -> Any:
    """Half the difference of a pair's two views, so that swapping the sides mirrors it."""
    return (values[: len(values) // 2] - values[len(values) // 2 :]) / 2


class Stanced(NamedTuple):
    """One member's work on an article."""

    result: Stances
    passages: Passages
    # Of the passages' words in the article.
    places: Array

    def support(self, aspect: int) -> tuple[Array, Array]:
        """The words that were read for it, and each one's part in what supports its stance."""
        counts, lengths = self.passages.counts, self.passages.lengths
        own = slice(counts[:aspect].sum(), counts[: aspect + 1].sum())
        words = slice(lengths[: own.start].sum(), lengths[: own.stop].sum())
        support = (self.result.effects[own] * np.sign(self.result.stances[aspect])).clip(min=0)
        weights = self.result.word_weights[words] * (support + LEAST_SUPPORT).repeat(lengths[own])
        return self.places[words], weights


class Members(NamedTuple):
    ent: Arrays
    rel: Arrays

    @classmethod
    def from_weights(cls, weights: Arrays) -> Self:
        return cls(*(under(f"members.{name}.", weights) for name in MEMBERS))

    def entities(self, reading: Reading, chosen: Array) -> Stanced:
        passages, places = reading.entity_passages(chosen)
        return Stanced(stance_network(self.ent, passages), passages, places)

    def pairs(self, reading: Reading) -> Stanced:
        passages, places = reading.pair_passages()
        stances, effects, word_weights = stance_network(self.rel, passages)
        result = Stances(between_views(stances), between_views(effects), word_weights)
        return Stanced(result, passages, places)
