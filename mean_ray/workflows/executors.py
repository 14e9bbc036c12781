"""Whether a job is worth Ray's start, by its estimated cost, and the executor that follows."""

import math
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import joblib

from mean_ray.config.schema import Device
from mean_ray.corpus.conversion import Converter, OneByOne
from mean_ray.corpus.shards import SHARD_CHARACTERS
from mean_ray.errors import MeanRayError
from mean_ray.systems import Profile

# A small prediction imports no torch, Ray or training code.
if TYPE_CHECKING:
    from mean_ray.training.executor import Executor

WORKERS = "MEAN_RAY_WORKERS"

START_SECONDS = 25
SMALL_TRAINING_SECONDS = 60
# From here on, being able to resume is worth the start even where Ray is no faster.
LONG_SECONDS = 300
# The most work that an interruption loses, and that one worker does while the others idle.
SHARD_SECONDS = 20
# A guess, since no GPU has been timed.
CORES_A_GPU = 30


@contextmanager
def executor_for(
    seconds: float, workers: int | None, device: Device = "auto", converters: int | None = None
) -> Iterator["Executor"]:
    """For a training of so many seconds on one core. Asking for workers is asking for Ray."""
    from mean_ray.models.devices import choose_device
    from mean_ray.training.executor import InProcess

    is_connected = "ray" in sys.modules and sys.modules["ray"].is_initialized()
    is_asked = workers or converters or os.environ.get("RAY_ADDRESS") or is_connected
    if not (os.environ.get("RAY_ADDRESS") or is_connected):
        choose_device(device)  # This machine will not grow a GPU.
    if not is_asked and seconds < SMALL_TRAINING_SECONDS:
        yield InProcess(device)
        return
    from mean_ray.cluster.capacity import total_cpus
    from mean_ray.cluster.executor import OnRay
    from mean_ray.cluster.session import ray_session

    with ray_session():
        yield OnRay(workers or 1, device, lambda: converters or total_cpus())


@dataclass(frozen=True)
class PredictionCost:
    profile: Profile
    cpus: int
    on_cluster: bool = False
    # The user's own choice, in which 0 means no Ray.
    workers: int | None = None
    on_gpu: bool = False

    @classmethod
    def of(cls, profile: Profile, on_cluster: bool = False, on_gpu: bool = False) -> Self:
        if (workers := os.environ.get(WORKERS)) and not workers.isdecimal():
            raise MeanRayError(f"{WORKERS} must be a whole number, not {workers!r}")
        return cls(
            profile, joblib.cpu_count(), on_cluster, int(workers) if workers else None, on_gpu
        )

    @property
    def shard_characters(self) -> int:
        return min(round(SHARD_SECONDS / self.profile.predicting_seconds(1)), SHARD_CHARACTERS)

    def is_large(self, characters: int) -> bool:
        if self.workers is not None:
            return self.workers > 0
        seconds = self.profile.predicting_seconds(characters)
        if self.on_gpu:  # A cluster's driver may have none.
            return self.on_cluster or seconds / CORES_A_GPU > LONG_SECONDS
        # In one process only a transformer gains from more cores, and less from each.
        here = seconds / math.sqrt(self.cpus) if self.profile.transformers else seconds
        # A cluster's size is unknown until it is joined, so it counts as ample.
        on_ray = START_SECONDS + (0 if self.on_cluster else seconds / self.cpus)
        return here > min(on_ray, LONG_SECONDS)

    @contextmanager
    def executor(self, characters: int) -> Iterator[Converter]:
        if not (characters and self.is_large(characters)):
            yield OneByOne()
            return
        from mean_ray.cluster.capacity import room_for_predictors
        from mean_ray.cluster.executor import OnRay
        from mean_ray.cluster.session import ray_session

        with ray_session(with_gpus=self.on_gpu):
            yield OnRay(
                1, "cuda" if self.on_gpu else "cpu", partial(room_for_predictors, self.workers)
            )
