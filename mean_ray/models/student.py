"""A fine-tuned encoder's student: dilated convolutions over a table of static word vectors."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mean_ray.models.arrays import NUMPY, Array, Arrays, Operations, drawing, unchanged

# Together they reach 13 words each way. A sentence's mean brings what lies further off.
DILATIONS = (1, 3, 9)
SENTENCE_WIDTH = 128
MARKS = 16


class Words(NamedTuple):
    rows: Array  # [words], in the table
    marks: Array  # [words], below MARKS: what its spelling and place add
    lengths: Array  # [sentences]


def untrained_student(width: int, outputs: int, seed: int) -> Arrays:
    """All but its table."""
    drawn = drawing(seed)
    return {
        "marks": np.zeros((MARKS, width)),
        "filters": drawn(len(DILATIONS), 3, width, width) / 2,
        "filter_biases": np.zeros((len(DILATIONS), width)),
        "sentence": drawn(width, SENTENCE_WIDTH),
        "sentence_bias": np.zeros(SENTENCE_WIDTH),
        "from_word": drawn(width, outputs),
        "from_sentence": drawn(SENTENCE_WIDTH, outputs),
        "output_bias": np.zeros(outputs),
    }


def student_network(
    weights: Mapping[str, Any], given: Words, on: Operations = NUMPY
) -> tuple[Any, Any]:
    """[words, outputs] and [sentences, SENTENCE_WIDTH]."""
    # Most words recur, and are alike until the first layer has brought in their neighbours.
    kinds, spread = on.distinct(given.rows * MARKS + given.marks)
    states = on.dropout(weights["table"][kinds // MARKS]) + weights["marks"][kinds % MARKS]
    sentence = on.repeat((given.lengths > 0).cumsum(0), given.lengths)
    layers = zip(DILATIONS, weights["filters"], weights["filter_biases"], strict=True)
    for reach, (before, own, after), bias in layers:
        found = spread(on.product(states, own))
        found += bias
        near = sentence[reach:] == sentence[:-reach]
        found[reach:] += _within(spread(on.product(states, before))[:-reach], near)
        found[:-reach] += _within(spread(on.product(states, after))[reach:], near)
        states, spread = spread(states) + _relu(found), unchanged
    means = on.means(states, given.lengths)
    sentences = _relu(on.product(means, weights["sentence"]) + weights["sentence_bias"])
    context = on.product(sentences, weights["from_sentence"]) + weights["output_bias"]
    words = on.product(states, weights["from_word"])
    words += on.repeat(context, given.lengths)
    return words, sentences


def _relu(values: Any) -> Any:
    """Numpy clips four times as fast when it is given both bounds."""
    return values.clip(0, np.inf)


def _within(rows: Any, near: Any) -> Any:
    rows[~near] = 0
    return rows
