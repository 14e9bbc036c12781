"""The Multi-head Entity-aware Attention Network of Li and Goldwasser (2021), section 3.2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.attention import AspectAttention, pool
from mean_ray.models.batch import Batch, Scores
from mean_ray.models.lstm import BiLSTM


class Mean(nn.Module):
    """Reads an article once for each of its aspects. Each reading is a view."""

    def __init__(
        self,
        word_width: int,
        aspect_width: int,
        labels: int,
        width: int,
        word_heads: int,
        sentence_heads: int,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.no_aspect = nn.Parameter(torch.zeros(aspect_width))
        self.word_encoder = BiLSTM(word_width, width)
        self.word_attention = AspectAttention(2 * width, aspect_width, width, word_heads)
        self.sentence_encoder = BiLSTM(2 * width, width)
        self.sentence_attention = AspectAttention(2 * width, aspect_width, width, sentence_heads)
        self.classifier = nn.Linear(2 * width, labels)
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Scores:
        articles, slots, _ = batch.aspects.shape
        counts = batch.aspect_counts.to(batch.aspects.device)
        present = torch.arange(slots, device=counts.device) < counts.clamp(min=1)[:, None]
        aspects = torch.where(counts[:, None, None] == 0, self.no_aspect, batch.aspects)
        spans = batch.sentence_lengths.cumsum(0)[batch.article_lengths.cumsum(0) - 1]
        spans = spans.diff(prepend=spans.new_zeros(1))

        states = self.word_encoder(self.dropout(batch.words), batch.sentence_lengths)
        weights = self.word_attention(states, batch.sentence_lengths, aspects, spans)
        sentences = pool(states, weights, batch.sentence_lengths).flatten(0, 1)

        lengths = batch.article_lengths.repeat(slots)
        states = self.sentence_encoder(sentences, lengths)
        own = aspects.transpose(0, 1).flatten(0, 1)[:, None]
        weights = self.sentence_attention(states, lengths, own, lengths)
        views = pool(states, weights, lengths).view(slots, articles, -1).transpose(0, 1)

        logits = self.classifier(self.dropout(views)).float() * present[..., None]
        return Scores(logits.sum(1) / present.sum(1, keepdim=True), logits, present)


def aspect_loss(scores: Scores, labels: Tensor, class_weights: Tensor) -> Tensor:
    """Equation 7: every view must predict its article's label. Summed, not averaged."""
    targets = labels[:, None].expand_as(scores.present)
    losses = functional.cross_entropy(
        scores.aspects.transpose(1, 2), targets, class_weights, reduction="none"
    )
    return (losses * scores.present).sum()
