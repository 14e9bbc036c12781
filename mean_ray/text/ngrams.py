"""Words and word pairs as 64-bit keys, so that a model stores no text."""

import zlib
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.tokens import Tokens


def ngram_keys(tokens: Tokens) -> NDArray[np.int64]:
    """[2, tokens]: each word's key, and that of its pair with the sentence's word before it."""
    words = np.fromiter(map(_key, tokens.pieces), np.int64, len(tokens))
    before = np.roll(words, 1)
    before[tokens.sentence_bounds[:-1]] = _key("<sentence>")
    return np.stack([words, before << 32 | words])


@lru_cache(maxsize=200_000)
def _key(piece: str) -> int:
    return zlib.crc32(piece.lstrip().lower().encode(errors="surrogatepass"))
