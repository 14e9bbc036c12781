"""Ray Data: an actor pool that turns each shard file into another."""

import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import ray
from ray.data import ActorPoolStrategy
from ray.data._internal.execution import streaming_executor_state as scheduler

from mean_ray.cluster.session import plain, silence
from mean_ray.corpus.conversion import Convert, Shard
from mean_ray.errors import MeanRayError

FRUITLESS_ATTEMPTS = 3
# A task costs the driver 5 ms, so in a long job it takes several shards.
MOST_SHARDS_A_TASK = 8
# Tasks shrink so that each worker has at least this many ahead, and all end together.
TASKS_AHEAD = 8
_THREADS_OF_RAY_DATA = ("StreamingExecutor", "iter_threaded", "ray-data-metadata")
_SECONDS_FOR_A_THREAD = 30


class _Converter:
    def __init__(self, shipped: list[ray.ObjectRef]) -> None:
        self.convert, self.shards = ray.get(shipped[0])

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[Any]]:
        """A problem that the user can fix comes back as a value, and so is never retried."""
        (numbers,) = batch["item"]
        try:
            for number in numbers:
                self.shards[number].write(self.convert)
        except MeanRayError as error:
            return {"problem": [str(error)], "written": [0]}
        return {"problem": [""], "written": [len(numbers)]}


def conversions(
    convert: Convert, shards: Sequence[Shard], workers: Callable[[], int], on_gpus: bool = False
) -> Generator[int, None, None]:
    """Write every target that is missing, and yield how many are there.

    A target is written whole under its own name, so work that is repeated after a lost node or
    driver still gives each article exactly once.

    The arrays in `convert`, such as word vectors, reach each node once, and its workers all map
    that copy from Ray's shared memory.
    """
    silence("ray.data")
    # Ray 2.61 calls `max_restarts` deprecated, but has no other way to set it.
    warnings.filterwarnings("ignore", "`ray_remote_args` is deprecated")
    shipped = [ray.put((convert, shards))]  # In a list, or Ray Data would copy it to every task.
    fruitless = 0
    while missing := _missing(shards):
        done = len(shards) - len(missing)
        yield done
        try:
            for written in _attempt(shipped, missing, workers(), on_gpus):
                done += written
                yield done
        except MeanRayError:
            raise
        except Exception as error:
            fruitless = fruitless + 1 if len(_missing(shards)) == len(missing) else 0
            if fruitless == FRUITLESS_ATTEMPTS:
                raise plain(error, "a Ray Data worker") from error
        else:
            return


def _missing(shards: Sequence[Shard]) -> list[int]:
    written = set(shards[0].target.parent.files())
    return [number for number, shard in enumerate(shards) if shard.target not in written]


def _attempt(
    shipped: list[ray.ObjectRef], numbers: list[int], workers: int, on_gpus: bool
) -> Iterator[int]:
    """How many shards each task has written, as it ends."""
    tasks = list(_tasks(numbers, workers))
    is_long = len(tasks) < len(numbers)
    # With a queue, one actor may sit on a shard while another idles, which a short job would feel.
    pool = _pool(shipped, tasks, workers, 2 if is_long else 1, on_gpus)
    with _threads_ended(), _polling_seldom() if is_long else nullcontext():
        # Prefetching would hold each result back until the next one is there.
        for batch in pool.iter_batches(batch_size=None, prefetch_batches=0):
            if problem := batch["problem"][0]:
                raise MeanRayError(problem)
            yield int(batch["written"][0])


def _tasks(numbers: list[int], workers: int) -> Iterator[list[int]]:
    start = 0
    while left := len(numbers) - start:
        size = min(max(left // (TASKS_AHEAD * workers), 1), MOST_SHARDS_A_TASK)
        yield numbers[start : start + size]
        start += size


@contextmanager
def _threads_ended() -> Iterator[None]:
    """Ray Data leaves its threads behind when it is stopped on a busy machine.

    One that is still in a call when Ray shuts down ends the whole process.
    """
    before = set(threading.enumerate())
    try:
        yield
    finally:
        for thread in set(threading.enumerate()) - before:
            if thread.name.startswith(_THREADS_OF_RAY_DATA):
                thread.join(_SECONDS_FOR_A_THREAD)


def _polling_seldom() -> AbstractContextManager[Any]:
    """Ray Data schedules 10 times a second, and looks for results 100 times.

    That takes over 2% of a core, and it has no setting for either.
    """
    drowsy = SimpleNamespace(**vars(time) | {"sleep": lambda _: time.sleep(0.25)})
    return patch.multiple(scheduler, WAIT_FOR_TASK_COMPLETION_TIMEOUT_S=1.0, time=drowsy)


def _pool(
    shipped: list[ray.ObjectRef], tasks: list[list[int]], workers: int, queue: int, on_gpus: bool
) -> ray.data.Dataset:
    size = min(workers, len(tasks))
    return ray.data.from_items(tasks, override_num_blocks=len(tasks)).map_batches(
        _Converter,
        fn_constructor_args=[shipped],
        batch_size=None,
        compute=ActorPoolStrategy(
            min_size=1, initial_size=size, max_size=size, max_tasks_in_flight_per_actor=queue
        ),
        num_cpus=1,
        num_gpus=int(on_gpus),
        # A restart would wait for the lost node's CPUs. The next attempt fits those that are left.
        max_restarts=0,
    )
