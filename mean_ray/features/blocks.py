"""A group's columns in the regression: learnt from the training articles, without their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from mean_ray.features.contractions import Expanded
from mean_ray.features.doc2vec import Doc2Vec
from mean_ray.features.groups import COUNTS, HANDCRAFTED, Array, Measure
from mean_ray.features.tfidf import Tfidf
from mean_ray.text.ngrams import ngram_keys

# A vector counts as much as 36 handcrafted features, whatever its width.
VECTOR_LENGTH = 6.0


@dataclass(frozen=True)
class Scaling:
    mean: Array
    scale: Array

    @classmethod
    def fit(cls, rows: Array) -> Self:
        deviation = rows.std(axis=0)
        return cls(rows.mean(axis=0), 1 / np.where(deviation > 1e-6, deviation, np.inf))

    def __call__(self, values: Array) -> Array:
        return (values - self.mean) * self.scale


@dataclass(frozen=True)
class Block:
    """Standardised values, or for `tfidf` its own row."""

    group: str
    scaling: Scaling | None = None
    doc2vec: Doc2Vec | None = None
    tfidf: Tfidf | None = None

    @classmethod
    def fit(cls, group: str, measured: Sequence[Array], seed: int) -> tuple[Self, list[Any]]:
        """Also gives these articles' rows, since Doc2Vec's are dear."""
        if group == "tfidf":
            block = cls(group, tfidf=Tfidf.fit(measured))
            return block, list(map(block.row, measured))
        doc2vec = Doc2Vec.fit(measured, seed) if group == "doc2vec" else None
        unscaled = np.stack(list(map(cls(group, doc2vec=doc2vec)._unscaled, measured)))
        block = cls(group, Scaling.fit(unscaled), doc2vec)
        return block, [block._scaled(own)[0] for own in unscaled]

    def row(self, values: Array) -> Any:
        """[1, width], dense or sparse."""
        if self.tfidf:
            return self.tfidf.row(values) * VECTOR_LENGTH
        return self._scaled(self._unscaled(values))[0]

    def trace(self, text: Expanded, measure: Measure | None, weights: Array) -> tuple[Array, Array]:
        """The group's values, and [tokens, labels]: what each token adds through them.

        Doc2Vec's vector cannot be traced to tokens, and so gives zeros.
        """
        effects = np.zeros((len(text), weights.shape[1]))
        if measure is None:
            keys = ngram_keys(text)
            return keys, self.tfidf.effects(
                keys, weights * VECTOR_LENGTH
            ) if self.tfidf else effects
        assert self.scaling
        values, slopes = np.zeros(measure.width), weights * self.scaling.scale[:, None]
        for places, amounts, share in measure(text):
            values += (own := amounts.sum(0, float))
            if self.group in COUNTS:  # They come in one part, whose tokens share the logarithm.
                amounts = amounts * np.log1p(own) / own.clip(min=1)
            np.add.at(effects, places, (amounts - self.scaling.mean * share / len(places)) @ slopes)
        return values, effects if self.group in HANDCRAFTED else effects * self._scaled(values)[1]

    def _unscaled(self, values: Array) -> Array:
        if self.doc2vec:
            return self.doc2vec.vector(values).astype(float)
        return np.log1p(values) if self.group in COUNTS else values

    def _scaled(self, values: Array) -> tuple[Array, float]:
        """The row, and the factor that brought a vector to its length."""
        assert self.scaling
        row = self.scaling(values)
        length = float(np.linalg.norm(row))
        gain = 1.0 if self.group in HANDCRAFTED or not length else VECTOR_LENGTH / length
        return row[None] * gain, gain

    def to_arrays(self) -> dict[str, Array]:
        return {
            f"{self.group}.{name}.{field.name}": getattr(part, field.name)
            for name in _PARTS
            if (part := getattr(self, name))
            for field in fields(part)
        }

    @classmethod
    def from_arrays(cls, group: str, arrays: Mapping[str, Array]) -> Self:
        parts = {}
        for name, kind in _PARTS.items():
            keys = [f"{group}.{name}.{field.name}" for field in fields(kind)]
            if keys[0] in arrays:
                parts[name] = kind(*(arrays[key] for key in keys))
        return cls(group, **parts)


_PARTS: dict[str, Any] = {"scaling": Scaling, "doc2vec": Doc2Vec, "tfidf": Tfidf}
