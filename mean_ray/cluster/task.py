"""One call on a worker, for work that the driver is too small for."""

from collections.abc import Callable
from typing import Any, TypeVar

import ray

from mean_ray.cluster.failures import plain

Result = TypeVar("Result")


@ray.remote
def _run(call: Any) -> Any:
    return call()


def on_a_worker(call: Callable[[], Result], what: str) -> Result:
    try:
        return ray.get(_run.remote(call))
    except ray.exceptions.RayError as error:
        raise plain(error, what) from error
