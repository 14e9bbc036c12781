"""A matrix product in 8-bit integers, on oneDNN."""

import platform
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_LARGEST_WEIGHT = 63
_LARGEST_INPUT, _ZERO = 127, 128


def has_int8() -> bool:
    return (
        platform.machine().lower() in ("x86_64", "amd64") and torch.backends.mkldnn.is_available()
    )


class Int8Dense(nn.Module):
    """Each row of the input has its own scale, so that it does not depend on the others.

    A few of a transformer's dimensions are far larger than the rest. `ranges` are their usual
    peaks, by which part of that size is moved into the weights (Xiao et al. 2023).
    """

    def __init__(self, weight: Tensor, bias: Tensor, ranges: Tensor) -> None:
        super().__init__()
        self.evening = (weight.abs().amax(0).clamp(min=1e-5) / ranges.clamp(min=1e-5)).sqrt()
        evened = weight / self.evening
        self.scales = evened.abs().amax(1).clamp(min=1e-12) / _LARGEST_WEIGHT
        self.integers = (evened / self.scales[:, None]).round().to(torch.int8)
        self.bias, self.zeros = bias, torch.zeros(len(bias), dtype=torch.int64)

    @cached_property
    def packed(self) -> Tensor:
        return torch.ops.onednn.qlinear_prepack(self.integers, None)

    def __getstate__(self) -> dict[str, Any]:
        """The packing suits this processor only."""
        return {name: own for name, own in super().__getstate__().items() if name != "packed"}

    def forward(self, states: Tensor) -> Tensor:
        evened = states * self.evening
        peaks = evened.amax(1, keepdim=True).maximum(-evened.amin(1, keepdim=True))
        steps = peaks.clamp(min=1e-12) / _LARGEST_INPUT
        integers = evened.div_(steps).add_(_ZERO + 0.5).to(torch.uint8)
        weights, output = (self.packed, self.scales, self.zeros, None), (1.0, 0, torch.float32)
        product = torch.ops.onednn.qlinear_pointwise(
            integers, 1.0, _ZERO, *weights, *output, "none", [], ""
        )
        return torch.addcmul(self.bias, product, steps, out=product)
