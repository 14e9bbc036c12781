"""A group's columns in the regression: learnt from the training articles, without their labels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mean_ray.systems.regression.doc2vec import Doc2Vec
from mean_ray.systems.regression.groups import COUNTS, HANDCRAFTED, Array, Expanded, Measure
from mean_ray.text.ngrams import Tfidf, commonest, ngram_keys

# A vector counts as much as 36 handcrafted features, whatever its width.
VECTOR_LENGTH = 6.0
MOST_NGRAMS = 300_000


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
    def fit(cls, group: str, measured: Sequence[Array], seed: int) -> tuple[Self, Any]:
        """Also gives these articles' rows, [articles, width], since Doc2Vec's are dear."""
        if group == "tfidf":
            keys, counts = commonest(np.concatenate(list(map(np.unique, measured))), MOST_NGRAMS)
            tfidf = Tfidf(keys, 1 + np.log((1 + len(measured)) / (1 + counts)))
            return cls(group, tfidf=tfidf), tfidf.matrix(measured) * VECTOR_LENGTH
        doc2vec = Doc2Vec.fit(measured, seed) if group == "doc2vec" else None
        unscaled = np.stack(list(map(cls(group, doc2vec=doc2vec)._unscaled, measured)))
        block = cls(group, Scaling.fit(unscaled), doc2vec)
        return block, np.vstack([block._scaled(own)[0] for own in unscaled])

    def row(self, values: Array) -> Any:
        """[1, width], dense or sparse."""
        if self.tfidf:
            return self.tfidf.matrix([values]) * VECTOR_LENGTH
        return self._scaled(self._unscaled(values))[0]

    def trace(self, text: Expanded, measure: Measure | None, weights: Array) -> tuple[Array, Array]:
        """The group's values, and [tokens, labels]: what each token adds through them.

        Doc2Vec's vector cannot be traced to tokens, and so gives zeros.
        """
        effects = np.zeros((len(text), weights.shape[1]))
        if measure is None:
            keys = ngram_keys(text)
            if self.tfidf:
                effects = self.tfidf.effects(keys, weights) * VECTOR_LENGTH
            return keys, effects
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
            f"{self.group}.{name}.{key}": array
            for name, (_, keys) in _STORED.items()
            if (part := getattr(self, name))
            for key, array in zip(keys, vars(part).values(), strict=False)
        }

    @classmethod
    def from_arrays(cls, group: str, arrays: Mapping[str, Array]) -> Self:
        parts = {
            name: kind(*(arrays[f"{group}.{name}.{key}"] for key in keys))
            for name, (kind, keys) in _STORED.items()
            if f"{group}.{name}.{keys[0]}" in arrays
        }
        return cls(group, **parts)


# Each part's class, and the names under which its first fields are stored.
_STORED: dict[str, tuple[Any, tuple[str, ...]]] = {
    "scaling": (Scaling, ("mean", "scale")),
    "doc2vec": (Doc2Vec, ("keys", "counts", "outputs")),
    "tfidf": (Tfidf, ("keys", "rarity")),
}
