"""Many independent calls as plain Ray tasks, each on one CPU, and one GPU if there are any."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import ray

from mean_ray.cluster.capacity import total_cpus, total_gpus
from mean_ray.cluster.failures import plain

Result = TypeVar("Result")


@ray.remote
def _run(call: Any) -> Any:
    return call()


def in_parallel(calls: Mapping[str, Callable[[], Result]]) -> Iterator[tuple[str, Result]]:
    """Each name with its result, as it ends. They start in the order given."""
    waiting, running = list(reversed(calls)), {}
    task = _run.options(num_gpus=min(total_gpus(), 1))
    while waiting or running:
        while waiting and len(running) < (total_gpus() or total_cpus()):
            name = waiting.pop()
            running[task.remote(calls[name])] = name
        (ended,), _ = ray.wait(list(running))
        name = running.pop(ended)
        try:
            yield name, ray.get(ended)
        except ray.exceptions.RayError as error:
            raise plain(error, name) from error
