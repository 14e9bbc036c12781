"""From documents to what each member of the ensemble takes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import ModelConfig
from mean_ray.entities.aspects import Aspect, top_entities, top_relations
from mean_ray.entities.documents import Document
from mean_ray.models.batch import Batch
from mean_ray.models.mean import Mean
from mean_ray.training.aspects import AspectVectors
from mean_ray.training.words import Embedder


class MemberInput(NamedTuple):
    batch: Batch
    aspects: list[list[Aspect]]


@dataclass(frozen=True)
class Batcher:
    """The frozen half of a model: word vectors and aspect vectors."""

    config: ModelConfig
    words: Embedder
    aspects: AspectVectors

    def build_members(self, labels: int) -> nn.ModuleDict:
        """Untrained networks that fit these batches."""
        config = self.config
        sizes = (self.words.width, self.aspects.space.width, labels, config.width)
        heads = (config.word_heads, config.sentence_heads)
        return nn.ModuleDict(
            {name: Mean(*sizes, *heads, config.dropout) for name in config.members}
        )

    def __call__(
        self, documents: Sequence[Document], members: Iterable[str], device: torch.device
    ) -> dict[str, MemberInput]:
        tokens = [document.tokens for document in documents]
        words = self.words([word for t in tokens for word in t.words]).to(device)
        sentence_lengths = torch.from_numpy(np.concatenate([t.sentence_lengths for t in tokens]))
        article_lengths = torch.tensor([len(t.sentence_lengths) for t in tokens])
        inputs = {}
        for member in members:
            aspects = [self._top_aspects(document, member) for document in documents]
            counts = torch.tensor([len(found) for found in aspects])
            vectors = self._vectors(aspects).to(device)
            batch = Batch(words, sentence_lengths.long(), article_lengths, vectors, counts)
            inputs[member] = MemberInput(batch, aspects)
        return inputs

    def _top_aspects(self, document: Document, member: str) -> list[Aspect]:
        if member == "ent":
            return top_entities(document.mentions, self.config.aspects)
        lengths = document.tokens.sentence_lengths
        return top_relations(document.mentions, lengths, self.config.aspects)

    def _vectors(self, aspects: list[list[Aspect]]) -> Tensor:
        vectors = torch.zeros(len(aspects), max(1, *map(len, aspects)), self.aspects.space.width)
        with torch.autocast("cpu", enabled=False):
            for article, found in enumerate(aspects):
                for slot, aspect in enumerate(found):
                    vectors[article, slot] = self.aspects.vector(aspect, self.words)
        # A vector's length mostly tells how often pretraining met it, and varies with its source.
        return nn.functional.normalize(vectors, dim=-1)
