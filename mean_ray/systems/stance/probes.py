"""Linear readings of an article apart from who is named: its wording, strength and politics."""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from mean_ray.models.arrays import Array, Arrays, sums
from mean_ray.systems.stance.reading import SENTENCE_FACTS, Reading
from mean_ray.text.ngrams import Keys, Tfidf, ngram_keys
from mean_ray.text.tokens import LOWER, Tokens

NO_KEY = 0
# The mean, its root, the mean of the highest, and the first sentence's.
SUMMARY_FACTS, _HIGHEST = 4 * SENTENCE_FACTS, 3
WING_FACTS = 3
# To choose a quotation is half as telling as to say it.
QUOTED_SHARE = 0.5


@dataclass(frozen=True)
class Probes:
    """The last row of `wing`, `summary` and `words` is an intercept."""

    wing: Array  # [wing features + 1]: the log odds that a sentence with a wing is the right's
    summary: Array  # [summary features + 1, 2]: strength, and politics
    keys: Array
    idf: Array
    words: Array  # [keys + 1]: toward the right

    @classmethod
    def from_weights(cls, weights: Arrays) -> Self:
        return cls(*(weights[f"probes.{one.name}"] for one in fields(cls)))

    def to_weights(self) -> Arrays:
        return {f"probes.{name}": np.ascontiguousarray(own) for name, own in vars(self).items()}

    def wings(self, reading: Reading) -> Array:
        """[sentences], from -1 to 1: the side that it takes on an issue."""
        directions = np.tanh(affine(wing_features(reading), self.wing) / 2)
        return directions * (1 - reading.wings[:, 1]) * (1 - (1 - QUOTED_SHARE) * reading.quoted)

    def vocabulary(self, tokens: Tokens) -> Array:
        """[sentences]: what its words add to the log odds of a right-wing outlet."""
        effects = Tfidf(self.keys, self.idf).effects(common_keys(tokens), self.words[:-1, None])
        return sums(effects[:, 0] + self.words[-1] / len(tokens), tokens.sentence_lengths)


def affine(features: Array, weights: Array) -> Array:
    return features @ weights[:-1] + weights[-1]


def wing_features(reading: Reading) -> Array:
    """[sentences, features]"""
    return np.concatenate([reading.encoding.sentences, reading.wings], 1)


def summary_features(reading: Reading, chosen: Array | None = None) -> Array:
    """Mean states, and then SUMMARY_FACTS. A few heated sentences tell more than the mean.

    They are the whole article's, or a row for each row of `chosen`, which is [rows, sentences].
    """
    facts = reading.sentence_facts
    if chosen is None:
        return summary_features(reading, np.ones((1, len(facts)), bool))[0]
    counts = chosen.sum(1, keepdims=True, dtype=np.float32)
    shares = chosen / counts
    highest = np.sort(chosen[:, None] * facts.T)[..., -_HIGHEST:].sum(-1) / counts.clip(1, _HIGHEST)
    states, mean = shares @ reading.encoding.sentences, shares @ facts
    return np.concatenate([states, mean, np.sqrt(mean), highest, facts[chosen.argmax(1)]], 1)


def lone_features(reading: Reading) -> Array:
    """[sentences, features]: each one's `summary_features`, were it the whole article."""
    facts = reading.sentence_facts
    return np.concatenate([reading.encoding.sentences, facts, np.sqrt(facts), facts, facts], 1)


def common_keys(tokens: Tokens) -> Keys:
    """Of words and pairs in lower case, which leaves out every name."""
    keys, is_other = ngram_keys(tokens), tokens.cases != LOWER
    keys[0, is_other] = keys[1, is_other | np.roll(is_other, 1)] = NO_KEY
    return keys
