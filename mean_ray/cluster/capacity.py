"""What to ask Ray for: no more than this machine has, and no less than a cluster can grow to."""

import re
from dataclasses import dataclass

import ray
from ray._private.state import state

from mean_ray.cluster.environment import cluster_address
from mean_ray.errors import MeanRayError
from mean_ray.progress import note

# torch, spaCy, an index of words and an encoder's weights.
BYTES_A_PREDICTOR = 1.5e9


@dataclass(frozen=True)
class Workers:
    count: int
    cpus: float
    gpu: bool


def _nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


def _gpus_of(node: dict[str, float]) -> int:
    """A cluster that someone else started may count Apple's M-series GPUs."""
    is_apple = any(re.fullmatch(r"accelerator_type:M\d(-\w+)?", name) for name in node)
    return 0 if is_apple else int(node.get("GPU", 0))


def _limit(resource: str) -> int:
    """What an autoscaling cluster may grow to; 0 for any other."""
    return (state.get_max_resources_from_cluster_config() or {}).get(resource, 0)


def total_cpus() -> int:
    return max(1, int(sum(node.get("CPU", 0) for node in _nodes())))


def total_gpus() -> int:
    """At least one if the cluster can add any, since it does so only when asked."""
    return sum(map(_gpus_of, _nodes())) or min(1, _limit("GPU"))


def room_for_predictors(most: int | None) -> int:
    """One a CPU, as far as each node's memory goes."""
    room = (min(own.get("CPU", 0), own.get("memory", 0) // BYTES_A_PREDICTOR) for own in _nodes())
    count = max(1, int(sum(room)))
    return min(count, most or count)


def plan_workers(count: int, width: int, groups: int = 1, device: str = "auto") -> Workers:
    """Equal shares for `groups` groups of `count` workers, in fractions where CPUs stay few."""
    from mean_ray.models.devices import useful_threads  # Scoring may run without torch.

    on_gpus = device == "cuda" or (device == "auto" and total_gpus() > 0)
    nodes = [node for node in _nodes() if _gpus_of(node) or not on_gpus]
    gpus, wanted = sum(map(_gpus_of, nodes)), count * groups
    useful = useful_threads(width)
    if on_gpus and gpus < count:
        if not (cluster_address() or _limit("GPU")):
            raise MeanRayError(f"{count} workers need {count} GPUs, and this machine has {gpus}")
        note(f"Waiting for {count} GPUs, one a worker; the cluster has {gpus} now")
        return Workers(count, 1, gpu=True)
    cpus = [node.get("CPU", 0) for node in nodes]
    if not on_gpus and sum(cpus) < wanted <= _limit("CPU"):
        note(f"Waiting for {wanted} CPUs, one a worker; the cluster has {sum(cpus):g} now")
        return Workers(count, 1, gpu=False)
    shares = [*range(useful, 0, -1), *(2.0**-halvings for halvings in range(1, 11))]
    fitting = (share for share in shares if sum(own // share for own in cpus) >= wanted)
    return Workers(count, next(fitting, 1), on_gpus)
