"""The paper's baselines (section 4.2): two HLSTMs with entities, Jiang et al.'s CNN, and BERT.

The plain HLSTM needs no class. Given no aspects, MEAN steers by one learned vector, which is
ordinary self-attention.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.attention import weighted_sums
from mean_ray.models.batch import Batch, Reading
from mean_ray.models.mean import Mean, Shape
from mean_ray.models.network import Network, even_weights


class HlstmEmbed(Mean):
    """Every word comes with the entity's vector, so the words are read again for each entity."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape._replace(word_width=shape.word_width + shape.aspect_width))

    def encode(self, batch: Batch) -> Reading:
        articles = torch.repeat_interleave(batch.article_lengths)
        owners = articles.repeat_interleave(batch.sentence_lengths).to(batch.words.device)
        readings = []
        for entities in batch.aspects.unbind(1):
            words = torch.cat([batch.words, entities[owners]], 1)
            readings.append(super().encode(_unsteered(batch)._replace(words=words, repeats=None)))
        return Reading(*(torch.cat(parts, 1) for parts in zip(*readings, strict=True)))


class HlstmOutput(Mean):
    """The entity's vector joins the article's just before the classifier."""

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        view_width = 2 * shape.width + shape.aspect_width
        self.add_classifier(view_width, shape.labels, shape.dropout, shape.weighs_aspects)

    def encode(self, batch: Batch) -> Reading:
        count = batch.aspects.shape[1]
        views, *rest = (
            part.repeat_interleave(count, 1) for part in super().encode(_unsteered(batch))
        )
        return Reading(torch.cat([views, batch.aspects], 2), *rest)


def _unsteered(batch: Batch) -> Batch:
    none = torch.zeros_like(batch.aspect_counts)
    return batch._replace(aspects=batch.aspects[:, :1], aspect_counts=none)


KERNELS = (2, 3, 4, 5, 6)


class Cnn(Network):
    """`width` filters of each kernel size, each pooled by its maximum over the article.

    Layer norm stands in for their batch norm, which would tie an update to the number of workers.
    """

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Linear(size * shape.word_width, shape.width) for size in KERNELS
        )
        self.norm = nn.LayerNorm(len(KERNELS) * shape.width)
        self.add_classifier(len(KERNELS) * shape.width, shape.labels, shape.dropout)

    def encode(self, batch: Batch) -> Reading:
        word_weights = even_weights(batch.sentence_lengths, batch.words.device)
        sentences = weighted_sums(batch.words, word_weights, batch.sentence_lengths)[0]
        parts = map(self._encode_article, sentences.split(batch.article_lengths.tolist()))
        views, weights, logits = (torch.cat(part)[:, None] for part in zip(*parts, strict=True))
        return Reading(views, word_weights, weights, logits)

    def _encode_article(self, sentences: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """A sentence is credited with the filters that peak in a window that it opens."""
        count, width = sentences.shape
        padded = functional.pad(sentences, (0, 0, 0, max(KERNELS) - 1))
        windows = padded.flatten().unfold(0, max(KERNELS) * width, width)
        responses = [
            convolution(windows[:, : size * width])
            for size, convolution in zip(KERNELS, self.convolutions, strict=True)
        ]
        peaks, places = torch.cat(responses, 1).float().relu().max(0)
        view = self.norm(peaks)
        weights = places.bincount(minlength=count) / len(places)
        effects = (view * self.classifier.weight).T
        logits = effects.new_zeros(count, effects.shape[1]).index_add(0, places, effects)
        return view[None], weights, logits / weights.clamp(min=1e-9)[:, None]


class Bert(Network):
    """Classifies the mean of the subwords' states, so that each sentence has its share in it."""

    def __init__(self, transformer: nn.Module, width: int, shape: Shape) -> None:
        super().__init__()
        self.transformer = transformer
        self.add_classifier(width, shape.labels, shape.dropout)

    def encode(self, batch: Batch) -> Reading:
        assert batch.subwords is not None
        ids, mask, sentences = batch.subwords
        states = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        is_text = sentences >= 0
        shares = is_text / is_text.sum(1, keepdim=True).clamp(min=1)
        weighted = states * shares[..., None]

        owners, count = sentences[is_text], len(batch.sentence_lengths)
        weights = shares.new_zeros(count).index_add(0, owners, shares[is_text])[:, None]
        effects = (weighted[is_text] @ self.classifier.weight.T).float()
        logits = effects.new_zeros(count, effects.shape[1]).index_add(0, owners, effects)
        return Reading(
            weighted.sum(1, keepdim=True),
            even_weights(batch.sentence_lengths, ids.device),
            weights,
            (logits / weights.clamp(min=1e-9))[:, None],
        )
