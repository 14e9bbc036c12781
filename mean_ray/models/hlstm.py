"""The two baselines that take an entity elsewhere than in attention (section 4.2.2).

The plain HLSTM needs no class. Given no aspects, MEAN steers by one learned vector, which is
ordinary self-attention.
"""

import torch

from mean_ray.models.batch import Batch, Reading
from mean_ray.models.mean import Mean, Shape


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
