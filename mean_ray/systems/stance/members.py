"""MEAN_ENT, which gives the stance toward each entity, and MEAN_REL, who wins in each pair."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mean_ray.config.schema import Config
from mean_ray.entities.aspects import Aspect
from mean_ray.models.devices import CPU
from mean_ray.models.stance import Passages, StanceNetwork, Stances
from mean_ray.systems.stance.encoder import LOGITS
from mean_ray.systems.stance.reading import MENTION_FACTS, WORD_FACTS, Reading

# With how many entities each one's aspects have.
MEMBERS = {"ent": 1, "rel": 2}
# A sentence that goes against a stance is still listed as evidence, last.
LEAST_SUPPORT = 1e-4


def build_members(config: Config) -> nn.ModuleDict:
    width, model = LOGITS + config.encoder.width, config.model
    return nn.ModuleDict(
        {
            name: StanceNetwork(
                width + WORD_FACTS, size * (width + MENTION_FACTS), model.width, model.dropout
            )
            for name, size in MEMBERS.items()
        }
    )


def passages_of(member: str, reading: Reading) -> list[tuple[Passages, Tensor]]:
    """A pair is seen twice: from the right, and from the left."""
    if member == "ent":
        return [reading.entity_passages()]
    return [reading.pair_passages(1), reading.pair_passages(0)]


def stances_of(member: nn.Module, views: Sequence[Passages]) -> Stances:
    """A pair's stance is half the difference of its two views, so swapping sides mirrors it."""
    first, *others = map(member, views)
    if not others:
        return first
    (second,) = others
    stances, effects = first.stances - second.stances, first.effects - second.effects
    return Stances(stances / 2, effects / 2, first.word_weights)


class Stanced(NamedTuple):
    stance: float
    # The words that were read for it, and each one's part in what supports the stance.
    places: Tensor
    weights: Tensor


@torch.no_grad()
def read(members: nn.ModuleDict, reading: Reading) -> dict[Aspect, Stanced]:
    """Every entity, and then every pair."""
    found: dict[Aspect, Stanced] = {}
    for name, aspects in zip(MEMBERS, (reading.entities, reading.pairs), strict=True):
        if aspects:
            views = passages_of(name, reading)
            result = stances_of(members[name], [view.to(CPU) for view, _ in views])
            (_, lengths, *_, counts), places = views[0]
            sizes = [int(own.sum()) for own in lengths.split(counts.tolist())]
            support = (result.effects * result.stances.sign().repeat_interleave(counts)).relu()
            weights = result.word_weights * (support + LEAST_SUPPORT).repeat_interleave(lengths)
            parts = map(Stanced, result.stances.tolist(), places.split(sizes), weights.split(sizes))
            found |= zip(aspects, parts, strict=True)
    return found
