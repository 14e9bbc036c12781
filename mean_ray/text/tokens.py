"""A text cut into sentences and tokens."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

# Soft hyphen, zero-width spaces and joiners, direction marks and the byte order mark.
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")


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
