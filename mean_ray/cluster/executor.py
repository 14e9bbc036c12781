"""A recipe's steps on Ray: Ray Data converts, Ray Train fits, and plain tasks do the rest."""

from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import ray

from mean_ray.cluster.capacity import plan_workers, total_cpus, total_gpus
from mean_ray.cluster.session import plain
from mean_ray.config.schema import Device
from mean_ray.corpus.conversion import Convert, Shard
from mean_ray.storage import Location

# Scoring needs no training code, nor torch.
if TYPE_CHECKING:
    from mean_ray.training.executor import News
    from mean_ray.training.loop import Checkpoint, Task

Result = TypeVar("Result")


@ray.remote
def _run(call: Any) -> Any:
    return call()


@dataclass(frozen=True)
class OnRay:
    """Ray's libraries are imported as they are needed, since each takes seconds."""

    train_workers: int = 1
    asked: Device = "auto"
    # How many actors convert shards on CPUs. It is asked again after a lost node.
    converters: Callable[[], int] = total_cpus

    @property
    def device(self) -> Device:
        return ("cuda" if total_gpus() else "cpu") if self.asked == "auto" else self.asked

    def convert(
        self, convert: Convert, shards: Sequence[Shard], on_gpus: bool = False
    ) -> Generator[int, None, None]:
        from mean_ray.cluster.data import conversions

        on_gpus = on_gpus and self.device == "cuda"
        return conversions(convert, shards, _gpus if on_gpus else self.converters, on_gpus)

    def fit(
        self, task: "Task", folder: Location, on_news: Callable[["News"], None]
    ) -> "Checkpoint":
        from mean_ray.cluster.train import fit

        workers = plan_workers(self.train_workers, task.width, device=self.device)
        return fit(task, workers, folder, on_news)

    def call(self, function: Callable[[], Result], what: str) -> Result:
        return _result(_run.remote(function), what)

    def map(self, calls: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
        """Each on a CPU or a GPU of its own."""
        waiting = list(calls)[::-1]
        running: dict[Any, str] = {}
        on_gpus = self.device == "cuda"
        task = _run.options(num_gpus=int(on_gpus))
        while waiting or running:
            while waiting and len(running) < (_gpus() if on_gpus else total_cpus()):
                name = waiting.pop()
                running[task.remote(calls[name])] = name
            (ended,), _ = ray.wait(list(running))
            name = running.pop(ended)
            yield name, _result(ended, name)


def _gpus() -> int:
    """A cluster that has none yet is asked for one."""
    return max(1, total_gpus())


def _result(task: Any, what: str) -> Any:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        raise plain(error, what) from error
