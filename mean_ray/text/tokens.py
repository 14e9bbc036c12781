"""A text cut into sentences and tokens."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

# Soft hyphen, zero-width spaces and joiners, direction marks and the byte order mark.
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_PLAIN = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "–": "-", "—": "--"})
_DASHES = frozenset(("-", "--", "---"))
_CLOSING = frozenset((",", ".", ";", ":", "!", "?", ")", "'s"))


@dataclass(frozen=True, eq=False)
class Tokens:
    """Token `i` is `text[starts[i]:ends[i]]`. White space is no token, and no sentence is empty."""

    text: str
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    sentence_lengths: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def words(self) -> list[str]:
        """The tokens as a reader sees them."""
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        words = [self.text[start:end] for start, end in spans]
        return [INVISIBLE.sub("", word) for word in words] if INVISIBLE.search(self.text) else words

    @cached_property
    def pieces(self) -> list[str]:
        """The tokens in plain typography, each with its leading space, if it has one.

        Quotes, dashes and spacing are house style, which would give the publisher away.
        """
        words = [word if word.isascii() else word.translate(_PLAIN) for word in self.words]
        is_apart = np.append(True, self.starts[1:] > self.ends[:-1])[: len(self)]
        is_apart[self.sentence_bounds[:-1]] = True
        pieces, after_dash = [], False
        for word, apart in zip(words, is_apart.tolist(), strict=True):
            is_dash = word in _DASHES and (apart or word != "-")
            spaced = is_dash or after_dash or (apart and word not in _CLOSING)
            pieces.append(" -" if is_dash else f" {word}" if spaced else word)
            after_dash = is_dash
        return pieces

    @cached_property
    def sentence_bounds(self) -> NDArray[np.int64]:
        """Each sentence's first token, and then the number of tokens."""
        return np.append(0, self.sentence_lengths.cumsum())

    @cached_property
    def sentences(self) -> list[str]:
        """In plain typography."""
        bounds = pairwise(self.sentence_bounds.tolist())
        return ["".join(self.pieces[first:end]).lstrip() for first, end in bounds]

    @property
    def sentence_spans(self) -> list[tuple[int, int]]:
        """Where each sentence starts and ends in `text`."""
        starts, ends = (
            self.starts[self.sentence_bounds[:-1]],
            self.ends[self.sentence_bounds[1:] - 1],
        )
        return list(zip(starts.tolist(), ends.tolist(), strict=True))
