"""Teaching MEAN_ENT and MEAN_REL, each aspect by the article's stance toward that aspect."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import Config
from mean_ray.models.arrays import Array, sums
from mean_ray.models.stance import Passages, stance_network
from mean_ray.models.trainable import Trainable
from mean_ray.systems.stance.members import MEMBERS, between_views, untrained_member
from mean_ray.systems.stance.reading import Reading
from mean_ray.training.data_loader import ListLoader
from mean_ray.training.loop import Metrics, Task

# Only an article's main entities are rated. The rest are taught their mean tone, which is also this
# share of a rated one's target. Without it, the member agrees less with people about minor ones.
PLAIN_SHARE, PRIOR_REFERENCES = 0.2, 0.5

# For each member that has an aspect here: what it reads, and its targets, NaN if unrated.
Example = dict[str, tuple[Passages, Array]]


@dataclass(frozen=True)
class StanceTask(Task[Example]):
    config: Config

    @property
    def width(self) -> int:
        return self.config.model.width

    def build(self) -> nn.ModuleDict:
        config = self.config
        return nn.ModuleDict(
            {
                name: Trainable(
                    stance_network, untrained_member(name, config), config.model.dropout
                )
                for name in MEMBERS
            }
        )

    def losses(self, members: dict[str, nn.Module], examples: list[Example]) -> dict[str, Tensor]:
        return {name: _errors(name, own, examples).sum() for name, own in members.items()}

    def tally(self, members: nn.ModuleDict, examples: list[Example]) -> Tensor:
        errors = [_errors(name, members[name], examples) for name in MEMBERS]
        return torch.tensor([[len(own), own.sum()] for own in errors], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        """The root of the mean squared error."""
        errors = (tally[:, 1] / tally[:, 0].clamp(min=1)).sqrt().tolist()
        return {f"{name}_loss": error for name, error in zip(MEMBERS, errors, strict=True)}


def _errors(name: str, member: nn.Module, examples: Sequence[Example]) -> Tensor:
    device = next(member.parameters()).device
    if not (own := [example[name] for example in examples if name in example]):
        return torch.zeros(0, device=device)
    passages, targets = zip(*own, strict=True)
    stances = member(Passages(*map(np.concatenate, zip(*passages, strict=True)))).stances
    if name == "rel":
        stances = torch.cat([*map(between_views, stances.split([2 * len(t) for t in targets]))])
    truth = torch.tensor(np.concatenate(targets), dtype=torch.float, device=device)
    return (stances - truth)[~truth.isnan()].square()


def example_of(reading: Reading, stances: Mapping[str, float]) -> Example:
    def stance(name: str) -> float:
        return stances.get(name, np.nan)

    example: Example = {}
    if reading.entities:
        rated = np.array([stance(one.name) for one in reading.entities])
        plain = sums(reading.tones, reading.counts) / (reading.counts + PRIOR_REFERENCES)
        targets = np.where(np.isnan(rated), plain, rated + PLAIN_SHARE * (plain - rated))
        example["ent"] = reading.entity_passages(np.ones(len(targets), bool))[0], targets
    pairs = np.array([stance(one.entities[1]) - stance(one.entities[0]) for one in reading.pairs])
    if not np.isnan(pairs).all():
        example["rel"] = reading.pair_passages()[0], pairs / 2
    return example


def stance_task(
    training: Sequence[Example], validation: Sequence[Example], config: Config
) -> StanceTask:
    def loader(examples: Sequence[Example]) -> ListLoader[Example]:
        sizes = [sum(len(passages.words) for passages, _ in one.values()) for one in examples]
        return ListLoader(examples, sizes)

    return StanceTask(loader(training), loader(validation), config.train, config.seed, config)
