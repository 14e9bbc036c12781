"""The training loop inside a Ray worker, with Ray's checkpoints."""

import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch

from mean_ray.storage import Location
from mean_ray.training.checkpoint import Checkpoint, Metrics
from mean_ray.training.loop import Loop, Task
from mean_ray.training.team import Team

CHECKPOINT_FILE = "checkpoint.safetensors"
SECONDS_BETWEEN_NEWS = 0.5


class News(NamedTuple):
    """The finished epochs, and the articles done of the next."""

    history: list[Metrics]
    articles: int
    resumed: bool = False


def read_checkpoint(stored: Any) -> Checkpoint:
    """From a checkpoint of Ray Train or Ray Tune."""
    file = Location(stored.filesystem, stored.path) / CHECKPOINT_FILE
    return Checkpoint.from_bytes(file.read_bytes())


@dataclass
class Worker:
    task: Task
    team: Team
    cpus: float
    tell: Callable[[News], None]

    def run(self, stored: Any, report: Callable[[list[Metrics], str | None], None]) -> None:
        """Go on from the `stored` checkpoint, if any. `report` gets the folder of each new one."""
        torch.set_num_threads(max(1, int(self.cpus)))
        loop = Loop(self.task, self.team, read_checkpoint(stored) if stored else None)
        is_first, last_told = self.team.rank == 0, 0.0
        if stored and is_first:
            self.tell(News(loop.state.history, 0, resumed=True))

        def on_step(articles: int) -> None:
            nonlocal last_told
            if is_first and time.monotonic() - last_told > SECONDS_BETWEEN_NEWS:
                last_told = time.monotonic()
                self.tell(News(loop.state.history, articles))

        for checkpoint in loop.epochs(on_step):
            with tempfile.TemporaryDirectory() as folder:
                if is_first:
                    (Location.of(folder) / CHECKPOINT_FILE).write_bytes(checkpoint.to_bytes())
                report(checkpoint.history, folder if is_first else None)
