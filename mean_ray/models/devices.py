"""The processors that torch can really use here."""

import os
import re
from typing import get_args

import torch

from mean_ray.config.schema import Device
from mean_ray.errors import MeanRayError

CPU = torch.device("cpu")


def choose_device(asked: Device) -> torch.device:
    """A Ray worker sees only the GPU that it was given."""
    if asked not in get_args(Device):
        raise MeanRayError(f"device must be auto, cpu or cuda, not {asked!r}")
    if asked != "cpu" and (cards := usable_gpus()):
        return torch.device("cuda", next(iter(cards)))
    if asked == "cuda":
        raise MeanRayError("--device cuda needs an NVIDIA GPU that this build of torch can use")
    return CPU


def move_to_gpu(network: torch.nn.Module) -> torch.device:
    """Call it just before the work, since a network may be pickled for a worker until then."""
    device = choose_device("cuda")
    with torch.inference_mode(False):
        network.to(device)
    return device


def usable_gpus() -> dict[int, str]:
    """The cards here that torch has code for: each one's number, and its name in the environment.

    Ray itself would count Apple's GPU and every NVIDIA card.
    """
    if not torch.cuda.is_available():
        return {}
    count, visible = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",") if visible else list(map(str, range(count)))
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))

    def has_code(card: int) -> bool:
        own = torch.cuda.get_device_capability(card)
        # Machine code runs on later cards of its generation, and PTX on all later ones.
        return not builds or any(
            (int(major), int(minor)) <= own and (kind == "compute" or int(major) == own[0])
            for kind, major, minor in builds
        )

    return {card: names[card] for card in range(count) if has_code(card)}


def useful_threads(width: int) -> int:
    """More than this gain a tenth on an idle machine, and lose tenfold on a busy one."""
    return max(1, width // 64)
