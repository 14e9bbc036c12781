"""Training speed of the whole network, beside plain PyTorch."""

from typing import Any

import torch
from torch import nn

from benchmarks.network import ARTICLES, LABELS, Step, compare
from mean_ray.models.batch import Batch
from mean_ray.models.network import aspect_loss
from mean_ray.models.precision import autocast


def measure() -> dict[str, Any]:
    return compare(_training_step, "Forward, backward and an Adam step", batches=4, rounds=2)


def _training_step(model: nn.Module, dtype: torch.dtype) -> Step:
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    labels, class_weights = torch.arange(ARTICLES) % LABELS, torch.ones(LABELS)

    def step(batch: Batch) -> None:
        with autocast("cpu", dtype):
            loss = aspect_loss(model(batch), labels, class_weights)
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step
