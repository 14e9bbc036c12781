"""The CNN of Jiang et al. (2019) over averaged sentence vectors (section 4.2.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.models.attention import weighted_sums
from mean_ray.models.batch import Batch, Reading
from mean_ray.models.mean import Shape
from mean_ray.models.network import Network, even_weights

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
