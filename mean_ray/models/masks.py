"""The two pretraining tasks: guess a masked entity (section 3.1.2) or pair (section 3.1.3)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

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
    """Both tasks share the entity vectors. Candidates are numbered from the commonest."""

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

    def scores(self, task: str, queries: Tensor, candidates: Tensor) -> Tensor:
        """[sentences, aspect_width] and numbers [sentences or 1, candidates] -> their scores."""
        look_up = nn.functional.embedding
        if task == "entity":
            vectors = look_up(candidates, self.space.entities)
        else:
            first, second = look_up(self.pairs[candidates], self.space.entities).unbind(dim=-2)
            vectors = self.space.compose(first, second)
            vectors = vectors + look_up(candidates, self.space.pair_offsets)
        # Zipf's law stands in for frequency, which leaves the vectors free to learn context.
        return torch.einsum("sw,scw->sc", queries, vectors).float() - candidates.log1p()


def negative_sampling_loss(scores: Tensor, candidates: Tensor) -> Tensor:
    """Summed over sentences. Both are [sentences, 1 + negatives], with the answer first."""
    is_answer_again = candidates == candidates[:, :1]
    is_answer_again[:, 0] = False
    return -scores.masked_fill(is_answer_again, -torch.inf).log_softmax(dim=1)[:, 0].sum()
