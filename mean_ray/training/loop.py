"""The one training loop: data-parallel, resumable, with early stopping for each member."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import Schedule
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.training.checkpoint import Checkpoint, Metrics, under
from mean_ray.training.feed import Feed, Share
from mean_ray.training.team import Team

GRADIENT_NORM = 5.0
VALIDATION_BATCH = 32


@dataclass(frozen=True)
class Task(ABC):
    """What to learn. Members see the same batches, and otherwise train apart."""

    training: Feed
    validation: Feed
    schedule: Schedule
    seed: int

    @property
    @abstractmethod
    def width(self) -> int:
        """The size of a network's state, which tells how many threads it can use."""

    @abstractmethod
    def build(self) -> nn.ModuleDict:
        """The members, untrained."""

    @abstractmethod
    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        """Each member's loss, summed over the documents."""

    @abstractmethod
    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """Validation counts, which add up over batches and workers; zeros for no documents."""

    @abstractmethod
    def metrics(self, tally: Tensor) -> Metrics:
        """Has `<member>_loss` for each member, which decides when it stops."""


def best_epoch(history: Sequence[Metrics], member: str) -> int:
    """Counted from 1. A gain below the third decimal is none, or a solved task would never stop."""
    return 1 + int(np.argmin([round(epoch[f"{member}_loss"], 3) for epoch in history]))


class Loop:
    def __init__(self, task: Task, team: Team, resume: Checkpoint | None = None) -> None:
        self.task, self.team, self.schedule = task, team, task.schedule
        self.dtype = choose_dtype(self.schedule.precision, team.device)
        torch.manual_seed(task.seed)  # Gives every worker the same start.
        self.members = task.build().to(team.device)
        self.optimizer = torch.optim.Adam(
            self.members.parameters(), self.schedule.learning_rate, fused=True
        )
        self.state = resume or Checkpoint()
        if resume:
            self._restore(resume)

    def epochs(self, on_step: Callable[[int], None] = lambda _: None) -> Iterator[Checkpoint]:
        """Train until every member has stopped. `on_step` gets the epoch's articles so far."""
        while len(self.state.history) < self.schedule.epochs and (learning := self._learning()):
            epoch = len(self.state.history) + 1
            # Seeding by epoch makes a resumed run equal an unbroken one.
            self._seed(epoch)
            self.members.train()
            loss, articles = torch.zeros((), device=self.team.device), 0
            for share in self._shares(self.task.training, self.schedule.batch_size, epoch):
                if self.schedule.anneal:
                    self._anneal(epoch - 1 + articles / self._articles)
                loss += self.step(learning, share)
                articles += share.batch_size
                on_step(articles)
            mean_loss = self.team.sum(loss).item() / articles / len(learning)
            self._record({"epoch": epoch, "training_loss": mean_loss, **self.validate()})
            yield self.state

    def step(self, members: dict[str, nn.Module], share: Share) -> Tensor:
        """One update from a global batch. Returns this worker's part of its summed loss."""
        self.optimizer.zero_grad()
        loss = torch.zeros((), device=self.team.device)
        if share.documents:
            with autocast(self.team.device, self.dtype):
                loss = sum(self.task.losses(members, share.documents).values(), loss)
        if loss.requires_grad:
            (loss / share.batch_size).backward()
        self.team.sum_gradients([p for member in members.values() for p in member.parameters()])
        for member in members.values():
            nn.utils.clip_grad_norm_(member.parameters(), GRADIENT_NORM)
        self.optimizer.step()
        return loss.detach()

    @torch.no_grad()
    def validate(self) -> Metrics:
        self._seed(0)  # The same masks and negatives every time.
        self.members.eval()
        tally = self.task.tally(self.members, [])
        for share in self._shares(self.task.validation, VALIDATION_BATCH, 0):
            with autocast(self.team.device, self.dtype):
                tally += self.task.tally(self.members, share.documents)
        return self.task.metrics(self.team.sum(tally).cpu())

    @cached_property
    def _articles(self) -> int:
        return self.task.training.label_counts().total()

    def _anneal(self, epochs_done: float) -> None:
        left = 1 - epochs_done / self.schedule.epochs
        self.optimizer.param_groups[0]["lr"] = self.schedule.learning_rate * left

    def _seed(self, epoch: int) -> None:
        entropy = np.random.SeedSequence([self.task.seed, epoch, self.team.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def _shares(self, feed: Feed, batch_size: int, epoch: int) -> Iterator[Share]:
        return feed.shares(batch_size, (self.task.seed, epoch), self.team.rank, self.team.size)

    def _learning(self) -> dict[str, nn.Module]:
        history = self.state.history
        return {
            name: member
            for name, member in self.members.items()
            if not history or len(history) - best_epoch(history, name) < self.schedule.patience
        }

    def _record(self, metrics: Metrics) -> None:
        if not all(map(math.isfinite, metrics.values())):
            raise MeanRayError("the loss is no longer finite; lower the learning rate")
        state, was_learning = self.state, self._learning()
        state.history.append(metrics)
        for name, member in was_learning.items():
            if best_epoch(state.history, name) == len(state.history):
                weights = member.state_dict(prefix=f"{name}.")
                state.best |= {key: tensor.clone() for key, tensor in weights.items()}
            elif name not in self._learning():
                member.load_state_dict(under(f"{name}.", state.best))
        best_losses = [min(past[f"{name}_loss"] for past in state.history) for name in self.members]
        metrics["best_loss"] = float(np.mean(best_losses))
        state.weights = self.members.state_dict()
        state.optimizer = {
            f"{index}/{name}": tensor
            for index, moments in self.optimizer.state_dict()["state"].items()
            for name, tensor in moments.items()
        }

    def _restore(self, checkpoint: Checkpoint) -> None:
        self.members.load_state_dict(checkpoint.weights)
        optimizer = self.optimizer.state_dict()
        for index in optimizer["param_groups"][0]["params"]:
            optimizer["state"][index] = under(f"{index}/", checkpoint.optimizer)
        self.optimizer.load_state_dict(optimizer)
