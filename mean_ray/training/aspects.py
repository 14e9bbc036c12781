"""Pretrained entity and relation vectors, looked up by name."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import safetensors.torch
import torch
from torch import Tensor

from mean_ray.entities.aspects import Aspect
from mean_ray.models.aspects import AspectSpace
from mean_ray.sealed import Files
from mean_ray.training.words import Embedder


def phrase_vectors(phrases: Sequence[str], words: Embedder) -> Tensor:
    """[phrases, word_width]: the direction of each phrase's mean word vector."""
    sums = torch.zeros(len(phrases), words.width)
    for row, phrase in enumerate(phrases):
        sums[row] = words(re.findall(r"\w+", phrase)).sum(dim=0)
    return torch.nn.functional.normalize(sums)


@dataclass(frozen=True)
class AspectVectors:
    entities: list[str]
    pairs: list[tuple[str, ...]]
    space: AspectSpace

    @cached_property
    def entity_numbers(self) -> dict[str, int]:
        return {entity: number for number, entity in enumerate(self.entities)}

    @cached_property
    def pair_numbers(self) -> dict[tuple[str, ...], int]:
        return {pair: number for number, pair in enumerate(self.pairs)}

    @torch.no_grad()
    def vector(self, aspect: Aspect, words: Embedder) -> Tensor:
        """[aspect_width]. An entity that pretraining never met is placed by its name."""
        vectors = [self._entity(name, words) for name in aspect.entities]
        if len(vectors) == 1:
            return vectors[0].detach()
        pair = self.pair_numbers.get(aspect.entities)
        return self.space.compose(*vectors) + (0 if pair is None else self.space.pair_offsets[pair])

    def _entity(self, name: str, words: Embedder) -> Tensor:
        if name in self.entity_numbers:
            return self.space.entities[self.entity_numbers[name]]
        return phrase_vectors([name], words)[0] @ self.space.name_projection

    def to_files(self) -> Files:
        return {
            "aspects.json": json.dumps({"entities": self.entities, "pairs": self.pairs}).encode(),
            "aspects.safetensors": safetensors.torch.save(self.space.state_dict()),
        }

    @classmethod
    def from_files(cls, files: Files) -> Self:
        names = json.loads(files["aspects.json"])
        weights = safetensors.torch.load(files["aspects.safetensors"])
        entities, pairs = names["entities"], [tuple(pair) for pair in names["pairs"]]
        space = AspectSpace(len(entities), len(pairs), *weights["name_projection"].shape)
        space.load_state_dict(weights)
        return cls(entities, pairs, space)
