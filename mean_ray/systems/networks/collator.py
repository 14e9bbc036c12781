"""From documents to what each member of the ensemble takes."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import ModelConfig
from mean_ray.entities.aspects import Aspect, top_entities, top_relations
from mean_ray.entities.documents import Document
from mean_ray.models.batch import Batch, Repeats, Scores
from mean_ray.models.mean import Shape
from mean_ray.models.members import ASPECT_KINDS, FROM_SCRATCH
from mean_ray.systems.networks.bert import BertMember
from mean_ray.systems.networks.contextual import Contextual
from mean_ray.systems.networks.embeddings import AspectVectors, Embedder
from mean_ray.systems.networks.encoder import Encoder
from mean_ray.text.tokens import Tokens


class MemberInput(NamedTuple):
    batch: Batch
    aspects: list[list[Aspect]]


@dataclass(frozen=True)
class Collator:
    """The frozen half of a model: word vectors and aspect vectors."""

    config: ModelConfig
    words: Embedder
    aspects: AspectVectors
    # With an encoder, the static vectors only place names that pretraining never met.
    contextual: Contextual | None
    bert: BertMember

    def build_members(self, labels: int) -> nn.ModuleDict:
        """Untrained networks that fit these batches."""
        config = self.config
        word_width = (self.contextual.projection if self.contextual else self.words).width
        sizes = (word_width, self.aspects.space.width, labels, config.width)
        heads = (config.word_heads, config.sentence_heads)
        shape = Shape(*sizes, *heads, config.dropout, config.aspect_weights == "learned")
        builders = FROM_SCRATCH | {"bert": self.bert.build}
        return nn.ModuleDict({name: builders[name](shape) for name in config.members})

    def word_vectors(self, tokens: Tokens) -> Tensor:
        return self.contextual.encode(tokens) if self.contextual else self.words(tokens.words)

    def word_vectors_of_each(self, texts: Sequence[Tokens]) -> list[Tensor]:
        if self.contextual and isinstance(self.contextual.encode, Encoder):
            return self.contextual.encode.each(texts)
        return [*map(self.word_vectors, texts)]

    def __call__(
        self,
        documents: Sequence[Document],
        members: Iterable[str],
        device: torch.device,
        word_vectors: Sequence[Tensor] = (),
    ) -> dict[str, MemberInput]:
        """A caller that has the documents' `word_vectors` already can pass them."""
        tokens = [document.tokens for document in documents]
        vectors = word_vectors or map(self.word_vectors, tokens)
        narrowed = map(self.contextual.projection, vectors) if self.contextual else vectors
        words = torch.cat(list(narrowed)).to(device)
        sentence_lengths = torch.from_numpy(np.concatenate([t.sentence_lengths for t in tokens]))
        article_lengths = torch.tensor([len(t.sentence_lengths) for t in tokens])
        inputs, repeats = {}, self._repeats(tokens)
        for member in members:
            aspects = [self._top_aspects(document, member) for document in documents]
            counts = torch.tensor([len(found) for found in aspects])
            steering = self._aspect_vectors(documents, aspects).to(device)
            batch = Batch(
                words, sentence_lengths.long(), article_lengths, steering, counts, repeats
            )
            if member == "bert":
                batch = batch._replace(subwords=self.bert.subwords(tokens, device))
            inputs[member] = MemberInput(batch, aspects)
        return inputs

    def scores(
        self,
        members: Mapping[str, nn.Module],
        documents: Sequence[Document],
        word_vectors: Sequence[Tensor] = (),
    ) -> tuple[dict[str, Scores], torch.device]:
        """Each member's answer, and the device that they are on."""
        device = next(next(iter(members.values())).parameters()).device
        inputs = self(documents, members, device, word_vectors)
        return {name: member(inputs[name].batch) for name, member in members.items()}, device

    def _repeats(self, texts: list[Tokens]) -> Repeats | None:
        if self.contextual:
            return None
        return Repeats.of(np.concatenate([self.words.vectors.rows(text.words) for text in texts]))

    def _top_aspects(self, document: Document, member: str) -> list[Aspect]:
        if member not in ASPECT_KINDS:
            return []
        if ASPECT_KINDS[member] == "entity":
            return top_entities(document.mentions, self.config.aspects)
        lengths = document.tokens.sentence_lengths
        return top_relations(document.mentions, lengths, self.config.aspects)

    def _aspect_vectors(self, documents: Sequence[Document], aspects: list[list[Aspect]]) -> Tensor:
        counts = torch.tensor(list(map(len, aspects)))
        present = torch.arange(max(1, int(counts.max()))) < counts[:, None]
        vectors = torch.zeros(*present.shape, self.aspects.space.width)
        if self.config.aspect_vectors == "none":
            return vectors
        is_shuffled = self.config.aspect_vectors == "shuffled"
        names = [
            self._strangers(aspect, document) if is_shuffled else aspect.entities
            for document, found in zip(documents, aspects, strict=True)
            for aspect in found
        ]
        with torch.autocast("cpu", enabled=False):
            vectors[present] = self.aspects.vectors(names, self.words)
        # Otherwise its source, and how often pretraining met it, would decide how much it steers.
        return self.config.aspect_length * nn.functional.normalize(vectors, dim=-1)

    def _strangers(self, aspect: Aspect, document: Document) -> tuple[str, ...]:
        """Other entities in the aspect's place, and others again in the next article."""
        known = self.aspects.entities or aspect.entities
        draws = (zlib.crc32(ascii(name).encode(), len(document.tokens)) for name in aspect.entities)
        return tuple(known[draw % len(known)] for draw in draws)
