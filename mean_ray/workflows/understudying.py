"""A student's understudy: which of the teacher's encoder's numbers it learns."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import torch
from torch import Tensor

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.linear.members import Lexical, Pooled, mean_vector
from mean_ray.text.encoded import Encode
from mean_ray.training.checkpoint import Weights
from mean_ray.training.contextual import Contextual, Projection
from mean_ray.training.feed import Feed
from mean_ray.training.understudying import UnderstudyEncoder, Understudying

SAMPLE_ARTICLES = 1500
SAMPLE_WORDS = 20
DIRECTIONS = 48
# Their variance over words, where that of the teacher's logits is 1.
VARIANCE_OF_DIRECTIONS = 3.0


def understudying_task(
    feeds: tuple[Feed, Feed], config: Config, teacher: Bundle, encode: Encode
) -> Understudying:
    pooled = teacher.linear.members.get("pooled") if teacher.linear else None
    vectors = map(encode, feeds[0].shuffled_texts(config.seed))
    targets = Contextual(encode, _worth_learning(vectors, pooled))
    return Understudying(*feeds, config.understudy, config.seed, teacher.pretrained.words, targets)


def with_understudy(student: Bundle, weights: Weights, training: Feed) -> Bundle:
    parts = student.pretrained
    encode = UnderstudyEncoder.of(weights, parts.words)
    texts = training.shuffled_texts(parts.config.seed)
    projection = Projection.fit(texts, encode, parts.config.encoder.width)
    return replace(student, understudy=weights, projection=projection)


def _worth_learning(articles: Iterator[Tensor], pooled: Lexical | Pooled | None) -> Projection:
    """The directions in which articles differ most, and those that the teacher's logits take."""
    means, samples = [], []
    for vectors in islice(articles, SAMPLE_ARTICLES):
        means.append(mean_vector(vectors))
        samples.append(vectors[torch.linspace(0, len(vectors) - 1, SAMPLE_WORDS).long()].float())
    words, rows = torch.cat(samples), torch.stack(means)
    scale = 1 / rows.std(dim=0, correction=0).clamp(min=1e-3)
    _, directions = torch.linalg.eigh((rows * scale).T.cov(correction=0))

    def with_variance(matrix: Tensor, variance: float) -> Tensor:
        total = (words @ matrix).var(dim=0, correction=0).sum().clamp(min=1e-6)
        return matrix * (variance / total).sqrt()

    columns = [with_variance(directions[:, -DIRECTIONS:] * scale[:, None], VARIANCE_OF_DIRECTIONS)]
    if isinstance(pooled, Pooled):
        contrasts = pooled.weights[:, 1:] - pooled.weights[:, :1]
        columns.append(with_variance(contrasts * pooled.scale[:, None], 1))
    return Projection(rows.mean(dim=0), torch.cat(columns, 1))
