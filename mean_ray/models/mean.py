"""The Multi-head Entity-aware Attention Network of Li and Goldwasser (2021), section 3.2."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.attention import AspectAttention, weighted_sums
from mean_ray.models.batch import Batch, Reading
from mean_ray.models.lstm import BiLSTM
from mean_ray.models.network import Network

# Beyond this many sentence vectors, aspects take turns, so that their number costs no memory.
SENTENCES_AT_ONCE = 1 << 16


class Shape(NamedTuple):
    word_width: int
    aspect_width: int
    labels: int
    width: int
    word_heads: int
    sentence_heads: int
    dropout: float = 0.0
    weighs_aspects: bool = False


class Mean(Network):
    """Reads an article once for each of its aspects. The vector that results is a view."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, aspect_width = shape.width, shape.aspect_width
        attention = partial(AspectAttention, 2 * width, aspect_width, width)
        self.no_aspect = nn.Parameter(torch.zeros(aspect_width))
        self.word_encoder = BiLSTM(shape.word_width, width)
        self.word_attention = attention(shape.word_heads)
        self.sentence_encoder = BiLSTM(2 * width, width)
        self.sentence_attention = attention(shape.sentence_heads)
        self.add_classifier(2 * width, shape.labels, shape.dropout, shape.weighs_aspects)

    def encode(self, batch: Batch) -> Reading:
        """Equations 1 to 5. Words are encoded once, as only attention depends on the aspect."""
        bare = (batch.aspect_counts == 0).to(batch.aspects.device)
        aspects = torch.where(bare[:, None, None], self.no_aspect, batch.aspects)
        lengths, article_lengths = batch.sentence_lengths.long(), batch.article_lengths.long()

        repeats = None if self.training and self.dropout.p else batch.repeats
        states = self.word_encoder(self.dropout(batch.words), lengths, repeats)
        owners = torch.repeat_interleave(article_lengths)
        word_weights = self.word_attention(states, lengths, aspects, owners)

        together = max(SENTENCES_AT_ONCE // len(lengths), 1)
        groups = zip(word_weights.split(together, 1), aspects.split(together, 1), strict=True)
        parts = [
            self._encode_sentences(weighted_sums(states, weights, lengths), article_lengths, group)
            for weights, group in groups
        ]
        views, weights, logits = (torch.cat(part, 1) for part in zip(*parts, strict=True))
        return Reading(views.to(aspects.dtype), word_weights, weights, logits)

    def _encode_sentences(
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
        of_states = self.classifier.weight[:, : states.shape[1]]
        logits = functional.linear(states, of_states).unflatten(0, (count, -1))
        views = views.view(count, len(aspects), -1)
        return views.transpose(0, 1), weights.view(count, -1).T, logits.transpose(0, 1)
