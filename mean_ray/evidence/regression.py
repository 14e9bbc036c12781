"""A feature system's answers, and what each feature and token had to do with them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import torch

from mean_ray.answers import Explanation, Feature, Prediction
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Precision
from mean_ray.ensemble import Inspection
from mean_ray.entities.documents import Document
from mean_ray.evidence.explanation import Explainer
from mean_ray.features.cache import FeatureCache
from mean_ray.features.contractions import Expanded
from mean_ray.features.groups import HANDCRAFTED, VECTORS, Array, Measure
from mean_ray.features.representation import Representation
from mean_ray.features.sources import values_of


class RegressionJudge:
    """Stands where a network model has its ensemble."""

    def __init__(self, bundle: Bundle, precision: Precision, cache: FeatureCache | None) -> None:
        assert isinstance(bundle.parts, Representation)
        self.parts, self.labels, self.precision = bundle.parts, bundle.labels, precision
        self.weights = {name: own.numpy() for name, own in bundle.weights.items()}
        self.cache = cache
        if cache is None:
            _ = self._measures  # Now, so that a missing download fails at loading.

    def judge(self, documents: Sequence[Document]) -> list[Prediction]:
        return [self._prediction(one, self._features(self._values(one))) for one in documents]

    def inspect(self, document: Document) -> Inspection:
        return self._trace(document)[0]

    def explain(self, document: Document) -> Explanation:
        inspection, features = self._trace(document)
        features.sort(key=lambda one: -np.ptp(list(one["contributions"].values())))
        return Explainer(document, inspection, features).explanation()

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        return self.parts.sources.measures(self.parts.blocks, self.precision)

    def _values(self, document: Document) -> dict[str, Array]:
        if self.cache:
            return self.cache(document.article)
        text = Expanded.of(document.tokens)
        return {group: values_of(text, self._measures.get(group)) for group in self.parts.blocks}

    def _trace(self, document: Document) -> tuple[Inspection, list[Feature]]:
        text, values = Expanded.of(document.tokens), {}
        effects = np.zeros((len(text), len(self.labels)))
        for group, block in self.parts.blocks.items():
            values[group], own = block.trace(text, self._measures.get(group), self.weights[group])
            effects += own
        features = self._features(values)
        effects += (_logits(features) - effects.sum(axis=0)) / len(text)
        effects -= effects.mean(axis=1, keepdims=True)
        # Nothing attends, so every sentence gets the same.
        lengths = text.sentence_lengths
        attention = torch.from_numpy(1 / len(lengths) / lengths.repeat(lengths)).float()
        prediction, no_aspects = self._prediction(document, features), torch.zeros(len(text), 0)
        effect = torch.from_numpy(effects).float()
        return Inspection(prediction, [], attention, no_aspects, effect), features

    def _features(self, values: Mapping[str, Array]) -> list[Feature]:
        features = [self._feature("before reading", "prior", None, self.weights["prior"])]
        for group in self.parts.blocks:
            features += self._features_in(group, values[group])
        return features

    def _features_in(self, group: str, values: Array) -> Iterator[Feature]:
        row, weights = self.parts.blocks[group].row(values), self.weights[group]
        if group in VECTORS:
            yield self._feature(VECTORS[group], group, None, (row @ weights)[0])
            return
        for name, value, logits in zip(HANDCRAFTED[group], values, row.T * weights, strict=True):
            yield self._feature(name, group, round(float(value), 6), logits)

    def _feature(self, name: str, group: str, value: float | None, logits: Array) -> Feature:
        centred = dict(zip(self.labels, (logits - logits.mean()).tolist(), strict=True))
        return Feature(name=name, group=group, value=value, contributions=centred)

    def _prediction(self, document: Document, features: list[Feature]) -> Prediction:
        shares = torch.from_numpy(_logits(features)).softmax(dim=0).tolist()
        probabilities = dict(zip(self.labels, shares, strict=True))
        label = max(probabilities, key=probabilities.__getitem__)
        return Prediction(
            id=document.article.id, label=label, probabilities=probabilities, aspects=[]
        )


def _logits(features: list[Feature]) -> Array:
    return np.sum([list(one["contributions"].values()) for one in features], axis=0)
