"""All of the networks that needs no labels: word, entity and relation vectors, and names."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from mean_ray.config.schema import Config
from mean_ray.config.settings import configure, settings_of, without_folders
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Files, Format
from mean_ray.models.aspects import AspectSpace
from mean_ray.resources.sources import PIPELINE_CHECKSUMS
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.text.vectors import UNKNOWN, WordVectors, load_vectors

PRETRAINED = Format("set of pretrained vectors", "pretrained.json", version=2)

SAMPLE_WORDS = 200_000
SPREAD = 0.5


@dataclass(frozen=True)
class Embedder:
    """Standardises each dimension. Raw vectors share one strong direction, which slows learning."""

    vectors: WordVectors
    mean: Tensor
    scale: Tensor

    @classmethod
    def fit(cls, vectors: WordVectors, documents: Iterable[Document]) -> Self:
        running_text = (word for document in documents for word in document.tokens.words)
        sample = torch.from_numpy(vectors.embed(list(islice(running_text, SAMPLE_WORDS))))
        deviation = sample.std(dim=0, correction=0)
        return cls(vectors, sample.mean(dim=0), SPREAD / deviation.where(deviation > 1e-6, SPREAD))

    @property
    def width(self) -> int:
        return self.vectors.width

    def __call__(self, words: Sequence[str]) -> Tensor:
        """[words, width], with zeros for an unknown word."""
        rows, places = np.unique(self.vectors.rows(words), return_inverse=True)
        distinct = torch.from_numpy(self.vectors.table[rows]).sub_(self.mean).mul_(self.scale)
        distinct[torch.from_numpy(rows == UNKNOWN)] = 0
        return distinct.index_select(0, torch.from_numpy(places))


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
        with torch.random.fork_rng(devices=[]):
            space = AspectSpace(len(entities), len(pairs), *weights["name_projection"].shape)
        space.load_state_dict(weights)
        return cls(entities, pairs, space)


@dataclass(frozen=True)
class Pretrained:
    """`aliases` is None when Spotlight links."""

    config: Config
    aliases: AliasTable | None
    words: Embedder
    aspects: AspectVectors

    def save(self, folder: Location, provenance: dict[str, Any]) -> None:
        manifest, files = self.to_files()
        manifest["settings"] = without_folders(settings_of(self.config))
        PRETRAINED.write(folder, manifest | provenance, files)

    @classmethod
    def load(cls, folder: Location) -> Self:
        manifest, files = PRETRAINED.read(folder)
        return cls.from_files(configure(manifest["settings"]), manifest, files)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        scaling = {"mean": self.words.mean, "scale": self.words.scale}
        files = {"scaling.safetensors": safetensors.torch.save(scaling), **self.aspects.to_files()}
        if self.aliases is not None:
            files["aliases.parquet"] = to_parquet(self.aliases.to_table())
        # Named vectors can be fetched anywhere. The user's own file has to travel along.
        if self.config.vectors not in PIPELINE_CHECKSUMS:
            files["words.parquet"] = to_parquet(self.words.vectors.to_table())
        return {"word_vectors": self.words.vectors.digest}, files

    @classmethod
    def from_files(cls, config: Config, manifest: Mapping[str, Any], files: Files) -> Self:
        if "words.parquet" in files:
            vectors = WordVectors.from_table(from_parquet(files["words.parquet"]))
        elif (vectors := load_vectors(config.vectors)).digest != manifest["word_vectors"]:
            raise MeanRayError(
                f"the {config.vectors} here is not the release that this was trained with; "
                "uninstall it, and mean-ray fetches the right one"
            )
        scaling, aliases = safetensors.torch.load(files["scaling.safetensors"]), None
        if "aliases.parquet" in files:
            aliases = AliasTable.from_table(from_parquet(files["aliases.parquet"]))
        words = Embedder(vectors, scaling["mean"], scaling["scale"])
        return cls(config, aliases, words, AspectVectors.from_files(files))
