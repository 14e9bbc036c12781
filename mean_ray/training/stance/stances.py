"""Teaching MEAN_ENT and MEAN_REL, each aspect by the article's stance toward that aspect."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from mean_ray.config.schema import Config
from mean_ray.models.stance import Passages
from mean_ray.systems.stance.members import MEMBERS, build_members, passages_of, stances_of
from mean_ray.systems.stance.reading import Reading
from mean_ray.training.data_loader import ListLoader
from mean_ray.training.loop import Metrics, Task
from mean_ray.training.stance.annotations import Rating

# For each member that has a rated aspect here: what it reads, and its targets, NaN if unrated.
Example = dict[str, tuple[list[Passages], Tensor]]


@dataclass(frozen=True)
class StanceTask(Task[Example]):
    config: Config

    @property
    def width(self) -> int:
        return self.config.model.width

    def build(self) -> nn.ModuleDict:
        return build_members(self.config)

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
    views = zip(*(views for views, _ in own), strict=True)
    joined = [Passages(*map(torch.cat, zip(*view, strict=True))).to(device) for view in views]
    targets = torch.cat([targets for _, targets in own]).to(device)
    return (stances_of(member, joined).stances - targets)[~targets.isnan()].square()


def example_of(reading: Reading, rating: Rating) -> Example:
    def stance(name: str) -> float:
        return rating.stances.get(name, torch.nan)

    pairs = (pair.entities for pair in reading.pairs)
    targets = {
        "ent": torch.tensor([stance(one.name) for one in reading.entities]),
        "rel": torch.tensor([(stance(right) - stance(left)) / 2 for left, right in pairs]),
    }
    return {
        name: ([passages for passages, _ in passages_of(name, reading)], own)
        for name, own in targets.items()
        if not own.isnan().all()
    }


def stance_task(
    training: Sequence[Example], validation: Sequence[Example], config: Config
) -> StanceTask:
    def loader(examples: Sequence[Example]) -> ListLoader[Example]:
        sizes = [sum(len(views[0].words) for views, _ in one.values()) for one in examples]
        return ListLoader(examples, sizes)

    return StanceTask(loader(training), loader(validation), config.train, config.seed, config)
