"""A network that is written over `arrays.Operations`, as a torch module."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.models.arrays import Array, Arrays, Operations, unchanged


class Trainable(nn.Module):
    """`network` takes its weights, its input and the operations."""

    def __init__(self, network: Callable[..., Any], start: Arrays, dropout: float = 0) -> None:
        super().__init__()
        self.network, self.dropout = network, nn.Dropout(dropout)
        for name, values in start.items():
            self.register_parameter(name, nn.Parameter(torch.tensor(values, dtype=torch.float)))

    def forward(self, fields: Any) -> Any:
        """`fields` are a named tuple of numpy arrays."""
        weights = dict(self.named_parameters())
        device = next(iter(weights.values())).device
        tensors = fields._make(_as_tensor(one).to(device) for one in fields)
        return self.network(weights, tensors, TORCH._replace(dropout=self.dropout))


def as_arrays(weights: Mapping[str, Tensor]) -> Arrays:
    return {name: own.detach().cpu().numpy() for name, own in weights.items()}


def _as_tensor(values: Array) -> Tensor:
    return torch.from_numpy(values.astype(np.float32 if values.dtype.kind == "f" else np.int64))


def _sums(rows: Tensor, lengths: Tensor) -> Tensor:
    totals = torch.zeros(len(lengths), *rows.shape[1:], device=rows.device)
    return totals.index_add(0, torch.repeat_interleave(lengths), rows.float())


def _means(rows: Tensor, lengths: Tensor) -> Tensor:
    return _sums(rows, lengths) / lengths[:, None]


def _repeat(rows: Tensor, lengths: Tensor) -> Tensor:
    return rows.repeat_interleave(lengths, 0)


def _with_repeats(numbers: Tensor) -> tuple[Tensor, Callable[[Tensor], Tensor]]:
    """In training, each has a dropout of its own."""
    return numbers, unchanged


TORCH = Operations(
    torch.tanh, torch.exp, torch.matmul, torch.cat, _sums, _means, _repeat, _with_repeats
)
