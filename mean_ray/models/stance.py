"""MEAN's two attentions, for a target that is the aspect's own: how the article treats it.

The encoder has put each word in its context, so there is no LSTM. Only the sentences that refer
to an aspect are read, which is why its stance can be shown sentence by sentence.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from mean_ray.models.arrays import NUMPY, Array, Arrays, Operations, drawing


class Passages(NamedTuple):
    """The sentences that refer to each aspect, end to end."""

    words: Array  # [words, word_width]
    lengths: Array  # [passages]
    mentions: Array  # [passages, mention_width]: the aspect as it appears there
    tones: Array  # [passages]: the encoder's tone toward it
    counts: Array  # [aspects]: how many of the passages are each one's


class Stances(NamedTuple):
    stances: Any  # [aspects], from -1 to 1
    effects: Any  # [passages]: its attention times its value, whose sum the stance grows with
    word_weights: Any  # [words], summing to 1 for each passage


def untrained_stance(word_width: int, mention_width: int, width: int, seed: int) -> Arrays:
    drawn = drawing(seed)
    weights = {
        "aspect": drawn(mention_width, width),
        "aspect_bias": np.zeros(width),
        "passage": drawn(word_width + width, width),
        "passage_bias": np.zeros(width),
        # How much the encoder's tone counts in a passage, and what to add to it.
        "value": np.zeros((width, 2)),
        "value_bias": np.zeros(2),
        # One remark says less than ten alike.
        "doubt": np.zeros(1),
    }
    for level, states in (("word", word_width), ("sentence", width)):
        own = drawn(states, width), drawn(width, width), np.zeros(width), drawn(width)
        weights |= {f"{level}_{name}": values for name, values in zip("WUbp", own, strict=True)}
    return weights


def stance_network(weights: Mapping[str, Any], given: Passages, on: Operations = NUMPY) -> Stances:
    def dense(name: str, inputs: Any) -> Any:
        return on.product(inputs, weights[name]) + weights[f"{name}_bias"]

    def attention(level: str, states: Any, lengths: Any, aspects: Any) -> Any:
        """Equations 1 and 2, with one head. The tanh keeps the powers finite."""
        W, U, b, p = (weights[f"{level}_{name}"] for name in "WUbp")
        powers = on.exp(on.tanh(on.product(states, W) + on.repeat(aspects @ U + b, lengths)) @ p)
        return powers / on.repeat(on.sums(powers, lengths), lengths)

    words, lengths, counts = on.dropout(given.words), given.lengths, given.counts
    aspects = on.tanh(dense("aspect", on.dropout(given.mentions)))
    word_weights = attention("word", words, lengths, aspects)
    read = on.sums(words * word_weights[:, None], lengths)
    states = on.tanh(dense("passage", on.concatenate([read, aspects], 1)))

    overall = on.means(aspects, counts)
    trust, shift = dense("value", states).T
    values = (1 + on.tanh(trust)) * given.tones + shift
    effects = attention("sentence", states, counts, overall) * values
    stances = on.tanh(on.sums(effects, counts) * counts / (counts + on.exp(weights["doubt"])))
    return Stances(stances, effects, word_weights)
