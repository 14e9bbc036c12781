"""What kind each character of a text is, for all of them at once."""

import re

import numpy as np
from numpy.typing import NDArray

# Soft hyphen, zero-width spaces and joiners, direction marks and the byte order mark.
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")

# Beyond these lie only marks, for which the last stands.
_ALL = np.arange(0x40000, dtype=np.uint32).view("U1")
_IS_ALPHANUMERIC, _IS_SPACE = np.strings.isalnum(_ALL), np.strings.isspace(_ALL)
_IS_SHOWN = ~_IS_SPACE
_IS_SHOWN[[*map(ord, INVISIBLE.findall(_ALL.tobytes().decode("utf-32", "ignore")))]] = False


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def are_alphanumeric(codes: NDArray[np.uint32]) -> NDArray[np.bool_]:
    return _IS_ALPHANUMERIC.take(codes, mode="clip")


def shown(text: str) -> NDArray[np.int32]:
    """Where the visible characters are."""
    return _IS_SHOWN.take(code_points(text), mode="clip").nonzero()[0].astype(np.int32)


def word_starts(text: str) -> NDArray[np.intp]:
    """Where the first letter or digit since the last space is."""
    codes = code_points(text)
    is_letter = are_alphanumeric(codes)
    (unmarked,) = (is_letter | _IS_SPACE.take(codes, mode="clip")).nonzero()
    is_first = is_letter[unmarked]
    is_first[1:] &= ~is_first[:-1]
    return unmarked[is_first.nonzero()]
