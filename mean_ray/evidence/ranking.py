"""How much each sentence matters: to the verdict, and to the reading through one aspect."""

import numpy as np
from numpy.typing import NDArray

from mean_ray.ensemble import Inspection
from mean_ray.entities.aspects import sentences_naming
from mean_ray.entities.documents import Document

Array = NDArray[np.float32]


def by_sentence(values: Array, document: Document) -> Array:
    """[tokens, ...] summed to [sentences, ...]."""
    return np.add.reduceat(values, document.tokens.sentence_bounds[:-1])


def sentence_weights(inspection: Inspection, document: Document) -> Array:
    """[sentences], summing to 1."""
    effects = by_sentence(inspection.effects.numpy(), document)
    return _shares(effects.max(axis=1))


def aspect_weights(inspection: Inspection, document: Document, number: int) -> Array:
    """[sentences], summing to 1 over those that name the aspect."""
    lengths = document.tokens.sentence_lengths
    names = sentences_naming(inspection.aspects[number], document.mentions, lengths)
    return _shares(sentence_weights(inspection, document) * names)


def _shares(values: Array) -> Array:
    return values / max(values.sum(), np.finfo(np.float32).tiny)
