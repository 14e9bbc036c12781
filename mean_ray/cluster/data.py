"""Ray Data: an actor pool that turns each shard file into another."""

import warnings
from collections.abc import Callable, Generator, Sequence
from typing import Any

import ray
from ray.data import ActorPoolStrategy

from mean_ray.cluster.session import plain, silence
from mean_ray.errors import MeanRayError
from mean_ray.training.executor import Convert, Shard

FRUITLESS_ATTEMPTS = 3


class _Converter:
    def __init__(self, shipped: list[ray.ObjectRef]) -> None:
        self.convert, self.shards = ray.get(shipped[0])

    def __call__(self, batch: dict[str, Any]) -> dict[str, list[str]]:
        """A problem that the user can fix comes back as a value, and so is never retried."""
        try:
            for number in batch["item"]:
                source, target = self.shards[number]
                if not source.exists():
                    raise MeanRayError(f"a worker cannot see {source}; all nodes must share --out")
                target.write_bytes(self.convert(source.read_table()))
        except MeanRayError as error:
            return {"problem": [str(error)]}
        return {"problem": [""]}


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
            pool = _pool(shipped, missing, workers(), on_gpus)
            # Prefetching would hold each result back until the next one is there.
            for batch in pool.iter_batches(batch_size=None, prefetch_batches=0):
                if problem := batch["problem"][0]:
                    raise MeanRayError(problem)
                done += 1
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


def _pool(
    shipped: list[ray.ObjectRef], numbers: list[int], workers: int, on_gpus: bool
) -> ray.data.Dataset:
    size = min(workers, len(numbers))
    return ray.data.from_items(numbers, override_num_blocks=len(numbers)).map_batches(
        _Converter,
        fn_constructor_args=[shipped],
        batch_size=None,
        # With a queue, one actor would sit on a shard while another idles.
        compute=ActorPoolStrategy(
            min_size=1, initial_size=size, max_size=size, max_tasks_in_flight_per_actor=1
        ),
        num_cpus=1,
        num_gpus=int(on_gpus),
        # A restart would wait for the lost node's CPUs. The next attempt fits those that are left.
        max_restarts=0,
    )
