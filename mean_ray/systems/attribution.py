"""A prediction, and what each word, sentence and entity had to do with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mean_ray.answers import Feature, Prediction, has_sides
from mean_ray.entities.aspects import Aspect, sentences_naming, top_entities
from mean_ray.entities.documents import Document
from mean_ray.entities.tone import Tone, Tones
from mean_ray.models.arrays import Array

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
    # [sentences]: how likely each is to be slanted, from a system that has learnt that.
    biases: Array | None = None
    # What each aspect adds to the score, and under None what the wording adds.
    parts: Mapping[Aspect | None, float] = field(default_factory=dict)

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
        weights = shares_of(by_sentence(word_weights, document) * pushes + _FLOOR)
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
        """[sentences], summing to 1 over those that refer to the aspect."""
        document = self.document
        weights = by_sentence(self.aspect_word_weights[aspect], document)
        if self.biases is not None:
            return shares_of(weights)  # Such a system has read no others, and follows pronouns.
        names = sentences_naming(aspect, document.mentions, document.tokens.sentence_lengths)
        return shares_of((weights + _FLOOR) * names)


def by_sentence(values: Array, document: Document) -> Array:
    """[tokens, ...] summed to [sentences, ...]."""
    return np.add.reduceat(values, document.tokens.sentence_bounds[:-1])


def prediction_of(
    document: Document,
    labels: Sequence[str],
    probabilities: Sequence[float],
    aspects: Sequence[tuple[Aspect, Sequence[float]]] = (),
    hyperpartisan: float | None = None,
) -> Prediction:
    """`aspects` have the probabilities of the article as it is read through each."""

    def named(shares: Sequence[float]) -> dict[str, float]:
        return dict(zip(labels, shares, strict=True))

    shares, scale = named(probabilities), dict[str, Any]()
    if has_sides(labels):
        scale["score"] = shares["right"] - shares["left"]
    if hyperpartisan is not None:
        scale["hyperpartisan"] = hyperpartisan
    return {
        "id": document.article.id,
        "label": labels[int(np.argmax(probabilities))],
        "probabilities": shares,
        **scale,  # type: ignore[typeddict-item]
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


def shares_of(values: Array) -> Array:
    return values / values.sum()
