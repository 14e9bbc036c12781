"""Where a recipe's heavy steps run: in this process, or on Ray (`cluster/executor.py`)."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeVar

import torch

from mean_ray.config.schema import Device
from mean_ray.corpus.conversion import Convert as Convert
from mean_ray.corpus.conversion import Converter, OneByOne
from mean_ray.corpus.conversion import Shard as Shard
from mean_ray.models.devices import CPU, choose_device, useful_threads
from mean_ray.storage import Location
from mean_ray.training.loop import CHECKPOINT_FILE, Checkpoint, Loop, Metrics, ProcessGroup, Task

SECONDS_BETWEEN_NEWS = 0.5

Result = TypeVar("Result")


class News(NamedTuple):
    """The finished epochs, and the articles done of the next."""

    history: list[Metrics]
    articles: int
    resumed: bool = False
    # At the end of an epoch in this process.
    checkpoint: Checkpoint | None = None


class Executor(Converter, Protocol):
    @property
    def device(self) -> Device:
        """What it has chosen: never "auto"."""

    def fit(self, task: Task, folder: Location, on_news: Callable[[News], None]) -> Checkpoint:
        """Train, going on from any checkpoint in `folder`, whose name must identify the task."""

    def call(self, function: Callable[[], Result], what: str) -> Result:
        """For a step that a cluster's driver may be too small for."""

    def map(self, calls: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
        """Each name with its result, as it ends. They start in order."""


@dataclass(frozen=True)
class InProcess(OneByOne):
    asked: Device = "auto"
    keeps_checkpoints: bool = True

    @property
    def device(self) -> Device:
        return "cpu" if choose_device(self.asked) == CPU else "cuda"

    def fit(self, task: Task, folder: Location, on_news: Callable[[News], None]) -> Checkpoint:
        file, threads = folder / CHECKPOINT_FILE, torch.get_num_threads()
        state = Checkpoint.from_bytes(file.read_bytes()) if file.exists() else Checkpoint()
        group = ProcessGroup(device=choose_device(self.asked))
        torch.set_num_threads(min(threads, useful_threads(task.width)))
        try:
            for state in epochs_of(task, group, state, on_news):  # noqa: B020
                if self.keeps_checkpoints:
                    file.write_bytes(state.to_bytes())
                on_news(News(state.history, 0, checkpoint=state))
        finally:
            torch.set_num_threads(threads)
        return replace(state, best={name: tensor.cpu() for name, tensor in state.best.items()})

    def call(self, function: Callable[[], Result], what: str) -> Result:
        from threadpoolctl import threadpool_limits  # Tasks run without it.

        # As on a Ray worker. A second thread only slows a regression's many small products.
        with threadpool_limits(1):
            return function()

    def map(self, calls: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
        return ((name, function()) for name, function in calls.items())


def epochs_of(
    task: Task, group: ProcessGroup, resume: Checkpoint, tell: Callable[[News], None]
) -> Iterator[Checkpoint]:
    """The loop, whose first worker tells how far it is."""
    loop, last_told = Loop(task, group, resume if resume.history else None), 0.0
    if resume.history and group.rank == 0:
        tell(News(resume.history, 0, resumed=True))

    def on_step(articles: int) -> None:
        nonlocal last_told
        if group.rank == 0 and time.monotonic() - last_told > SECONDS_BETWEEN_NEWS:
            last_told = time.monotonic()
            tell(News(loop.state.history, articles))

    return loop.epochs(on_step)
