"""A fast model's encoder: from a document to its student's input, and on to an encoding."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from mean_ray.entities.documents import Document
from mean_ray.models.arrays import Array, Arrays, sums
from mean_ray.models.student import Words, student_network
from mean_ray.systems.stance.encoding import Encoding
from mean_ray.systems.stance.stand_ins import stand_ins
from mean_ray.text.ngrams import Keys, look_up
from mean_ray.text.tokens import CAPITALISED, key_of

_LARGEST = 127


class Spelling(NamedTuple):
    """[words], with each name as one word, which is its stand-in."""

    keys: Keys
    marks: Array
    lengths: Array  # [sentences]
    # [tokens]: the word that each belongs to.
    owners: Array

    @classmethod
    def of(cls, document: Document) -> Self:
        tokens = document.tokens
        keys, cases, is_kept = tokens.keys.copy(), tokens.cases.copy(), np.ones(len(tokens), bool)
        for start, end, stand_in in stand_ins(tokens, document.mentions):
            keys[start], cases[start], is_kept[start + 1 : end] = key_of(stand_in), CAPITALISED, 0
        marks, firsts = 4 * cases + 2 * tokens.is_quoted, tokens.sentence_bounds[:-1]
        marks[firsts] += 1
        is_kept[firsts] = True
        lengths = sums(is_kept, tokens.sentence_lengths)
        return cls(keys[is_kept], marks[is_kept], lengths, is_kept.cumsum() - 1)

    def words(self, vocabulary: Keys) -> Words:
        """The table's last row is for every word that the vocabulary lacks."""
        places, is_known = look_up(self.keys, vocabulary)
        return Words(np.where(is_known, places, len(vocabulary)), self.marks, self.lengths)


@dataclass(frozen=True)
class StudentEncoder:
    weights: Arrays

    @classmethod
    def of(cls, stored: Arrays) -> Self:
        return cls(stored | {"table": stored["table"] * stored["table_steps"]})

    def to_weights(self) -> Arrays:
        """The table is stored in 8 bits."""
        steps = abs(self.weights["table"]).max(1, keepdims=True).clip(min=1e-6) / _LARGEST
        table = (self.weights["table"] / steps).round().astype(np.int8)
        return self.weights | {"table": table, "table_steps": steps}

    def __call__(self, documents: Sequence[Document]) -> Iterator[Encoding]:
        spellings = [*map(Spelling.of, documents)]
        return map(
            self._encoding, spellings, [one.words(self.weights["keys"]) for one in spellings]
        )

    def _encoding(self, spelling: Spelling, given: Words) -> Encoding:
        words, sentences = student_network(self.weights, given)
        return Encoding(words.take(spelling.owners, 0), sentences)
