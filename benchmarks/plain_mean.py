"""MEAN as it is usually written in PyTorch: the baseline of the `train` and `infer` benchmarks.

It runs nn.LSTM in fp32 on padded batches of sequences of like length, which on a CPU is faster
than packing them. It encodes words once an article, shares W h among the aspects, and spends no
tanh on padding.
"""

from collections.abc import Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mean_ray.models.attention import AspectAttention
from mean_ray.models.batch import Batch, Scores
from mean_ray.models.lstm import BiLSTM
from mean_ray.models.mean import Mean

# The fastest of 16, 32 and 64.
SEQUENCES_AT_ONCE = 16


class PlainMean(nn.Module):
    """Starts with a copy of `model`'s weights."""

    def __init__(self, model: Mean) -> None:
        super().__init__()
        self.no_aspect = deepcopy(model.no_aspect)
        self.words = _Level(model.word_encoder, model.word_attention)
        self.sentences = _Level(model.sentence_encoder, model.sentence_attention)
        self.classifier = deepcopy(model.classifier)

    def forward(self, batch: Batch) -> Scores:
        articles, slots, _ = batch.aspects.shape
        bare = batch.aspect_counts == 0
        aspects = torch.where(bare[:, None, None], self.no_aspect, batch.aspects)

        by_article = batch.sentence_lengths.split(batch.article_lengths.tolist())
        tokens = [int(lengths.sum()) for lengths in by_article]
        sentences = self.words(batch.words, batch.sentence_lengths, aspects, tokens)

        lengths = batch.article_lengths.repeat(slots)
        own_aspect = aspects.transpose(0, 1).flatten(0, 1)[:, None]
        by_view = sentences.transpose(0, 1).flatten(0, 1)
        views = self.sentences(by_view, lengths, own_aspect, lengths.tolist())
        views = views.view(slots, articles, -1).transpose(0, 1)

        counts = batch.aspect_counts.clamp(min=1)[:, None]
        present = torch.arange(slots) < counts
        document = (views * present[..., None]).sum(1) / counts
        return Scores(self.classifier(document), self.classifier(views), present, present / counts)


class _Level(nn.Module):
    """An encoder and its attention."""

    def __init__(self, encoder: BiLSTM, attention: AspectAttention) -> None:
        super().__init__()
        self.forwards, self.backwards = deepcopy((encoder.forwards, encoder.backwards))
        self.W, self.U, self.b, self.p = deepcopy(
            (attention.W, attention.U, attention.b, attention.p)
        )

    def forward(self, inputs: Tensor, lengths: Tensor, aspects: Tensor, spans: list[int]) -> Tensor:
        """[sequences, aspects, 2 * width]. `aspects[i]` weighs the next `spans[i]` steps."""
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        states = self._states(inputs.split(lengths.tolist()))
        keys = torch.einsum("td,hwd->thw", states, self.W)
        queries = torch.einsum("sav,hwv->sahw", aspects, self.U) + self.b
        scores = [
            (torch.tanh(key[:, None] + query) * self.p).sum(3)
            for key, query in zip(keys.split(spans), queries, strict=True)
        ]
        weights = _pad(torch.cat(scores), real, -torch.inf).softmax(1).mean(3)
        return weights.transpose(1, 2) @ _pad(states, real, 0.0)

    def _states(self, sequences: Sequence[Tensor]) -> Tensor:
        """Each sequence is reversed on its own, so that its padding always comes last."""
        order, found = sorted(range(len(sequences)), key=lambda n: len(sequences[n])), {}
        for start in range(0, len(order), SEQUENCES_AT_ONCE):
            batch = order[start : start + SEQUENCES_AT_ONCE]
            there = self.forwards(pad_sequence([sequences[n] for n in batch]))[0]
            back = self.backwards(pad_sequence([sequences[n].flip(0) for n in batch]))[0]
            for n, one, other in zip(batch, there.unbind(1), back.unbind(1), strict=True):
                length = len(sequences[n])
                found[n] = torch.cat([one[:length], other[:length].flip(0)], 1)
        return torch.cat([found[n] for n in range(len(sequences))])


def _pad(steps: Tensor, real: Tensor, filler: float) -> Tensor:
    padded = steps.new_full(real.shape + steps.shape[1:], filler)
    padded[real] = steps
    return padded
