"""How every frozen encoder is run: its kernels, and its groups of sequences."""

import platform
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from mean_ray.models.batch import Weights, under
from mean_ray.models.bert import Bert, Dense, Layer
from mean_ray.models.int8 import quantised
from mean_ray.models.threads import on_threads

# In subwords. A CPU's group stays in its cache, and is long enough to pay for fetching the weights.
AT_ONCE = {"cpu": 768, "cuda": 16_384}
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
    """In fp32. On AMD's processors it is twice as fast as torch's own product."""

    def __init__(self, dense: Dense) -> None:
        super().__init__()
        self.weight, self.bias, self.gelu = dense.merged(), dense.bias, dense.gelu
        self.packed = torch.ops.mkldnn._reorder_linear_weight(self.weight, AT_ONCE["cpu"])

    def __reduce__(self) -> tuple[Any, ...]:
        """The packing suits this processor only."""
        return type(self), (Dense(self.weight, self.bias, gelu=self.gelu),)

    def forward(self, states: Tensor, residual: Tensor | None = None) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise
        if residual is not None:
            return product.binary(states, residual, self.packed, self.bias, "add")
        activation = "gelu" if self.gelu else "none"
        return product.default(states, self.packed, self.bias, activation, [], "none")


def freeze(bert: Bert, on_cpu: bool, statistics: Weights | None = None) -> None:
    """Merges its adapters and chooses its kernels: int8 ones, given its `input_statistics`."""
    on_onednn = on_cpu and has_onednn()

    def convert(name: str) -> None:
        layer = bert.get_submodule(name)
        assert isinstance(layer, Layer)
        matrices = {n: one for n, one in layer.named_children() if isinstance(one, Dense)}
        if on_onednn and statistics:
            kernels: dict[str, Any] = quantised(layer, under(f"{name}.", statistics))
        elif on_onednn:
            kernels = {n: OneDnnDense(one) for n, one in matrices.items()}
        else:
            kernels = {n: Dense(d.merged(), d.bias, gelu=d.gelu) for n, d in matrices.items()}
        for part, kernel in kernels.items():
            layer.set_submodule(part, kernel)

    on_threads(convert, [f"layers.{number}" for number in range(len(bert.layers))])
    bert.multiple = _ROWS_MULTIPLE if on_onednn else 1


def in_groups(
    read: Callable[[Numbers], Result], lengths: Sequence[Sequence[int]], device: torch.device
) -> list[Result]:
    """Calls `read` on groups of sequences of like length, which are numbered across the articles.

    `lengths` has those of each article's sequences. On a CPU a group lies within an article, so
    that its answer depends on no other, and each core takes a group. A GPU works in half precision.
    """
    if device.type != "cpu":
        joined = np.array([length for own in lengths for length in own], dtype=np.int64)
        with torch.no_grad(), torch.autocast(device.type, torch.half):
            return [*map(read, _groups(joined, -(-joined.sum() // AT_ONCE[device.type])))]
    groups, first = list[Numbers](), 0
    for own in lengths:
        # An even number, so that two cores finish a lone article together.
        pairs = -(-sum(own) // (2 * AT_ONCE["cpu"]))
        count = 2 * pairs if sum(own) >= _WORTH_TWO_THREADS else 1
        groups += [first + group for group in _groups(np.array(own, dtype=np.int64), count)]
        first += len(own)
    return on_threads(read, groups)


def _groups(lengths: Numbers, count: int) -> list[Numbers]:
    """At most `count`, with about as many subwords each."""
    order = lengths.argsort(kind="stable")
    middles = lengths[order].cumsum() - lengths[order] / 2
    bounds = middles.searchsorted(np.linspace(0, lengths.sum() + 1, count + 1))
    return [order[first:end] for first, end in pairwise(bounds) if end > first]
