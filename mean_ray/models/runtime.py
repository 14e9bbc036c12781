"""How every frozen encoder is run: its kernels, and its groups of sequences."""

import platform
from collections.abc import Callable, Sequence
from itertools import accumulate, chain, pairwise
from math import ceil
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mean_ray.models.arrays import under
from mean_ray.models.batch import Weights
from mean_ray.models.bert import Bert, Dense, Layer
from mean_ray.models.devices import CPU, move_to_gpu
from mean_ray.models.int8 import quantised
from mean_ray.models.precision import choose_dtype
from mean_ray.models.threads import on_threads

# In subwords. A CPU's group stays in its cache, and is long enough to pay for fetching the weights.
AT_ONCE_ON_A_CPU, AT_ONCE_ON_A_GPU = 768, 16_384
_WORTH_TWO_THREADS = 192
# oneDNN takes milliseconds to build the kernels for a number of rows that it has not met.
_ROWS_MULTIPLE = 16

Result = TypeVar("Result")
Numbers = NDArray[np.int64]


def has_onednn() -> bool:
    """Only x86 is trusted with it. Other processors run torch's plain fp32."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return is_x86 and torch.backends.mkldnn.is_available()


class OneDnnDense(nn.Module):
    """Its fp32 is twice as fast as torch's own product on AMD's processors."""

    def __init__(self, dense: Dense, dtype: torch.dtype) -> None:
        super().__init__()
        self.dense, self.asked = dense, dtype
        # oneDNN cannot emulate bf16 everywhere.
        self.dtype = dtype if dtype == choose_dtype("auto", CPU) else torch.float32
        weight, self.bias = dense.weight.to(self.dtype), dense.bias.to(self.dtype)
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight, AT_ONCE_ON_A_CPU)

    def __reduce__(self) -> tuple[Any, ...]:
        """The packing suits this processor only."""
        return type(self), (self.dense, self.asked)

    def forward(self, states: Tensor, residual: Tensor | None = None) -> Tensor:
        activation = "gelu" if self.dense.gelu else "none"
        product = torch.ops.mkldnn._linear_pointwise.default(
            states.to(self.dtype), self.packed, self.bias, activation, [], "none"
        )
        if self.dense.gelu:
            return product
        return product.float() if residual is None else residual + product


def freeze(
    bert: Bert, on_cpu: bool, statistics: Weights | None = None, dtype: torch.dtype = torch.float32
) -> None:
    """Merges its adapters and chooses its kernels: int8 ones, given its `input_statistics`."""
    on_onednn = on_cpu and has_onednn()

    def convert(name: str) -> None:
        layer = bert.get_submodule(name)
        assert isinstance(layer, Layer)
        for part, one in list(layer.named_children()):
            if isinstance(one, Dense):
                merged = Dense(one.merged(), one.bias, gelu=one.gelu)
                is_final = on_onednn and not statistics
                layer.set_submodule(part, OneDnnDense(merged, dtype) if is_final else merged)
        if on_onednn and statistics:
            for part, kernel in quantised(layer, under(f"{name}.", statistics)).items():
                layer.set_submodule(part, kernel)

    on_threads(convert, [f"layers.{number}" for number in range(len(bert.layers))])
    bert.multiple = _ROWS_MULTIPLE if on_onednn else 1


def read_in_groups(
    network: nn.Module,
    on_cpu: bool,
    read: Callable[[Numbers], Sequence[Result]],
    lengths: Sequence[Sequence[int]],
) -> list[list[Result]]:
    """What `read` makes of each sequence of each article, whose `lengths` are given.

    It gets groups of like length, by their numbers across the articles. On a CPU a group lies
    within an article, so that its answer depends on no other, and each core takes a group. A GPU
    works in half precision.
    """
    bounds = list(pairwise(accumulate(map(len, lengths), initial=0)))
    joined = np.fromiter(chain.from_iterable(lengths), np.int64)
    if on_cpu:
        groups = [a + group for a, b in bounds for group in _groups(joined[a:b], _for_cores)]
        results = on_threads(read, groups)
    else:
        device = move_to_gpu(network)
        groups = _groups(joined, lambda total: ceil(total / AT_ONCE_ON_A_GPU))
        with torch.no_grad(), torch.autocast(device.type, torch.half):
            results = [*map(read, groups)]
    found = dict(zip(chain(*groups), chain(*results), strict=True))
    return [[found[number] for number in range(*own)] for own in bounds]


def _for_cores(total: int) -> int:
    """An even number of groups, so that two cores finish a lone article together."""
    return 2 * ceil(total / 2 / AT_ONCE_ON_A_CPU) if total >= _WORTH_TWO_THREADS else 1


def _groups(lengths: Numbers, count: Callable[[int], int]) -> list[Numbers]:
    """At most `count` of all the subwords, with about as many each."""
    order, total = lengths.argsort(kind="stable"), int(lengths.sum())
    middles = lengths[order].cumsum() - lengths[order] / 2
    bounds = middles.searchsorted(np.linspace(0, total + 1, count(total) + 1))
    return [order[first:end] for first, end in pairwise(bounds) if end > first]
