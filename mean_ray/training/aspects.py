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

from mean_ray.models.aspects import AspectSpace
from mean_ray.sealed import Files
from mean_ray.training.words import Embedder


def phrase_vectors(phrases: Sequence[str], words: Embedder) -> Tensor:
    """[phrases, word_width]: the direction of each phrase's mean word vector."""
    parts = [re.findall(r"\w+", phrase) for phrase in phrases]
    owners = torch.repeat_interleave(torch.tensor(list(map(len, parts)), dtype=torch.long))
    vectors = words([word for part in parts for word in part])
    sums = torch.zeros(len(phrases), words.width).index_add_(0, owners, vectors)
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
    def vectors(self, aspects: Sequence[tuple[str, ...]], words: Embedder) -> Tensor:
        """[aspects, aspect_width], for single entities or for sorted pairs."""
        entities = self._entities([name for names in aspects for name in names], words)
        if len(entities) == len(aspects):
            return entities
        composed = self.space.compose(entities[::2], entities[1::2])
        rows = torch.tensor([self.pair_numbers.get(pair, -1) for pair in aspects])
        composed[rows >= 0] += self.space.pair_offsets[rows[rows >= 0]]
        return composed

    def _entities(self, names: list[str], words: Embedder) -> Tensor:
        """An entity that pretraining never met is placed by its name."""
        rows = torch.tensor([self.entity_numbers.get(name, -1) for name in names], dtype=torch.long)
        strangers = [name for name in names if name not in self.entity_numbers]
        vectors = torch.empty(len(names), self.space.width)
        vectors[rows >= 0] = self.space.entities[rows[rows >= 0]]
        vectors[rows < 0] = phrase_vectors(strangers, words) @ self.space.name_projection
        return vectors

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
