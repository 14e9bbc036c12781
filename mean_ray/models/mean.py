"""The Multi-head Entity-aware Attention Network of Li and Goldwasser (2021), section 3.2."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.attention import AspectAttention, weighted_sums
from mean_ray.models.batch import Batch, Reading, Scores
from mean_ray.models.lstm import BiLSTM
from mean_ray.models.precision import autocast

# Beyond this many sentence vectors, aspects take turns, so that their number costs no memory.
SENTENCES_AT_ONCE = 1 << 16


class Mean(nn.Module):
    """Reads an article once for each of its aspects. The vector that results is a view."""

    def __init__(
        self,
        word_width: int,
        aspect_width: int,
        labels: int,
        width: int,
        word_heads: int,
        sentence_heads: int,
        dropout: float = 0.0,
        weighs_aspects: bool = False,
    ) -> None:
        super().__init__()
        self.no_aspect = nn.Parameter(torch.zeros(aspect_width))
        self.word_encoder = BiLSTM(word_width, width)
        self.word_attention = AspectAttention(2 * width, aspect_width, width, word_heads)
        self.sentence_encoder = BiLSTM(2 * width, width)
        self.sentence_attention = AspectAttention(2 * width, aspect_width, width, sentence_heads)
        self.classifier = nn.Linear(2 * width, labels)
        # The paper averages the views, and leaves learned weights for future work.
        self.aspect_gate = nn.Linear(2 * width, 1, bias=False) if weighs_aspects else None
        self.dropout = nn.Dropout(dropout)

    def forward(self, batch: Batch) -> Scores:
        return self.score(batch, self.read(batch))

    def score(self, batch: Batch, reading: Reading) -> Scores:
        views = self.dropout(reading.views)
        counts = batch.aspect_counts.clamp(min=1).to(views.device)[:, None]
        present = torch.arange(views.shape[1], device=views.device) < counts
        with autocast(views.device, torch.float32):
            shares = present / counts
            if self.aspect_gate is not None:
                shares = (
                    self.aspect_gate(views)[..., 0].masked_fill(~present, -torch.inf).softmax(1)
                )
            document = (views * shares[..., None]).sum(1)  # equation 8
            # Equation 6, short of its softmax.
            return Scores(self.classifier(document), self.classifier(views), present, shares)

    def read(self, batch: Batch) -> Reading:
        """Equations 1 to 5. Words are encoded once, as only attention depends on the aspect."""
        bare = (batch.aspect_counts == 0).to(batch.aspects.device)
        aspects = torch.where(bare[:, None, None], self.no_aspect, batch.aspects)
        lengths, article_lengths = batch.sentence_lengths.long(), batch.article_lengths.long()

        states = self.word_encoder(self.dropout(batch.words), lengths)
        owners = torch.repeat_interleave(article_lengths)
        word_weights = self.word_attention(states, lengths, aspects, owners)

        together = max(SENTENCES_AT_ONCE // len(lengths), 1)
        groups = zip(word_weights.split(together, 1), aspects.split(together, 1), strict=True)
        parts = [
            self._read_sentences(weighted_sums(states, weights, lengths), article_lengths, group)
            for weights, group in groups
        ]
        views, weights, logits = (torch.cat(part, 1) for part in zip(*parts, strict=True))
        return Reading(views.to(aspects.dtype), word_weights, weights, logits)

    def _read_sentences(
        self, sentences: Tensor, article_lengths: Tensor, aspects: Tensor
    ) -> tuple[Tensor, Tensor, Tensor]:
        """[aspects, sentences, 2 * width] -> views, weights and logits, as in `Reading`."""
        count = len(sentences)
        # Sentence vectors differ by aspect, so every view is a sequence of its own.
        lengths = article_lengths.repeat(count)
        own_aspect = aspects.transpose(0, 1).flatten(0, 1)[:, None]
        states = self.sentence_encoder(sentences.flatten(0, 1), lengths)
        weights = self.sentence_attention(states, lengths, own_aspect, torch.arange(len(lengths)))
        views = weighted_sums(states, weights, lengths)
        logits = functional.linear(states, self.classifier.weight).unflatten(0, (count, -1))
        views = views.view(count, len(aspects), -1)
        return views.transpose(0, 1), weights.view(count, -1).T, logits.transpose(0, 1)


def aspect_loss(scores: Scores, labels: Tensor, class_weights: Tensor) -> Tensor:
    """Equation 7: every view must predict its article's label. Summed, not averaged."""
    targets = labels[:, None].expand_as(scores.present)
    losses = functional.cross_entropy(
        scores.aspects.transpose(1, 2), targets, class_weights, reduction="none"
    )
    return (losses * scores.present).sum()
