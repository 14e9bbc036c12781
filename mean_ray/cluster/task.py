"""Calls as plain Ray tasks: one that the driver is too small for, or many side by side."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import ray

from mean_ray.cluster.capacity import total_cpus, total_gpus
from mean_ray.cluster.failures import plain

Result = TypeVar("Result")


@ray.remote
def _run(call: Any) -> Any:
    return call()


def on_a_worker(call: Callable[[], Result], what: str) -> Result:
    return _result(_run.remote(call), what)


def in_parallel(calls: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
    """Each name with its result, as it ends. They start in order, each on a CPU or GPU."""
    waiting = list(calls)[::-1]
    running: dict[Any, str] = {}
    task = _run.options(num_gpus=min(total_gpus(), 1))
    while waiting or running:
        while waiting and len(running) < (total_gpus() or total_cpus()):
            name = waiting.pop()
            running[task.remote(calls[name])] = name
        (ended,), _ = ray.wait(list(running))
        name = running.pop(ended)
        yield name, _result(ended, name)


def _result(task: Any, what: str) -> Any:
    try:
        return ray.get(task)
    except ray.exceptions.RayError as error:
        raise plain(error, what) from error
