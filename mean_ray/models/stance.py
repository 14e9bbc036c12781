"""MEAN's two attentions, for a target that is the aspect's own: how the article treats it.

The encoder has put each word in its context, so there is no LSTM. Only the sentences that refer
to an aspect are read, which is why its stance can be shown sentence by sentence.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from mean_ray.models.attention import AspectAttention, weighted_sums


class Passages(NamedTuple):
    """The sentences that refer to each aspect, end to end."""

    words: Tensor  # [words, word_width]
    lengths: Tensor  # [passages]
    mentions: Tensor  # [passages, mention_width]: the aspect as it appears there
    tones: Tensor  # [passages], from -1 to 1
    counts: Tensor  # [aspects]: how many of the passages are each one's

    def to(self, device: torch.device) -> "Passages":
        """Lengths and counts stay on the CPU."""
        return Passages(
            *(own.to(device, torch.float) if own.is_floating_point() else own for own in self)
        )


class Stances(NamedTuple):
    stances: Tensor  # [aspects], from -1 to 1
    effects: Tensor  # [passages]: its attention times its value, whose sum the stance grows with
    word_weights: Tensor  # [words], summing to 1 for each passage


class StanceNetwork(nn.Module):
    def __init__(self, word_width: int, mention_width: int, width: int, dropout: float) -> None:
        super().__init__()
        self.dropout = nn.Dropout(dropout)
        self.aspect = nn.Linear(mention_width, width)
        self.word_attention = AspectAttention(word_width, width, width, 1)
        self.passage = nn.Linear(word_width + width, width)
        self.sentence_attention = AspectAttention(width, width, width, 1)
        # How much the encoder's tone counts in this passage, and what to add to it.
        self.stance = nn.Linear(width, 2)
        nn.init.zeros_(self.stance.weight)
        # One remark says less than ten alike.
        self.doubt = nn.Parameter(torch.zeros(()))

    def forward(self, passages: Passages) -> Stances:
        words, lengths, mentions, tones, counts = passages
        aspects = self.aspect(self.dropout(mentions)).tanh()
        words, each = self.dropout(words), torch.arange(len(lengths))
        word_weights = self.word_attention(words, lengths, aspects[:, None], each)
        read = weighted_sums(words, word_weights, lengths)[0]
        states = self.passage(torch.cat([read, aspects], 1)).tanh()

        sizes = counts.to(states.device, torch.float)
        evenly = (1 / sizes).repeat_interleave(counts.to(states.device))[:, None]
        overall = weighted_sums(aspects, evenly, counts)[0][:, None]
        weights = self.sentence_attention(states, counts, overall, torch.arange(len(counts)))
        trust, shift = self.stance(states).float().unbind(1)
        values = 2 * trust.sigmoid() * tones + shift
        means = weighted_sums(values[:, None], weights, counts)[0, :, 0]
        stances = (means * sizes / (sizes + self.doubt.exp())).tanh()
        return Stances(stances, weights[:, 0] * values, word_weights[:, 0])
