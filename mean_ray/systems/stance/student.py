"""A fast model's encoder: from a document to its student's input, and on to an encoding."""

import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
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
        """The network lets go of the GIL, so with a core to spare it runs ahead of the caller."""
        spellings = map(Spelling.of, documents)
        inputs = ((one.words(self.weights["keys"]), one.owners) for one in spellings)
        if len(documents) == 1 or not _may_use_two_cores():
            yield from map(self._encoding, [*inputs])
            return
        with ThreadPoolExecutor(1, "student") as pool:
            yield from pool.map(self._encoding, inputs)

    def _encoding(self, given: tuple[Words, Array]) -> Encoding:
        words, sentences = student_network(self.weights, given[0])
        return Encoding(words.take(given[1], 0), sentences)


def _may_use_two_cores() -> bool:
    """Ray sets this variable for a worker with one CPU."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return cores > 1 and os.environ.get("OMP_NUM_THREADS") != "1"
