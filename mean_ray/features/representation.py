"""All of a feature system that needs no labels: equation 1 of Srivastava et al. (2019)."""

from dataclasses import dataclass
from typing import Any, Self

import safetensors.numpy

from mean_ray.config.schema import Config
from mean_ray.config.settings import configure, settings_of
from mean_ray.errors import MeanRayError
from mean_ray.features.blocks import Block
from mean_ray.features.sources import Sources
from mean_ray.sealed import Files
from mean_ray.storage import from_parquet, to_parquet
from mean_ray.text.vectors import WordVectors


@dataclass(frozen=True)
class Representation:
    sources: Sources
    blocks: dict[str, Block]

    @property
    def config(self) -> Config:
        return self.sources.config

    def manifest(self) -> dict[str, Any]:
        return {"settings": settings_of(self.config), "sources": self.sources.digests}

    def files(self) -> Files:
        arrays = {key: own for one in self.blocks.values() for key, own in one.to_arrays().items()}
        files = {"features.safetensors": safetensors.numpy.save(arrays)}
        if vectors := self.sources.own_vectors:
            files["words.parquet"] = to_parquet(vectors.to_table())
        return files

    @classmethod
    def restore(cls, manifest: dict[str, Any], files: Files) -> Self:
        words = files.get("words.parquet")
        vectors = WordVectors.from_table(from_parquet(words)) if words else None
        sources = Sources.of(configure(manifest["settings"]), vectors)
        for group, digest in sources.digests.items():
            if digest != manifest["sources"][group]:
                raise MeanRayError(
                    f"the word list or vectors for {group} here are not those that this was "
                    "trained with; remove your copy, and mean-ray fetches the published one"
                )
        arrays = safetensors.numpy.load(files["features.safetensors"])
        groups = sources.config.features.groups
        return cls(sources, {group: Block.from_arrays(group, arrays) for group in groups})
