"""How much matrix arithmetic a piece of work holds, and how fast this machine can do any."""

from collections.abc import Callable
from math import prod
from time import perf_counter
from typing import Any

import torch
from torch import Size
from torch.utils.flop_counter import FlopCounterMode

SIDE = 2048
TRIES = 6


def best_flops_a_second() -> float:
    """The quickest of a few large fp32 products, on all of PyTorch's threads."""
    left, right, product = torch.randn(3, SIDE, SIDE)
    seconds = []
    for _ in range(TRIES):
        started = perf_counter()
        torch.mm(left, right, out=product)
        seconds.append(perf_counter() - started)
    return 2 * SIDE**3 / min(seconds)


def count_flops(work: Callable[[], object]) -> int:
    """Two for each multiply-add in the matrix products that `work` runs, padding included."""
    aten = torch.ops.aten
    # PyTorch's counter knows none of these kernels.
    fused = {
        aten.baddbmm_: _added_product_flops,
        aten.lstm: _lstm_flops,
        aten.mkldnn_rnn_layer: _lstm_layer_flops,
        aten._scaled_dot_product_flash_attention_for_cpu: _attention_flops,
    }
    with FlopCounterMode(display=False, custom_mapping=fused) as counter:
        work()
    return int(counter.get_total_flops())


def _added_product_flops(_sum: Size, left: Size, right: Size, *_: Any, **__: Any) -> int:
    return 2 * prod(left) * right[-1]


def _lstm_flops(inputs: Size, _state: Any, weights: list[Size], *_: Any, **__: Any) -> int:
    return 2 * prod(inputs[:-1]) * sum(prod(weight) for weight in weights if len(weight) == 2)


def _lstm_layer_flops(inputs: Size, of_inputs: Size, of_state: Size, *_: Any, **__: Any) -> int:
    return _lstm_flops(inputs, None, [of_inputs, of_state])


def _attention_flops(queries: Size, keys: Size, values: Size, *_: Any, **__: Any) -> int:
    return 2 * prod(queries[:-1]) * keys[-2] * (queries[-1] + values[-1])
