"""A prediction, and what each word, sentence and entity had to do with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mean_ray.answers import Feature, Prediction
from mean_ray.entities.aspects import Aspect, sentences_naming, top_entities
from mean_ray.entities.documents import Document
from mean_ray.entities.tone import Tone, Tones

Array = NDArray[Any]

# Added to every score, so that shares exist even where all the scores have rounded to zero.
_FLOOR = 1e-30


@dataclass(frozen=True)
class Attribution:
    """Results and not mechanisms, so any system can fill it."""

    document: Document
    prediction: Prediction
    word_effects: Array  # [tokens, labels]: what it adds to each logit, centred over the labels
    word_weights: Array  # [tokens]: its share of the reading
    sentence_weights: Array  # [sentences]: its share of the evidence
    # For each of the prediction's aspects, in order: [tokens], as in the reading through it.
    aspect_word_weights: Mapping[Aspect, Array]
    # Toward every linked entity, the most mentioned first, and then toward the prediction's pairs.
    tones: Mapping[Aspect, Tone]
    features: list[Feature]

    @classmethod
    def of(
        cls,
        document: Document,
        prediction: Prediction,
        word_effects: Array,
        word_weights: Array | None = None,
        aspect_word_weights: Mapping[Aspect, Array] | None = None,
        features: Sequence[Feature] = (),
    ) -> Self:
        """For a system that knows only about words. Without weights, sentences count alike.

        A sentence's weight is its words' weight, times their push for the label that it favours.
        The first alone says too little of what moves a prediction, and the second alone ranks dry
        sentences high. Words that push the other way are not set off: they would hide a loaded
        phrase.
        """
        lengths, aspects = document.tokens.sentence_lengths, aspect_word_weights or {}
        if word_weights is None:
            word_weights = 1 / len(lengths) / lengths.repeat(lengths)
        effects = word_effects - word_effects.mean(axis=1, keepdims=True)
        favoured = by_sentence(effects, document).argmax(axis=1)
        pushes = by_sentence(effects.clip(min=0), document)[np.arange(len(lengths)), favoured]
        weights = _shares(by_sentence(word_weights, document) * pushes + _FLOOR)
        entities, read = top_entities(document.mentions, len(document.mentions)), Tones(document)
        tones = {aspect: read.toward(aspect) for aspect in dict.fromkeys([*entities, *aspects])}
        return cls(
            document, prediction, effects, word_weights, weights, aspects, tones, [*features]
        )

    @property
    def favoured_labels(self) -> NDArray[np.intp]:
        """[sentences]: the number of the label whose logit each raises most."""
        return by_sentence(self.word_effects, self.document).argmax(axis=1)

    def aspect_sentence_weights(self, aspect: Aspect) -> Array:
        """[sentences], summing to 1 over those that name the aspect."""
        document = self.document
        names = sentences_naming(aspect, document.mentions, document.tokens.sentence_lengths)
        return _shares((by_sentence(self.aspect_word_weights[aspect], document) + _FLOOR) * names)


def by_sentence(values: Array, document: Document) -> Array:
    """[tokens, ...] summed to [sentences, ...]."""
    return np.add.reduceat(values, document.tokens.sentence_bounds[:-1])


def prediction_of(
    document: Document,
    labels: Sequence[str],
    probabilities: Sequence[float],
    aspects: Sequence[tuple[Aspect, Sequence[float]]] = (),
) -> Prediction:
    """`aspects` have the probabilities of the article as it is read through each."""

    def named(shares: Sequence[float]) -> dict[str, float]:
        return dict(zip(labels, shares, strict=True))

    return {
        "id": document.article.id,
        "label": labels[int(np.argmax(probabilities))],
        "probabilities": named(probabilities),
        "aspects": [
            {
                "name": one.name,
                "kind": one.kind,
                "mentions": one.mentions,
                "probabilities": named(p),
            }
            for one, p in aspects
        ],
        "unread": document.tokens.unread,
    }


def _shares(values: Array) -> Array:
    return values / values.sum()
