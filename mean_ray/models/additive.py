"""The inner loop of attention: p . tanh(key + query), for every step, aspect and head.

At the paper's size that is 6,000 numbers a token. They are made a few steps at a time, so that
they never leave the cache, and made again for the backward pass instead of being kept.
They come from tanh(x) = 2 sigmoid(2x) - 1, as PyTorch's sigmoid is several times as fast on a CPU.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

CACHED_NUMBERS = 1 << 18


def additive_scores(keys: Tensor, queries: Tensor, owners: Tensor, preference: Tensor) -> Tensor:
    """[steps, aspects, heads], in the precision of `queries`.

    `keys` is [steps, heads, width], `queries` [sets, aspects, heads, width] and `preference`
    [heads, width]. Step `i` meets `queries[owners[i]]`.
    """
    return 2 * _SigmoidScores.apply(keys, queries, owners, preference) - preference.sum(1)


class _SigmoidScores(torch.autograd.Function):
    """preference . sigmoid(2 (key + query))"""

    @staticmethod
    def forward(
        ctx: Any, keys: Tensor, queries: Tensor, owners: Tensor, preference: Tensor
    ) -> Tensor:
        ctx.save_for_backward(keys, queries, owners, preference)
        scores = queries.new_empty(len(keys), *queries.shape[1:3])
        for steps, sigmoids in _sigmoids(keys, queries, owners):
            torch.sum(sigmoids.mul_(preference), 3, out=scores[steps])
        return scores

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, Tensor]:
        keys, queries, owners, preference = ctx.saved_tensors
        of_keys = torch.empty_like(keys)
        of_queries = queries.new_zeros(queries.shape)
        of_preference = torch.zeros_like(preference)
        scale = 2 * preference
        for steps, sigmoids in _sigmoids(keys, queries, owners):
            weighted = sigmoids * gradient[steps, :, :, None]
            of_preference += weighted.sum((0, 1))
            slopes = weighted.addcmul_(weighted, sigmoids, value=-1)  # s' = s (1 - s)
            of_keys[steps] = slopes.sum(1).mul_(scale)
            of_queries.index_add_(0, owners[steps], slopes)
        return of_keys, of_queries.mul_(scale), None, of_preference


def _sigmoids(keys: Tensor, queries: Tensor, owners: Tensor) -> Iterator[tuple[slice, Tensor]]:
    """sigmoid(2 (key + query)) for one run of steps after another."""
    doubled = (2 * queries).contiguous()
    size = max(CACHED_NUMBERS // queries[0].numel(), 1) if keys.is_cpu else len(keys)
    for start in range(0, len(keys), size):
        steps = slice(start, start + size)
        sums = doubled.index_select(0, owners[steps])
        yield steps, sums.add_(keys[steps, None].to(sums.dtype), alpha=2).sigmoid_()
