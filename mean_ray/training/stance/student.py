"""Teaching a student what the fine-tuned encoder makes of each word and each sentence."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.config.schema import Config, StudentConfig
from mean_ray.entities.documents import Document
from mean_ray.models.arrays import Array, Arrays, Operations
from mean_ray.models.student import SENTENCE_WIDTH, Words, student_network, untrained_student
from mean_ray.models.trainable import TORCH, Trainable
from mean_ray.systems.stance.encoding import BIAS, LOGITS, OWN_VOICE, TONE
from mean_ray.systems.stance.probes import SUMMARY_FACTS, WING_FACTS
from mean_ray.systems.stance.student import Spelling, StudentEncoder
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import VERDICT_FEATURES
from mean_ray.text.ngrams import LEAST_OCCURRENCES, Keys
from mean_ray.text.tokens import key_of
from mean_ray.text.vectors import WordVectors
from mean_ray.training.data_loader import DataLoader
from mean_ray.training.loop import CorpusTask, Metrics

MOST_WORDS = 40_000
SAMPLE_ARTICLES = 300
DROPOUT = 0.15
# A word's own vector is seldom met, so it takes longer steps than the weights that all share.
OWN_PACE = 5.0
# Each loss is a mean over its words, sentences or articles. A verdict rests on means, where most
# of a word's error cancels and any shared error stays.
WEIGHTS = {"words": 0.5, "tone": 4.0, "sentence_logits": 0.3, "sentences": 2.0, "articles": 3.0}


class Vocabulary(NamedTuple):
    keys: Keys
    # [keys + 1, width]: pretrained, and zero for a word that they lack.
    vectors: Array

    @classmethod
    def of(cls, documents: Iterable[Document], vectors: WordVectors) -> Self:
        """The words in the most articles. Names have gone, so none of them is learnt."""
        counts, spellings = Counter[int](), set[str]()
        for document in documents:
            counts.update(set(Spelling.of(document).keys.tolist()))
            spellings.update(document.tokens.pieces)
        least = min(LEAST_OCCURRENCES, max(counts.values()))
        keys = sorted(key for key, count in counts.most_common(MOST_WORDS) if count >= least)
        words = {key_of(word): word for word in sorted(map(str.strip, spellings))}
        return cls(np.array(keys), vectors.embed([*(words.get(key, "") for key in keys), ""]))


class Lesson(NamedTuple):
    """An article, with the teacher's answers."""

    words: Words
    vectors: Array  # [words, LOGITS + encoder.width]
    is_reference: Array  # [words]
    probed: Array  # [sentences, probes]


class Batch(NamedTuple):
    # As in `Words`, but the rows are those of `distinct`.
    rows: Array
    marks: Array
    lengths: Array
    distinct: Array
    pretrained: Array


