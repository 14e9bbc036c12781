"""How much each sentence matters: to the verdict, and to the reading through one aspect."""

import numpy as np
from numpy.typing import NDArray

from mean_ray.ensemble import Inspection
from mean_ray.entities.aspects import sentences_naming
from mean_ray.entities.documents import Document

Array = NDArray[np.float32]

# Added to every score, so that shares exist even where all the scores have rounded to zero.
_FLOOR = 1e-30


def by_sentence(values: Array, document: Document) -> Array:
    """[tokens, ...] summed to [sentences, ...]."""
    return np.add.reduceat(values, document.tokens.sentence_bounds[:-1])


def favoured_labels(inspection: Inspection, document: Document) -> NDArray[np.intp]:
    """[sentences]: the number of the label whose logit each raises most."""
    favoured: NDArray[np.intp] = by_sentence(inspection.effects.numpy(), document).argmax(axis=1)
    return favoured


def sentence_weights(inspection: Inspection, document: Document) -> Array:
    """[sentences], summing to 1: attention, times the push of the words for the favoured label.

    Attention alone says too little of what moves a prediction, and effects alone rank dry
    sentences high. Words that push the other way are not set off: they would hide a loaded phrase.
    """
    favoured = favoured_labels(inspection, document)
    pushes = by_sentence(inspection.effects.numpy().clip(min=0), document)
    attention = by_sentence(inspection.attention.numpy(), document)
    return _shares(attention * pushes[np.arange(len(favoured)), favoured] + _FLOOR)


def aspect_weights(inspection: Inspection, document: Document, number: int) -> Array:
    """[sentences]: the aspect's own attention, summing to 1 over those that name it."""
    lengths = document.tokens.sentence_lengths
    names = sentences_naming(inspection.aspects[number], document.mentions, lengths)
    attention = by_sentence(inspection.aspect_attention[:, number].numpy(), document)
    return _shares((attention + _FLOOR) * names)


def _shares(values: Array) -> Array:
    return values / values.sum()
