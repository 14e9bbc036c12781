"""One logistic regression over groups of features: equation 1 of Srivastava et al. (2019)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import safetensors.numpy
from scipy.special import softmax

from mean_ray.answers import Feature, Prediction
from mean_ray.config.schema import Config, Precision
from mean_ray.entities.documents import Annotator, Document
from mean_ray.entities.mentions import Mention
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Files
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.systems import Description, Profile, as_code
from mean_ray.systems.attribution import Attribution, prediction_of
from mean_ray.systems.regression.blocks import Block
from mean_ray.systems.regression.groups import HANDCRAFTED, VECTORS, Array, Expanded, Measure
from mean_ray.systems.regression.measures import FeatureCache, Sources, values_of_each
from mean_ray.text.tokens import Tokens
from mean_ray.text.vectors import WordVectors

# One core's, for a token.
_SECONDS = {"degrees": 70e-6, "doc2vec": 70e-6}
_USUAL_SECONDS, _SENTENCE_ENCODER_SECONDS = 6e-6, 1e-3
_INT8_SHARE = 0.25
_BACKBONES = {"word_vectors": "vectors", "sentence_encoder": "features.encoder"}


@dataclass(frozen=True)
class Regression:
    sources: Sources
    labels: list[str]
    blocks: dict[str, Block]
    # [width, labels] under each group's name, and [labels] under "prior".
    weights: dict[str, Array]
    # Stands in for measuring, where the values are at hand.
    cache: FeatureCache | None = None
    precision: Precision = "fp32"
    on_cpu: bool = True

    @property
    def config(self) -> Config:
        return self.sources.config

    @staticmethod
    def profile(config: Config) -> Profile:
        groups = config.features.groups
        resources = {
            "bias": "bias-lexicon",
            "article_polarity": "mpqa",
            "word_vectors": config.vectors,
        }
        encoding = _SENTENCE_ENCODER_SECONDS * (_INT8_SHARE if config.features.int8 else 1)
        return Profile(
            f"logistic regression over {', '.join(groups) or 'no features'}",
            tuple(setting for group, setting in _BACKBONES.items() if group in groups),
            tuple(name for group, name in resources.items() if group in groups),
            encoding_seconds=encoding * ("sentence_encoder" in groups),
            forward_seconds=sum(_SECONDS.get(group, _USUAL_SECONDS) for group in groups),
        )

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        features, facts = self.config.features, []
        if groups := ", ".join(map(as_code, features.groups)):
            facts.append(
                f"Logistic regression (L2, C = {provenance['regression_c']:.2g}) over {groups}"
            )
        if "word_vectors" in features.groups:
            facts.append(f"Static word vectors: {as_code(self.config.vectors)}")
        if "sentence_encoder" in features.groups:
            name = as_code(features.encoder)
            facts.append(f"Sentence encoder: {name} at `{features.revision}`, frozen")
        return Description(
            facts or ["It reads no features, and gives every article the same answer"],
            "These articles chose nothing. The model was then fitted again with them.",
        )

    def loaded(self, precision: Precision, on_cpu: bool = True) -> Self:
        copy = replace(self, precision=precision, on_cpu=on_cpu)
        if not self.cache:
            _ = copy._measures
        return copy

    def annotator(self, cache: Location | None, knowledge: Sequence[str]) -> Annotator:
        if knowledge:
            raise MeanRayError(
                "a regression over features links no names, so it takes no knowledge"
            )
        return Annotator(self.sources.tokenizer(), _Nobody())

    def predict(self, documents: Sequence[Document]) -> list[Prediction]:
        return [*map(self._prediction, documents, map(self._features, self._values(documents)))]

    def attribute(self, document: Document) -> Attribution:
        text, values = Expanded.of(document.tokens), {}
        effects = np.zeros((len(text), len(self.labels)))
        for group, block in self.blocks.items():
            values[group], own = block.trace(text, self._measures.get(group), self.weights[group])
            effects += own
        features = self._features(values)
        effects += (_logits(features) - effects.sum(axis=0)) / len(text)
        prediction = self._prediction(document, features)
        features.sort(key=lambda one: -np.ptp(list(one["contributions"].values())))
        return Attribution.of(document, prediction, effects, features=features)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        arrays = {key: own for one in self.blocks.values() for key, own in one.to_arrays().items()}
        files = {
            "features.safetensors": safetensors.numpy.save(arrays),
            "weights.safetensors": safetensors.numpy.save(self.weights),
        }
        if vectors := self.sources.own_vectors:
            files["words.parquet"] = to_parquet(vectors.to_table())
        return {"sources": self.sources.digests}, files

    @classmethod
    def from_files(
        cls, config: Config, labels: list[str], manifest: Mapping[str, Any], files: Files
    ) -> Self:
        words = files.get("words.parquet")
        sources = Sources.of(config, WordVectors.from_table(from_parquet(words)) if words else None)
        for group, digest in sources.digests.items():
            if digest != manifest["sources"][group]:
                raise MeanRayError(
                    f"the word list or vectors for {group} here are not those that this was "
                    "trained with; remove your copy, and mean-ray fetches the published one"
                )
        arrays = safetensors.numpy.load(files["features.safetensors"])
        blocks: dict[str, Block] = {
            group: Block.from_arrays(group, arrays) for group in config.features.groups
        }
        return cls(sources, labels, blocks, safetensors.numpy.load(files["weights.safetensors"]))

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        return self.sources.measures(self.blocks, self.precision, self.on_cpu)

    def _values(self, documents: Sequence[Document]) -> list[dict[str, Array]]:
        if self.cache:
            return [self.cache(document.article) for document in documents]
        texts = [Expanded.of(document.tokens) for document in documents]
        columns = {group: values_of_each(texts, self._measures.get(group)) for group in self.blocks}
        return [{group: own[n] for group, own in columns.items()} for n in range(len(texts))]

    def _features(self, values: Mapping[str, Array]) -> list[Feature]:
        features = [self._feature("before reading", "prior", None, self.weights["prior"])]
        for group in self.blocks:
            features += self._features_in(group, values[group])
        return features

    def _features_in(self, group: str, values: Array) -> Iterator[Feature]:
        row, weights = self.blocks[group].row(values), self.weights[group]
        if group in VECTORS:
            yield self._feature(VECTORS[group], group, None, (row @ weights)[0])
            return
        for name, value, logits in zip(HANDCRAFTED[group], values, row.T * weights, strict=True):
            yield self._feature(name, group, round(float(value), 6), logits)

    def _feature(self, name: str, group: str, value: float | None, logits: Array) -> Feature:
        centred = dict(zip(self.labels, (logits - logits.mean()).tolist(), strict=True))
        return Feature(name=name, group=group, value=value, contributions=centred)

    def _prediction(self, document: Document, features: list[Feature]) -> Prediction:
        return prediction_of(document, self.labels, softmax(_logits(features)).tolist())


class _Nobody:
    """The linker of a model that has no use for names."""

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        return [[] for _ in articles]


def _logits(features: list[Feature]) -> Array:
    return np.sum([list(one["contributions"].values()) for one in features], axis=0)
