"""MEAN as it is usually written in PyTorch: the baseline of the `train` and `infer` benchmarks.

It runs in fp32 on packed sequences. It encodes words once an article, shares W h among the
aspects, and spends no LSTM step and no tanh on padding.
"""

from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from mean_ray.models.attention import AspectAttention
from mean_ray.models.batch import Batch, Scores
from mean_ray.models.lstm import BiLSTM
from mean_ray.models.mean import Mean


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
        self.lstm = nn.LSTM(encoder.forwards.input_size, encoder.width, bidirectional=True)
        reverse = encoder.backwards.state_dict()
        self.lstm.load_state_dict(
            encoder.forwards.state_dict() | {f"{name}_reverse": reverse[name] for name in reverse}
        )
        self.W, self.U, self.b, self.p = deepcopy(
            (attention.W, attention.U, attention.b, attention.p)
        )

    def forward(self, inputs: Tensor, lengths: Tensor, aspects: Tensor, spans: list[int]) -> Tensor:
        """[sequences, aspects, 2 * width]. `aspects[i]` weighs the next `spans[i]` steps."""
        real = torch.arange(int(lengths.max())) < lengths[:, None]
        packed = pack_padded_sequence(
            _pad(inputs, real, 0.0), lengths, batch_first=True, enforce_sorted=False
        )
        states, _ = pad_packed_sequence(self.lstm(packed)[0], batch_first=True)
        keys = torch.einsum("td,hwd->thw", states[real], self.W)
        queries = torch.einsum("sav,hwv->sahw", aspects, self.U) + self.b
        scores = [
            (torch.tanh(key[:, None] + query) * self.p).sum(3)
            for key, query in zip(keys.split(spans), queries, strict=True)
        ]
        weights = _pad(torch.cat(scores), real, -torch.inf).softmax(1).mean(3)
        return weights.transpose(1, 2) @ states


def _pad(steps: Tensor, real: Tensor, filler: float) -> Tensor:
    padded = steps.new_full(real.shape + steps.shape[1:], filler)
    padded[real] = steps
    return padded
