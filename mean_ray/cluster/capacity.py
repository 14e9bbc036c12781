"""Asking only for what the cluster has, so that nothing waits for ever for a CPU."""

from dataclasses import dataclass

import ray

from mean_ray.cluster.environment import cluster_address
from mean_ray.errors import MeanRayError

# More threads than this gain a tenth on an idle machine, and lose tenfold on a busy one.
WIDTH_A_THREAD = 64
# torch, spaCy, an index of words and an encoder's weights.
BYTES_A_PREDICTOR = 1.5e9


@dataclass(frozen=True)
class Workers:
    count: int
    cpus: float
    gpu: bool


def node_cpus() -> list[float]:
    return [node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"]]


def total_cpus() -> int:
    return max(1, int(sum(node_cpus())))


def total_gpus() -> int:
    return int(ray.cluster_resources().get("GPU", 0))


def room_for_predictors(most: int | None) -> int:
    """One a CPU, as far as each node's memory goes."""
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    room = (min(own.get("CPU", 0), own.get("memory", 0) // BYTES_A_PREDICTOR) for own in nodes)
    count = max(1, int(sum(room)))
    return min(count, most or count)


def plan_workers(count: int, width: int, groups: int = 1) -> Workers:
    """Equal shares for `groups` groups of `count` workers, in fractions where CPUs are few."""
    gpus, nodes = total_gpus(), node_cpus()
    # A real cluster may grow; this machine won't.
    if 0 < gpus < count and not cluster_address():
        raise MeanRayError(f"{count} workers need {count} GPUs, and this machine has {gpus}")
    wanted = count * groups
    useful = max(1, width // WIDTH_A_THREAD)
    shares = [*range(useful, 0, -1), *(2.0**-halvings for halvings in range(1, 11))]
    fitting = (share for share in shares if sum(cpus // share for cpus in nodes) >= wanted)
    return Workers(count, next(fitting, 1), gpu=gpus > 0)
