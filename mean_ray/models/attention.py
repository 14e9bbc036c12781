"""Multi-head attention that an aspect steers: equations 1 to 5."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class AspectAttention(nn.Module):
    """Weighs the steps of each sequence, once for every aspect of the article that holds it."""

    def __init__(self, state_width: int, aspect_width: int, width: int, heads: int) -> None:
        super().__init__()
        self.W = _uniform(heads, width, state_width)
        self.U = _uniform(heads, width, aspect_width)
        self.b = nn.Parameter(torch.zeros(heads, width))
        self.p = _uniform(heads, width)

    def forward(self, states: Tensor, lengths: Tensor, aspects: Tensor, spans: Tensor) -> Tensor:
        keys = functional.linear(states, self.W.flatten(0, 1))
        queries = functional.linear(aspects, self.U.flatten(0, 1), self.b.flatten())
        hidden = [
            (k[:, None] + q).tanh()
            for k, q in zip(keys.split(spans.tolist()), queries, strict=True)
        ]
        scores = (torch.cat(hidden).unflatten(2, self.p.shape) * self.p).sum(3)
        return torch.cat([part.softmax(0) for part in scores.split(lengths.tolist())]).mean(2)


def pool(states: Tensor, weights: Tensor, lengths: Tensor) -> Tensor:
    sizes = lengths.tolist()
    return torch.stack(
        [w.T @ s for w, s in zip(weights.split(sizes), states.split(sizes), strict=True)], 1
    )


def _uniform(*shape: int) -> nn.Parameter:
    bound = shape[-1] ** -0.5
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
