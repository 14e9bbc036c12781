"""Both directions of an LSTM, step by step, in fp32 on a CPU.

The fused kernel pads, projects a word anew at each occurrence, and works out a gradient for frozen
word vectors. Here all but the recurrence itself is one large product, over distinct words.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn import functional


class Cells(NamedTuple):
    """Each is [cells, directions, width], so that one turn is one block of memory."""

    memory: Tensor
    squashed: Tensor  # the memory's tanh
    state: Tensor


def read_both_ways(
    inputs: Tensor, rows: Tensor, lengths: Tensor, lstms: tuple[nn.LSTM, nn.LSTM]
) -> Tensor:
    """[steps, 2 * width] for sequences laid end to end, where step `i` reads `inputs[rows[i]]`."""
    width = lstms[0].hidden_size
    # tanh(x) = 2 sigmoid(2x) - 1, so with the candidate doubled all four gates are one sigmoid.
    doubling = inputs.new_tensor([1, 1, 2, 1]).repeat_interleave(width)[:, None]
    of_inputs, of_states, *biases = (
        torch.stack(pair).reshape(2, 4 * width, -1) * doubling
        for pair in zip(*(lstm.parameters() for lstm in lstms), strict=True)
    )
    projected = functional.linear(inputs, of_inputs.flatten(0, 1), torch.add(*biases).flatten())
    steps, sizes = _by_step(lengths)
    sources, places = ((2 * own + torch.arange(2)).flatten() for own in (rows[steps], steps))
    run = _Recurrence.apply if torch.is_grad_enabled() else _without_history
    return run(projected.view(-1, 4 * width), of_states, sources, places, sizes)


def _by_step(lengths: Tensor) -> tuple[Tensor, list[int]]:
    """Every sequence's first cell, then every second cell, and so on, with the longest first.

    Gives each cell's step in the input, [cells, directions], and how many cells each turn has.
    """
    order = lengths.argsort(descending=True, stable=True)
    sizes = len(lengths) - lengths.bincount().cumsum(0)[:-1]
    turn = torch.repeat_interleave(sizes)
    sequence = order[torch.arange(len(turn)) - (sizes.cumsum(0) - sizes)[turn]]
    ends = lengths.cumsum(0)[sequence]
    return torch.stack([ends - lengths[sequence] + turn, ends - 1 - turn], 1), sizes.tolist()


def _turn(gates: Tensor, weights: Tensor, last: Cells | None, new: Cells) -> Cells:
    """Fills `new`, and leaves the gates' values in `gates`, [cells, directions, 4 * width]."""
    if last:
        gates.transpose(0, 1).baddbmm_(last.state[: len(gates)].transpose(0, 1), weights)
    i, f, g, o = gates.sigmoid_().chunk(4, 2)
    memory, squashed, state = new
    torch.mul(i, g.add_(g).sub_(1), out=memory)
    if last:
        memory.addcmul_(f, last.memory[: len(gates)])
    torch.add(memory, memory, out=squashed).sigmoid_()
    torch.mul(o, squashed.add_(squashed).sub_(1), out=state)
    return new


def _without_history(
    projected: Tensor, weights: Tensor, sources: Tensor, places: Tensor, sizes: list[int]
) -> Tensor:
    width, halves = weights.shape[2], [2 * size for size in sizes]
    states, transposed, last = (
        projected.new_empty(len(places), width),
        weights.mT.contiguous(),
        None,
    )
    for own, targets in zip(sources.split(halves), places.split(halves), strict=True):
        gates = projected.index_select(0, own).view(-1, 2, 4 * width)
        last = _turn(gates, transposed, last, Cells(*gates.new_empty(3, len(gates), 2, width)))
        states.index_copy_(0, targets, last.state.flatten(0, 1))
    return states.view(-1, 2 * width)


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, projected: Tensor, weights: Tensor, sources: Tensor, places: Tensor, sizes: Any
    ) -> Tensor:
        width = weights.shape[2]
        gates = projected.index_select(0, sources).view(-1, 2, 4 * width)
        cells = Cells(*gates.new_empty(3, len(gates), 2, width))
        transposed, last = weights.mT.contiguous(), None
        for own, *new in zip(*(part.split(sizes) for part in (gates, *cells)), strict=True):
            last = _turn(own, transposed, last, Cells(*new))
        ctx.save_for_backward(gates, *cells, weights, sources, places)
        ctx.sizes, ctx.projected = sizes, projected.shape
        states = cells.state.flatten(0, 1)
        return torch.empty_like(states).index_copy_(0, places, states).view(-1, 2 * width)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None, None]:
        gates, memory, squashed, states, weights, sources, places = ctx.saved_tensors
        sizes, width = ctx.sizes, weights.shape[2]
        counts = torch.tensor(sizes)
        # For each cell after the first turn, the one before it in its sequence.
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
        of_weights = slopes[sizes[0] :].permute(1, 2, 0) @ earlier
        of_projected = slopes.new_zeros(ctx.projected).index_add_(0, sources, slopes.flatten(0, 1))
        return of_projected, of_weights, None, None, None
