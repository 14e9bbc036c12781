"""An encoder's matrix products in 8-bit integers, on oneDNN.

Every scale is fixed beforehand, from the inputs' statistics. So no row depends on another, and a
product does its GELU, its rounding and its residual in the same pass.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.batch import Weights
from mean_ray.models.bert import Bert, Dense, Layer

# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT = 255
_LEAST_GELU = -0.17
_NEURONS_A_SPARE = 48


class Grid(NamedTuple):
    """An input is `step * (integer - zero)`. Both are by dimension, or the same for all."""

    step: Tensor
    zero: Tensor


class Int8Dense(nn.Module):
    """With an `output` grid, it gives its GELU in integers, which the next one takes as it is."""

    def __init__(
        self, weight: Tensor, bias: Tensor, mean: Tensor, grid: Grid, output: Grid | None = None
    ) -> None:
        super().__init__()
        evened = weight * grid.step
        peaks = evened.amax(1).maximum(-evened.amin(1))
        self.scales = peaks.clamp(min=1e-12) / _LARGEST_WEIGHT
        rounded = evened.div_(self.scales[:, None]).round_()
        # It takes in the grid's zero, and makes up for the rounding at the mean input.
        self.bias = bias + weight @ mean - rounded @ (mean / grid.step + grid.zero) * self.scales
        self.integers, self.zeros = rounded.to(torch.int8), torch.zeros(len(bias), dtype=torch.long)
        self.density, self.offset, self.output = 1 / grid.step, grid.zero + 0.5, output
        self.packed = torch.ops.onednn.qlinear_prepack(self.integers, None)

    def __getstate__(self) -> dict[str, Any]:
        """The packing suits this processor only."""
        return super().__getstate__() | {"packed": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        packed = torch.ops.onednn.qlinear_prepack(state["integers"], None)
        super().__setstate__(state | {"packed": packed})

    def forward(self, states: Tensor, residual: Tensor | None = None) -> Tensor:
        if states.is_floating_point():
            places = torch.addcmul(self.offset, states, self.density).clamp_(0, _LARGEST_INPUT)
            states = torch.from_numpy(places.numpy().astype(np.uint8))  # Torch's cast is slower.
        product = torch.ops.onednn.qlinear_pointwise
        factors = states, 1.0, 0, self.packed, self.scales, self.zeros
        if self.output:
            grid = float(self.output.step), int(self.output.zero), None
            return product.default(*factors, self.bias, *grid, "gelu", [], "none")
        floats, as_it_is = (1.0, 0, torch.float32), ("none", list[float](), "")
        if residual is None:
            return product.default(*factors, self.bias, *floats, *as_it_is)
        return product.binary(*factors, residual, self.bias, *floats, 1.0, 0, "add", 1.0, *as_it_is)


@contextmanager
def input_statistics(bert: Bert) -> Iterator[Weights]:
    """The least, mean and greatest input of each matrix, over what is read in the block."""
    statistics, counts = Weights(), dict[str, int]()

    def watch(name: str, _: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        rows = inputs[0].float().cpu()
        least, mean, greatest = rows.amin(0), rows.mean(0), rows.amax(0)
        counts[name] = counts.get(name, 0) + len(rows)
        if (old := statistics.get(name)) is not None:
            mean = old[1].lerp(mean, len(rows) / counts[name])
            least, greatest = least.minimum(old[0]), greatest.maximum(old[2])
        statistics[name] = torch.stack([least, mean, greatest])

    with ExitStack() as hooks:
        for name, dense in bert.dense_layers():
            hooks.enter_context(dense.register_forward_pre_hook(partial(watch, name)))
        yield statistics


def quantised(layer: Layer, statistics: Weights) -> dict[str, Int8Dense]:
    """What stands in for each of the layer's matrices, which have no adapters."""

    def evened(dense: Dense, name: str) -> Int8Dense:
        weight, own = dense.weight, statistics[name]
        return Int8Dense(weight, dense.bias, own[1], _even_grid(weight, own))

    _, means, peaks = statistics["narrow"]
    copied, storeys, grid = _spare_neurons(peaks)
    ceiling = grid.step * (_LARGEST_INPUT - grid.zero)
    widen, narrow, bias = layer.widen.weight, layer.narrow.weight, layer.widen.bias
    return {
        "roles": evened(layer.roles, "roles"),
        "attended": evened(layer.attended, "attended"),
        "widen": Int8Dense(
            torch.cat([widen, widen[copied]]),
            torch.cat([bias, bias[copied] - storeys * ceiling]),
            statistics["widen"][1],
            _even_grid(widen, statistics["widen"]),
            grid,
        ),
        "narrow": Int8Dense(
            torch.cat([narrow, narrow[:, copied]], 1),
            layer.narrow.bias,
            functional.pad(means, (0, len(copied))),
            grid,
        ),
    }


def _even_grid(weight: Tensor, statistics: Tensor) -> Grid:
    """A few dimensions dwarf the rest, so the weights take a part of that (Xiao et al. 2023)."""
    least, _, greatest = statistics
    ranges = (greatest - least).clamp(min=1e-5)
    step = (ranges / weight.square().sum(0).sqrt().clamp(min=1e-5)).sqrt()
    step *= (ranges / step).max() / _LARGEST_INPUT
    return Grid(step, (_LARGEST_INPUT - (least + greatest) / step) / 2)


def _spare_neurons(peaks: Tensor) -> tuple[Tensor, Tensor, Grid]:
    """The neurons to copy, which copy each is, and the grid that then holds them all.

    A GELU's outputs share one grid, which a few would stretch tenfold. So those stop at its
    ceiling, and copies, whose biases are lower by so many ceilings, carry what lies above.
    """
    spares = len(peaks) // _NEURONS_A_SPARE
    needs, places = (peaks / torch.arange(1, spares + 2)[:, None]).flatten().topk(spares + 1)
    step = (needs[-1].clamp(min=0) - _LEAST_GELU) / (_LARGEST_INPUT - 1)
    grid = Grid(step, (-_LEAST_GELU / step).ceil())
    return places[:-1] % len(peaks), places[:-1] // len(peaks) + 1, grid
