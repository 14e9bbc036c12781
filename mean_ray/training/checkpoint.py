"""Everything needed to go on after an epoch, as one safetensors file."""

import json
from dataclasses import dataclass, field
from typing import Self

import safetensors.torch
import torch

from mean_ray.models.batch import Weights, under

CHECKPOINT_FILE = "checkpoint.safetensors"

Metrics = dict[str, float]


@dataclass
class Checkpoint:
    history: list[Metrics] = field(default_factory=list)
    weights: Weights = field(default_factory=dict)
    best: Weights = field(default_factory=dict)
    optimizer: Weights = field(default_factory=dict)

    def to_bytes(self) -> bytes:
        history = bytearray(json.dumps(self.history).encode())
        tensors = {"history": torch.frombuffer(history, dtype=torch.uint8)}
        for part in ("weights", "best", "optimizer"):
            for name, tensor in getattr(self, part).items():
                tensors[f"{part}/{name}"] = tensor.cpu().contiguous()
        return safetensors.torch.save(tensors)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        tensors = safetensors.torch.load(data)
        history = json.loads(tensors["history"].numpy().tobytes())
        parts = (under(f"{part}/", tensors) for part in ("weights", "best", "optimizer"))
        return cls(history, *parts)
