"""Inference speed of the whole network, beside plain PyTorch."""

from typing import Any

import torch
from torch import nn

from benchmarks.network import Step, compare
from mean_ray.models.batch import Batch
from mean_ray.models.precision import autocast


def measure() -> dict[str, Any]:
    return compare(_inference_step, "A forward pass", batches=12, rounds=3)


def _inference_step(model: nn.Module, dtype: torch.dtype) -> Step:
    model.eval()

    def step(batch: Batch) -> None:
        with torch.inference_mode(), autocast("cpu", dtype):
            model(batch)

    return step
