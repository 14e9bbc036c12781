"""A text cut into sentences and tokens."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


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
        spans = zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [self.text[start:end] for start, end in spans]
