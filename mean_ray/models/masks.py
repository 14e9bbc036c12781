"""The two pretraining tasks: guess a masked entity (section 3.1.2) or pair (section 3.1.3)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from mean_ray.models.aspects import AspectSpace
from mean_ray.models.lstm import BiLSTM


class MaskedSentences(NamedTuple):
    words: Tensor  # [tokens, word_width]
    masked: Tensor  # [tokens], true at each [MASK]
    lengths: Tensor  # [sentences], on the CPU


class MaskReader(nn.Module):
    """Reads a sentence with masks into a query for the aspect that they hide."""

    def __init__(self, word_width: int, width: int, aspect_width: int, attend: bool) -> None:
        super().__init__()
        self.mask = nn.Parameter(torch.zeros(word_width))
        self.encoder = BiLSTM(word_width, width)
        self.attention = (
            nn.Sequential(nn.Linear(2 * width, width), nn.Tanh(), nn.Linear(width, 1, bias=False))
            if attend
            else None
        )
        self.query = nn.Linear(2 * width, aspect_width)

    def forward(self, sentences: MaskedSentences) -> Tensor:
        """[sentences, aspect_width], from self-attention or else from the states at the masks."""
        masked = sentences.masked[:, None]
        states = self.encoder(torch.where(masked, self.mask, sentences.words), sentences.lengths)
        states = states.float()
        # The tanh bounds the scores, so their exponential is safe.
        weights = self.attention(states).float().exp() if self.attention else masked.float()
        owner = torch.repeat_interleave(sentences.lengths).to(states.device)
        count = len(sentences.lengths)
        pooled = states.new_zeros(count, states.shape[1]).index_add(0, owner, weights * states)
        return self.query(pooled / weights.new_zeros(count, 1).index_add(0, owner, weights)).float()


class MaskedAspects(nn.Module):
    """Both tasks share the entity vectors. Candidates are numbered as in the vocabulary."""

    pairs: Tensor

    def __init__(self, space: AspectSpace, pairs: Tensor, word_width: int, width: int) -> None:
        super().__init__()
        self.space = space
        self.register_buffer("pairs", pairs, persistent=False)  # [pairs, 2] entity numbers
        self.readers = nn.ModuleDict(
            {
                "entity": MaskReader(word_width, width, space.width, attend=False),
                "pair": MaskReader(word_width, width, space.width, attend=True),
            }
        )

    def vectors(self, task: str, candidates: Tensor) -> Tensor:
        """[...] candidate numbers to [..., aspect_width]."""
        look_up = nn.functional.embedding
        if task == "entity":
            return look_up(candidates, self.space.entities)
        first, second = look_up(self.pairs[candidates], self.space.entities).unbind(dim=-2)
        return self.space.compose(first, second) + look_up(candidates, self.space.pair_offsets)


def negative_sampling_loss(queries: Tensor, candidates: Tensor, wrong: Tensor) -> Tensor:
    """Summed over sentences. Of `candidates` [sentences, 1 + negatives, width] the first is true.

    `wrong` [sentences, negatives] is false where a negative happens to be the answer.
    """
    scores = (candidates * queries[:, None]).sum(dim=-1)
    return softplus(-scores[:, 0]).sum() + (softplus(scores[:, 1:]) * wrong).sum()
