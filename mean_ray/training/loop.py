"""The one training loop: data-parallel, resumable, with early stopping for each member."""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, Self

import numpy as np
import safetensors.torch
import torch
import torch.distributed as dist
from torch import Tensor, nn

from mean_ray.config.schema import TrainingArguments
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.models.arrays import under
from mean_ray.models.batch import Weights
from mean_ray.models.devices import CPU
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.training.data_loader import DataLoader, Example, Loader, Share

CHECKPOINT_FILE = "checkpoint.safetensors"

Metrics = dict[str, float]


@dataclass
class Checkpoint:
    """Everything needed to go on after an epoch, as one safetensors file."""

    history: list[Metrics] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    best: Weights = field(default_factory=dict)
    optimizer: Weights = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        history = bytearray(json.dumps(self.history).encode())
        tensors = {"history": torch.frombuffer(history, dtype=torch.uint8)}
        for part in ("weights", "best", "optimizer"):
            for name, tensor in getattr(self, part).items():
                tensors[f"{part}/{name}"] = tensor.cpu().contiguous()
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.torch.load(data)
        history = json.loads(tensors["history"].numpy().tobytes())
        parts = (under(f"{part}/", tensors) for part in ("weights", "best", "optimizer"))
        return cls(history, *parts)


GRADIENT_NORM = 5.0
VALIDATION_BATCH = 32


@dataclass(frozen=True)
class Task(ABC, Generic[Example]):
    """What to learn. Members see the same batches, and otherwise train apart."""

    training: Loader[Example]
    validation: Loader[Example]
    arguments: TrainingArguments
    seed: int

    @property
    @abstractmethod
    def width(self) -> int:
        """The size of a network's state, which tells how many threads it can use."""

    def learning_rate(self, member: str) -> float:
        return self.arguments.learning_rate

    @abstractmethod
    def build(self) -> nn.ModuleDict:
        """The members, untrained."""

    @abstractmethod
    def losses(self, members: dict[str, nn.Module], examples: list[Example]) -> dict[str, Tensor]:
        """Each member's loss, summed over the examples."""

    @abstractmethod
    def tally(self, members: nn.ModuleDict, examples: list[Example]) -> Tensor:
        """Validation counts, which add up over batches and workers; zeros for no examples."""

    @abstractmethod
    def metrics(self, tally: Tensor) -> Metrics:
        """Has `<member>_loss` for each member, which decides when it stops."""


@dataclass(frozen=True)
class CorpusTask(Task[Document]):
    training: DataLoader
    validation: DataLoader


def best_epoch(history: Sequence[Metrics], member: str) -> int:
    """Counted from 1. A gain below the third decimal is none, or a solved task would never stop."""
    return 1 + int(np.argmin([round(epoch[f"{member}_loss"], 3) for epoch in history]))


@dataclass(frozen=True)
class ProcessGroup:
    """The workers of one data-parallel run, as each of them sees it."""

    rank: int = 0
    size: int = 1
    device: torch.device = CPU

    def sum(self, tensor: Tensor) -> Tensor:
        tensor = tensor.to(self.device)
        if self.size > 1:
            dist.all_reduce(tensor)
        return tensor

    def sum_gradients(self, parameters: Sequence[nn.Parameter]) -> None:
        """One all-reduce for all gradients.

        Unlike DistributedDataParallel's average, a sum stays exact when shares are uneven or empty.
        """
        for parameter in parameters:
            if parameter.grad is None:
                parameter.grad = torch.zeros_like(parameter)
        if self.size > 1:
            gradients = [parameter.grad for parameter in parameters if parameter.grad is not None]
            summed = self.sum(torch.cat([gradient.flatten() for gradient in gradients]))
            parts = summed.split([gradient.numel() for gradient in gradients])
            for gradient, part in zip(gradients, parts, strict=True):
                gradient.copy_(part.view_as(gradient))


class Loop:
    def __init__(self, task: Task, group: ProcessGroup, resume: Checkpoint | None = None) -> None:
        self.task, self.group, self.arguments = task, group, task.arguments
        self.dtype = choose_dtype(self.arguments.precision, group.device)
        torch.manual_seed(task.seed)  # Gives every worker the same start.
        self.members = task.build().to(group.device)
        by_member = [
            {"params": member.parameters(), "lr": task.learning_rate(name)}
            for name, member in self.members.items()
        ]
        self.optimizer = torch.optim.Adam(by_member, fused=True)
        self.state = resume or Checkpoint()
        if resume:
            self._restore(resume)

    def epochs(self, on_step: Callable[[int], None] = lambda _: None) -> Iterator[Checkpoint]:
        """Train until every member has stopped. `on_step` gets the epoch's articles so far."""
        while len(self.state.history) < self.arguments.epochs and (learning := self._learning()):
            epoch = len(self.state.history) + 1
            # Seeding by epoch makes a resumed run equal an unbroken one.
            self._seed(epoch)
            self.members.train()
            loss, articles = torch.zeros((), device=self.group.device), 0
            for share in self._shares(self.task.training, self.arguments.batch_size, epoch):
                if self.arguments.anneal:
                    self._anneal(epoch - 1 + articles / self._articles)
                loss += self.step(learning, share)
                articles += share.batch_size
                on_step(articles)
            mean_loss = self.group.sum(loss).item() / articles / len(learning)
            self._record({"epoch": epoch, "training_loss": mean_loss, **self.validate()})
            yield self.state

    def step(self, members: dict[str, nn.Module], share: Share) -> Tensor:
        """One update from a global batch. Returns this worker's part of its summed loss."""
        self.optimizer.zero_grad()
        loss = torch.zeros((), device=self.group.device)
        if share.examples:
            with autocast(self.group.device, self.dtype):
                loss = sum(self.task.losses(members, share.examples).values(), loss)
        if loss.requires_grad:
            (loss / share.batch_size).backward()
        self.group.sum_gradients([p for member in members.values() for p in member.parameters()])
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
            with autocast(self.group.device, self.dtype):
                tally += self.task.tally(self.members, share.examples)
        return self.task.metrics(self.group.sum(tally).cpu())

    @cached_property
    def _articles(self) -> int:
        return self.task.training.count()

    def _anneal(self, epochs_done: float) -> None:
        left = 1 - epochs_done / self.arguments.epochs
        for name, options in zip(self.members, self.optimizer.param_groups, strict=True):
            options["lr"] = self.task.learning_rate(name) * left

    def _seed(self, epoch: int) -> None:
        entropy = np.random.SeedSequence([self.task.seed, epoch, self.group.rank])
        torch.manual_seed(int(entropy.generate_state(1)[0]))

    def _shares(self, loader: Loader, batch_size: int, epoch: int) -> Iterator[Share]:
        return loader.shares(batch_size, (self.task.seed, epoch), self.group.rank, self.group.size)

    def _learning(self) -> dict[str, nn.Module]:
        history = self.state.history
        return {
            name: member
            for name, member in self.members.items()
            if not history or len(history) - best_epoch(history, name) < self.arguments.patience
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
        for index, _ in enumerate(self.members.parameters()):
            optimizer["state"][index] = under(f"{index}/", checkpoint.optimizer)
        self.optimizer.load_state_dict(optimizer)
