"""Learning an encoder's vectors word by word, which tells a student far more than soft labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from mean_ray.config.schema import StudentEncoderConfig
from mean_ray.entities.documents import Document
from mean_ray.models.batch import Weights
from mean_ray.models.student_encoder import StudentEncoder, sequence_means
from mean_ray.systems.networks.contextual import (
    STUDENT_ENCODER,
    Projection,
    StudentEncode,
    encode_together,
    principal_directions,
    sentence_lengths,
)
from mean_ray.systems.networks.embeddings import Embedder
from mean_ray.systems.networks.linear import Pooled, mean_vector
from mean_ray.training.data_loader import DataLoader
from mean_ray.training.loop import CorpusTask, Metrics

if TYPE_CHECKING:
    from mean_ray.systems.networks.system import Networks
    from mean_ray.training.distillation.teachers import Teacher

SAMPLE_ARTICLES = 1500
SAMPLE_WORDS = 20
DIRECTIONS = 48
# Their variance over words, where that of the teacher's logits is 1.
VARIANCE_OF_DIRECTIONS = 3.0
# A verdict rests on means, where most of a word's error cancels and any shared error stays.
SENTENCE_WEIGHT, ARTICLE_WEIGHT = 1.0, 3.0
# Scales the loss of an article of usual length to that of one token.
USUAL_TOKENS = 1000


@dataclass(frozen=True)
class EncoderDistillation(CorpusTask):
    arguments: StudentEncoderConfig
    words: Embedder
    # The teacher's vectors, narrowed and scaled so that every error counts alike.
    targets: Callable[[Document], Tensor]
    projection: Projection

    @property
    def width(self) -> int:
        return self.arguments.width

    def build(self) -> nn.ModuleDict:
        outputs = self.projection.width
        return nn.ModuleDict(
            {STUDENT_ENCODER: StudentEncoder(self.words.width, self.width, outputs)}
        )

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        return {
            STUDENT_ENCODER: self._squared_error(members[STUDENT_ENCODER], documents) / USUAL_TOKENS
        }

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """Tokens, and their error."""
        error = self._squared_error(members[STUDENT_ENCODER], documents) if documents else 0
        return torch.tensor([sum(len(one.tokens) for one in documents), error], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        return {f"{STUDENT_ENCODER}_loss": float(tally[1] / tally[0])}

    def _squared_error(self, network: nn.Module, documents: list[Document]) -> Tensor:
        texts = [one.tokens for one in documents]
        guesses = encode_together(network, self.words, texts).float()
        with torch.autocast("cpu", enabled=False):
            targets = torch.cat([self.projection(self.targets(one)) for one in documents])
        errors = guesses - targets.to(guesses.device)
        total = errors.square().sum()
        for weight, lengths in (
            (SENTENCE_WEIGHT, sentence_lengths(texts)),
            (ARTICLE_WEIGHT, torch.tensor(list(map(len, texts)))),
        ):
            squares = sequence_means(errors, lengths).square().sum(1)
            total = total + weight * (squares * lengths.to(squares.device)).sum()
        return total


def encoder_task(
    loaders: tuple[DataLoader, DataLoader], student: "Networks", teacher: "Teacher"
) -> EncoderDistillation:
    config, encode = student.config, teacher.word_vectors
    vectors = (encode(*share.examples) for share in loaders[0].shares(1, [config.seed]))
    projection, words = _worth_learning(vectors, teacher.pooled), student.pretrained.words
    return EncoderDistillation(*loaders, config.understudy, config.seed, words, encode, projection)


def with_student_encoder(student: "Networks", weights: Weights, training: DataLoader) -> "Networks":
    encode, config = StudentEncode.of(weights, student.pretrained.words), student.config
    projection = Projection.fit(training.shuffled_texts(config.seed), encode, config.encoder.width)
    return replace(student, student_encoder=weights, projection=projection)


def _worth_learning(articles: Iterator[Tensor], pooled: Pooled | None) -> Projection:
    """The directions in which articles differ most, and those that the teacher's logits take."""
    means, samples = [], []
    for vectors in islice(articles, SAMPLE_ARTICLES):
        means.append(mean_vector(vectors))
        samples.append(vectors[torch.linspace(0, len(vectors) - 1, SAMPLE_WORDS).long()].float())
    words, rows = torch.cat(samples), torch.stack(means)

    def with_variance(matrix: Tensor, variance: float) -> Tensor:
        total = (words @ matrix).var(dim=0, correction=0).sum().clamp(min=1e-6)
        return matrix * (variance / total).sqrt()

    columns = [with_variance(principal_directions(rows, rows, DIRECTIONS), VARIANCE_OF_DIRECTIONS)]
    if pooled:
        contrasts = pooled.weights[:, 1:] - pooled.weights[:, :1]
        columns.append(with_variance(contrasts * pooled.scale[:, None], 1))
    return Projection(rows.mean(dim=0), torch.cat(columns, 1))
