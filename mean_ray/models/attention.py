"""Multi-head attention that an aspect steers: equations 1 to 5."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.additive import additive_scores
from mean_ray.models.lstm import CELLS, round_up
from mean_ray.models.precision import autocast, working_dtype


class AspectAttention(nn.Module):
    """Weighs each sequence's steps, once for each aspect. Parameters have the paper's names."""

    def __init__(self, state_width: int, aspect_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.W = _uniform(heads, width, state_width)
        self.U = _uniform(heads, width, aspect_width)
        self.b = nn.Parameter(torch.zeros(heads, width))
        self.p = _uniform(heads, width)

    def forward(self, states: Tensor, lengths: Tensor, aspects: Tensor, owners: Tensor) -> Tensor:
        """Weights [steps, aspects] that sum to one over each sequence.

        `states` is [steps, state_width], and `aspects` [sets, aspects, aspect_width]. `lengths`
        and `owners` are [sequences], on the CPU: sequence `i` is weighed for set `owners[i]`.
        """
        sequences = torch.repeat_interleave(lengths)
        scores = self._score(states, aspects, owners[sequences].to(states.device))
        weights = _softmax(scores, sequences.to(states.device), len(lengths))
        # Equations 4 and 5 average the heads' weighted sums. Averaging their weights is the same.
        return weights.mean(2)

    def _score(self, states: Tensor, aspects: Tensor, owners: Tensor) -> Tensor:
        """Equation 1, times p: [steps, aspects, heads]. W h is shared by all the aspects."""
        with autocast(states.device, torch.float32):
            queries = torch.einsum("sav,hwv->sahw", aspects, self.U) + self.b
        projection = self.W.flatten(0, 1).to(working_dtype(states))
        scores = []
        for block, block_owners in zip(states.split(CELLS), owners.split(CELLS), strict=True):
            padded = functional.pad(block, (0, 0, 0, round_up(len(block)) - len(block)))
            keys = functional.linear(padded, projection)[: len(block)].unflatten(1, self.p.shape)
            scores.append(additive_scores(keys, queries, block_owners, self.p))
        return torch.cat(scores)


def weighted_sums(states: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
    """Equation 3: [steps, width] and [steps, aspects] -> [aspects, sequences, width]."""
    steps, aspects = weights.shape
    rows = torch.arange(steps, device=states.device).repeat(aspects)
    bags = lengths.repeat(aspects)
    offsets = (bags.cumsum(0) - bags).to(states.device)
    sums = functional.embedding_bag(
        rows, states, offsets, mode="sum", per_sample_weights=weights.T.flatten().to(states.dtype)
    )
    return sums.unflatten(0, (aspects, -1))


def _softmax(scores: Tensor, sequences: Tensor, count: int) -> Tensor:
    """Equation 2, within each of `count` sequences. `sequences` says which one a step is in."""
    zeros = scores.new_zeros(count, *scores.shape[1:])
    index = sequences[:, None, None].expand_as(scores)
    peaks = zeros.scatter_reduce(0, index, scores.detach(), "amax", include_self=False)
    powers = (scores - peaks.gather(0, index)).exp()
    return powers / zeros.scatter_add(0, index, powers).gather(0, index)


def _uniform(*shape: int) -> nn.Parameter:
    """Starts as `nn.Linear` does."""
    bound = shape[-1] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
