"""Both directions of an LSTM, with a backward pass of its own, for training in fp32 on a CPU.

The fused kernel pads, works out a gradient for frozen word vectors, and takes the weights'
gradients step by step. Here all but the recurrence itself is one large product.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional


def read_both_ways(inputs: Tensor, lengths: Tensor, lstms: tuple[nn.LSTM, nn.LSTM]) -> Tensor:
    """[steps, input_width] and [sequences] -> [steps, 2 * width]."""
    width = lstms[0].hidden_size
    # tanh(x) = 2 sigmoid(2x) - 1, so with the candidate doubled all four gates are one sigmoid.
    doubling = inputs.new_tensor([1, 1, 2, 1]).repeat_interleave(width)[:, None]
    of_inputs, of_states, *biases = (
        torch.stack(pair).reshape(2, 4 * width, -1) * doubling
        for pair in zip(*(lstm.parameters() for lstm in lstms), strict=True)
    )
    gates = functional.linear(inputs, of_inputs.flatten(0, 1), (biases[0] + biases[1]).flatten())
    return _Recurrence.apply(gates, of_states, *_by_step(lengths))


def _by_step(lengths: Tensor) -> tuple[Tensor, list[int]]:
    """Every sequence's first cell, then every second cell, and so on, with the longest first.

    Gives the cells' places among the input's [steps × 2] halves, and the number at each step.
    """
    order = lengths.argsort(descending=True, stable=True)
    sizes = len(lengths) - lengths.bincount().cumsum(0)[:-1]
    step = torch.repeat_interleave(sizes)
    sequence = order[torch.arange(len(step)) - (sizes.cumsum(0) - sizes)[step]]
    ends = lengths.cumsum(0)[sequence]
    forwards, backwards = ends - lengths[sequence] + step, ends - 1 - step
    return torch.stack([2 * forwards, 2 * backwards + 1], 1).flatten(), sizes.tolist()


class _Recurrence(torch.autograd.Function):
    """Inside, a tensor is [cells, directions, ...], so that one step is one block of memory."""

    @staticmethod
    def forward(
        ctx: Any, gates: Tensor, weights: Tensor, places: Tensor, sizes: list[int]
    ) -> Tensor:
        width = weights.shape[2]
        gates = gates.view(-1, 4 * width).index_select(0, places).view(-1, 2, 4 * width)
        memory, squashed, states = gates.new_empty(3, len(gates), 2, width)
        parts = (gates, *gates.split(width, 2), memory, squashed, states)
        transposed = weights.transpose(1, 2).contiguous()
        last_c = last_h = None
        for both, i, f, g, o, c, s, h in zip(*(part.split(sizes) for part in parts), strict=True):
            if last_h is not None:
                both.transpose(0, 1).baddbmm_(last_h[: len(h)].transpose(0, 1), transposed)
            both.sigmoid_()
            torch.mul(i, g.add_(g).sub_(1), out=c)
            if last_c is not None:
                c.addcmul_(f, last_c[: len(c)])
            torch.add(c, c, out=s).sigmoid_()
            torch.mul(o, s.add_(s).sub_(1), out=h)
            last_c, last_h = c, h
        ctx.save_for_backward(gates, memory, squashed, states, weights, places)
        ctx.sizes = sizes
        return _in_place(states, places)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        gates, memory, squashed, states, weights, places = ctx.saved_tensors
        sizes, width = ctx.sizes, weights.shape[2]
        counts = torch.tensor(sizes)
        # For each cell after the first step, the one before it in its sequence.
        before = torch.arange(sizes[0], len(gates)) - counts[:-1].repeat_interleave(counts[1:])

        # Each gate's slope towards the memory, or for the last towards the state.
        i, f, g, o = gates.split(width, 2)
        slopes = torch.addcmul(gates, gates, gates, value=-1)
        of_i, of_f, of_g, of_o = slopes.split(width, 2)
        of_i.mul_(g)
        of_f[: sizes[0]] = 0
        of_f[sizes[0] :] *= memory.index_select(0, before)
        torch.addcmul(i, i * g, g, value=-1, out=of_g).mul_(0.5)
        of_o.mul_(squashed)
        of_memory = torch.addcmul(o, states, squashed, value=-1)

        of_states = gradient.reshape(-1, width).index_select(0, places).view_as(states)
        first_three = slopes.unflatten(2, (4, width))[:, :, :3]
        parts = (slopes, first_three, of_o, of_memory, of_states, f)
        later = None
        for both, inner, outer, dc, dh, forget in zip(
            *(part.split(sizes)[::-1] for part in parts), strict=True
        ):
            if later:
                dh[: len(later[0])].transpose(0, 1).baddbmm_(later[0].transpose(0, 1), weights)
            dc.mul_(dh)
            if later:
                dc[: len(later[0])].addcmul_(later[1], later[2])
            inner.mul_(dc[:, :, None])
            outer.mul_(dh)
            later = both, dc, forget
        earlier = states.index_select(0, before).transpose(0, 1)
        return _in_place(slopes, places), slopes[sizes[0] :].permute(1, 2, 0) @ earlier, None, None


def _in_place(cells: Tensor, places: Tensor) -> Tensor:
    """[cells, 2, width] by step -> [steps, 2 * width] in the input's order."""
    rows = torch.empty_like(places).scatter_(0, places, torch.arange(len(places)))
    return cells.flatten(0, 1).index_select(0, rows).view(len(cells), -1)
