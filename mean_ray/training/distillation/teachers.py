"""What distillation asks of a teacher, for each system that can be one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

from torch import Tensor

from mean_ray.answers import Prediction
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.entities.documents import Document
from mean_ray.storage import Location
from mean_ray.systems.networks.embeddings import Pretrained
from mean_ray.systems.networks.linear import Lexical, Pooled
from mean_ray.systems.networks.system import Networks
from mean_ray.systems.stance.encoder import Encoding
from mean_ray.systems.stance.system import Stance
from mean_ray.training.distillation.soft_labels import Passage
from mean_ray.training.job import Job
from mean_ray.training.networks.encoding import encode_tables
from mean_ray.training.stance.encoding import encoded


class Teacher(Protocol):
    """It can be pickled."""

    @property
    def pretrained(self) -> Pretrained | None:
        """The names and vectors that a student can keep."""

    @property
    def lexical(self) -> Lexical | None:
        """What a lexical member adds to its logits. That is fast already."""

    @property
    def pooled(self) -> Pooled | None: ...

    def having_read(self, corpus: PreparedCorpus, job: Job) -> Self:
        """With its encoder's work on the corpus at hand."""

    def word_vectors(self, document: Document) -> Tensor: ...

    def predict(self, document: Document, passages: Sequence[Passage]) -> list[Prediction]:
        """The encoder reads the article once, and the passages take their part of that."""


@dataclass(frozen=True)
class NetworksTeacher:
    system: Networks

    @property
    def pretrained(self) -> Pretrained:
        return self.system.pretrained

    @property
    def lexical(self) -> Lexical | None:
        if not isinstance(member := self._member("lexical"), Lexical):
            return None
        return replace(member, weights=member.weights * self.system.config.linear.share)

    @property
    def pooled(self) -> Pooled | None:
        return member if isinstance(member := self._member("pooled"), Pooled) else None

    def having_read(self, corpus: PreparedCorpus, job: Job) -> Self:
        system, tables = self.system, map(Location.read_table, corpus.shards())
        if system.config.encoder.name:
            system = replace(system, encode=encode_tables(tables, system.config, job))
        return type(self)(system.loaded("fp32"))

    def word_vectors(self, document: Document) -> Tensor:
        return self.system.collator.word_vectors(document.tokens)

    def predict(self, document: Document, passages: Sequence[Passage]) -> list[Prediction]:
        vectors, parts = self.word_vectors(document), [one.document for one in passages]
        return self.system.predict(parts, [vectors[one.span] for one in passages])

    def _member(self, name: str) -> Lexical | Pooled | None:
        return self.system.linear.members.get(name) if self.system.linear else None


@dataclass(frozen=True)
class StanceTeacher:
    system: Stance
    pretrained = lexical = pooled = None

    def having_read(self, corpus: PreparedCorpus, job: Job) -> Self:
        system, tables = self.system, map(Location.read_table, corpus.shards())
        return type(self)(
            replace(system, encode=encoded(tables, system.config, system.encoder, job))
        )

    def word_vectors(self, document: Document) -> Tensor:
        return self.system.encoding_of(document).words

    def predict(self, document: Document, passages: Sequence[Passage]) -> list[Prediction]:
        (words, sentences), sides = self.system.encoding_of(document), self.system.sides
        parts = [replace(one.document, sides=sides) for one in passages]
        encodings = [Encoding(words[one.span], sentences[one.sentences]) for one in passages]
        return self.system.predict(parts, encodings)


TEACHERS: dict[type, Callable[..., Teacher]] = {Networks: NetworksTeacher, Stance: StanceTeacher}
