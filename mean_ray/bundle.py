"""A trained model on disk: safetensors, JSON and Parquet, with no pickle and no training text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import safetensors.torch

from mean_ray.config.schema import Config
from mean_ray.config.settings import configure, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen
from mean_ray.entities.aliases import AliasTable
from mean_ray.errors import MeanRayError
from mean_ray.features.cache import FeatureCache
from mean_ray.features.representation import Representation
from mean_ray.linear.members import Linear
from mean_ray.resources.locate import PIPELINES
from mean_ray.sealed import Files, Format
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.text.vectors import WordVectors, load_vectors
from mean_ray.training.aspects import AspectVectors
from mean_ray.training.checkpoint import Weights
from mean_ray.training.contextual import Projection
from mean_ray.training.words import Embedder

PRETRAINED = Format("set of pretrained vectors", "pretrained.json", version=1)
BUNDLE = Format("model", "bundle.json", version=1)


@dataclass(frozen=True)
class Pretrained:
    """All of a model that needs no labels. `aliases` is None when Spotlight links."""

    config: Config
    aliases: AliasTable | None
    words: Embedder
    aspects: AspectVectors

    def save(self, folder: Location, provenance: dict[str, Any]) -> None:
        PRETRAINED.write(folder, self.manifest() | provenance, self.files())

    @classmethod
    def load(cls, folder: Location) -> Self:
        return cls.restore(*PRETRAINED.read(folder))

    def manifest(self) -> dict[str, Any]:
        return {"settings": settings_of(self.config), "word_vectors": self.words.vectors.digest}

    def files(self) -> Files:
        scaling = {"mean": self.words.mean, "scale": self.words.scale}
        files = {"scaling.safetensors": safetensors.torch.save(scaling), **self.aspects.to_files()}
        if self.aliases is not None:
            files["aliases.parquet"] = to_parquet(self.aliases.to_table())
        # Named vectors can be fetched anywhere. The user's own file has to travel along.
        if self.config.vectors not in PIPELINES:
            files["words.parquet"] = to_parquet(self.words.vectors.to_table())
        return files

    @classmethod
    def restore(cls, manifest: dict[str, Any], files: Files) -> Self:
        config = configure(manifest["settings"])
        if "words.parquet" in files:
            vectors = WordVectors.from_table(from_parquet(files["words.parquet"]))
        elif (vectors := load_vectors(config.vectors)).digest != manifest["word_vectors"]:
            raise MeanRayError(
                f"the {config.vectors} here is not the release that this was trained with; "
                "uninstall it, and mean-ray fetches the right one"
            )
        words = Embedder(vectors, **safetensors.torch.load(files["scaling.safetensors"]))
        aliases = None
        if "aliases.parquet" in files:
            aliases = AliasTable.from_table(from_parquet(files["aliases.parquet"]))
        return cls(config, aliases, words, AspectVectors.from_files(files))


@dataclass(frozen=True)
class Bundle:
    # All that needs no labels: of networks, or of one regression over features.
    parts: Pretrained | Representation
    labels: list[str]
    weights: Weights
    # The data, library versions and validation figures.
    provenance: dict[str, Any]
    seen: Seen = field(default_factory=Seen)
    # Narrows the vectors of the encoder or its understudy, if there is one.
    projection: Projection | None = None
    linear: Linear | None = None
    understudy: Weights = field(default_factory=dict)
    # Known once the bundle is on disk.
    digest: str = ""

    @classmethod
    def of_features(cls, articles: Sequence[Article], cache: FeatureCache) -> Self:
        """Fits a regression to labelled articles whose features are in the cache."""
        from mean_ray.features.learning import learn_regression  # Predicting needs no sklearn.

        parts, labels, weights, looseness = learn_regression(articles, cache)
        return cls(parts, labels, weights, {"regression_c": looseness})

    @property
    def pretrained(self) -> Pretrained:
        if not isinstance(self.parts, Pretrained):
            raise MeanRayError("this needs a model of networks, not a regression over features")
        return self.parts

    def save(self, folder: Location) -> None:
        manifest = {"labels": self.labels, "provenance": self.provenance}
        tensors = {
            "weights": self.weights,
            "projection": self.projection and vars(self.projection),
            "linear": self.linear and self.linear.to_weights(),
            "understudy": self.understudy,
        }
        files = {
            f"{name}.safetensors": safetensors.torch.save(own)
            for name, own in tensors.items()
            if own
        }
        files["seen.parquet"] = to_parquet(self.seen.to_table())
        BUNDLE.write(folder, manifest | self.parts.manifest(), files | self.parts.files())

    @classmethod
    def load(cls, folder: Location) -> Self:
        manifest, files = BUNDLE.read(folder)

        def tensors(name: str) -> Weights:
            content = files.get(f"{name}.safetensors")
            return safetensors.torch.load(content) if content else {}

        is_regression = manifest["settings"].get("system") == "features"
        return cls(
            (Representation if is_regression else Pretrained).restore(manifest, files),
            manifest["labels"],
            tensors("weights"),
            manifest["provenance"],
            Seen.from_table(from_parquet(files["seen.parquet"])),
            Projection(**own) if (own := tensors("projection")) else None,
            Linear.from_weights(own) if (own := tensors("linear")) else None,
            tensors("understudy"),
            manifest["digest"],
        )
