"""Linear readings of an article apart from who is named: its wording, strength and politics."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
import torch
from torch import Tensor

from mean_ray.models.batch import Weights
from mean_ray.systems.stance.reading import SENTENCE_FACTS, Reading
from mean_ray.text.ngrams import Keys, Tfidf, ngram_keys
from mean_ray.text.tokens import Tokens

NO_KEY = 0
# The mean, its root, the mean of the highest, and the first sentence's.
SUMMARY_FACTS, _HIGHEST = 4 * SENTENCE_FACTS, 3
# To choose a quotation is half as telling as to say it.
QUOTED_SHARE = 0.5


@dataclass(frozen=True)
class Probes:
    """The last row of `wing`, `summary` and `words` is an intercept."""

    wing: Tensor  # [wing features + 1]: the log odds that a sentence with a wing is the right's
    summary: Tensor  # [summary features + 1, 2]: strength, and politics
    keys: Tensor
    idf: Tensor
    words: Tensor  # [keys + 1]: toward the right

    @classmethod
    def from_weights(cls, weights: Weights) -> Self:
        return cls(*(weights[f"probes.{one.name}"] for one in fields(cls)))

    def to_weights(self) -> Weights:
        return {f"probes.{name}": own.contiguous() for name, own in vars(self).items()}

    def wings(self, reading: Reading) -> Tensor:
        """[sentences], from -1 to 1: the side that it takes on an issue."""
        directions = ((wing_features(reading) @ self.wing[:-1] + self.wing[-1]) / 2).tanh()
        return directions * (1 - reading.wings[:, 1]) * (1 - (1 - QUOTED_SHARE) * reading.quoted)

    def vocabulary(self, tokens: Tokens) -> Tensor:
        """[sentences]: what its words add to the log odds of a right-wing outlet."""
        tfidf = Tfidf(self.keys.numpy(), self.idf.numpy())
        effects = tfidf.effects(common_keys(tokens), self.words.numpy()[:-1, None])[:, 0]
        effects += float(self.words[-1]) / len(tokens)
        return torch.from_numpy(np.add.reduceat(effects, tokens.sentence_bounds[:-1])).float()


def wing_features(reading: Reading) -> Tensor:
    """[sentences, features]"""
    return torch.cat([reading.encoding.sentences.chunk(2, 1)[0].float(), reading.wings], 1)


def summary_features(reading: Reading, sentences: Sequence[int] | slice = slice(None)) -> Tensor:
    """Mean states, and then SUMMARY_FACTS. A few heated sentences tell more than the mean."""
    facts = reading.sentence_facts[sentences]
    mean, highest = facts.mean(0), facts.topk(min(_HIGHEST, len(facts)), 0).values.mean(0)
    states = reading.encoding.sentences[sentences].float().mean(0)
    return torch.cat([states, mean, mean.sqrt(), highest, facts[0]])


def lone_features(reading: Reading) -> Tensor:
    """[sentences, features]: each one's `summary_features`, were it the whole article."""
    facts = reading.sentence_facts
    return torch.cat([reading.encoding.sentences.float(), facts, facts.sqrt(), facts, facts], 1)


def common_keys(tokens: Tokens) -> Keys:
    """Of words and pairs in lower case, which leaves out every name."""
    keys, is_other = ngram_keys(tokens), ~np.fromiter(map(str.islower, tokens.words), bool)
    keys[0, is_other] = keys[1, is_other | np.roll(is_other, 1)] = NO_KEY
    return keys