@dataclass(frozen=True)
class StudentTask(CorpusTask):
    arguments: StudentConfig
    config: Config
    vocabulary: Vocabulary
    teacher: Stance
    # [sentence width + 1, probes]: what the teacher's probes read, each with a deviation of 1.
    directions: Array

    @classmethod
    def of(
        cls, loaders: Sequence[DataLoader], config: Config, teacher: Stance, vectors: WordVectors
    ) -> Self:
        heads, (training, validation) = teacher.heads, loaders
        columns = [
            heads.probes.summary[: -SUMMARY_FACTS - 1],
            heads.probes.wing[: -WING_FACTS - 1],
            *([] if heads.readout is None else [heads.readout[VERDICT_FEATURES:-1]]),
        ]
        sample = [
            teacher.reading(one).encoding.sentences for one in training.thinned(SAMPLE_ARTICLES)
        ]
        slopes = np.column_stack(columns)
        probed = np.concatenate(sample) @ slopes
        directions = np.vstack([slopes, -probed.mean(0)]) / probed.std(0).clip(min=1e-6)
        rest = config, Vocabulary.of(training, vectors), teacher, directions
        return cls(training, validation, config.student, config.seed, *rest)

    @property
    def width(self) -> int:
        return self.arguments.width

    def build(self) -> nn.ModuleDict:
        (words, static), width = self.vocabulary.vectors.shape, self.width
        size = max(float(np.linalg.norm(self.vocabulary.vectors, axis=1).mean()), 1e-6)
        start = untrained_student(width, LOGITS + self.config.encoder.width, self.seed) | {
            "mapping": np.random.default_rng(self.seed).normal(0, 0.3 / size, (static, width)),
            "own": np.zeros((words, width)),
            "probes": np.zeros((SENTENCE_WIDTH, self.directions.shape[1])),
        }
        return nn.ModuleDict({"student": Trainable(_learning, start, DROPOUT)})

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        errors = _errors(members["student"], [*map(self.lesson, documents)], self.vocabulary)
        weighted = [weight * errors[name] for name, weight in WEIGHTS.items()]
        return {"student": len(documents) * torch.stack(weighted).sum()}

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        loss = self.losses(dict(members.items()), documents)["student"] if documents else 0
        return torch.tensor([len(documents), loss], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        return {"student_loss": float(tally[1] / tally[0])}

    def lesson(self, document: Document) -> Lesson:
        spelling, reading = Spelling.of(document), self.teacher.reading(document)
        firsts = np.flatnonzero(np.diff(spelling.owners, prepend=-1))
        is_reference, encoding = reading.references.owners[firsts] >= 0, reading.encoding
        probed = encoding.sentences @ self.directions[:-1] + self.directions[-1]
        words = spelling.words(self.vocabulary.keys)
        return Lesson(words, encoding.words[firsts], is_reference, probed)

    def encoder(self, learnt: Arrays) -> StudentEncoder:
        """With the pretrained vectors worked into its table, so that it needs them no more."""
        table = _table(learnt, self.vocabulary.vectors, slice(None))
        kept = {n: own for n, own in learnt.items() if n not in ("mapping", "own", "probes")}
        return StudentEncoder(kept | {"table": table, "keys": self.vocabulary.keys})


def _table(weights: Mapping[str, Any], pretrained: Any, rows: Any) -> Any:
    return pretrained @ weights["mapping"] + OWN_PACE * weights["own"][rows]


def _learning(weights: dict[str, Tensor], batch: Any, on: Operations) -> tuple[Tensor, Tensor]:
    table = _table(weights, batch.pretrained, batch.distinct)
    words, sentences = student_network(weights | {"table": table}, batch, on)
    return words.float(), (sentences @ weights["probes"]).float()


def _errors(
    student: nn.Module, lessons: Sequence[Lesson], vocabulary: Vocabulary
) -> dict[str, Tensor]:
    given, *answers = zip(*lessons, strict=True)
    rows, marks, lengths = map(np.concatenate, zip(*given, strict=True))
    distinct, rows = np.unique(rows, return_inverse=True)
    words, probed = student(Batch(rows, marks, lengths, distinct, vocabulary.vectors[distinct]))
    vectors, is_reference, targets = (
        torch.from_numpy(np.concatenate(own)).to(words.device) for own in answers
    )

    def means(values: Tensor, sizes: Array | list[int]) -> Tensor:
        return TORCH.means(values, torch.tensor(sizes, dtype=torch.long, device=values.device))

    ours, theirs = words[is_reference], vectors[is_reference]
    tone = functional.cross_entropy(ours[:, TONE], theirs[:, TONE].softmax(1), reduction="sum")
    tone = tone + 0.3 * functional.binary_cross_entropy_with_logits(
        ours[:, OWN_VOICE], theirs[:, OWN_VOICE].sigmoid(), reduction="sum"
    )
    errors, misses = words - vectors, probed - targets
    return {
        "words": errors.square().mean(),
        "tone": tone / max(len(ours), 1),
        "sentence_logits": means(errors[:, BIAS:LOGITS], lengths).square().sum(1).mean(),
        "sentences": misses.square().mean(),
        "articles": means(misses, [len(one.probed) for one in lessons]).square().mean(),
    }
