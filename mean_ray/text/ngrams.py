"""Words and word pairs as 64-bit keys, so that a model stores no text."""

import zlib

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.tokens import Tokens

_BEFORE_A_SENTENCE = zlib.crc32(b"<sentence>")


def ngram_keys(tokens: Tokens) -> NDArray[np.int64]:
    """[2, tokens]: each word's key, and that of its pair with the sentence's word before it."""
    spellings = " ".join(tokens.pieces).lower().encode(errors="surrogatepass").split()
    words = np.fromiter(map(zlib.crc32, spellings), np.int64, len(tokens))
    before = np.roll(words, 1)
    before[tokens.sentence_bounds[:-1]] = _BEFORE_A_SENTENCE
    return np.stack([words, before << 32 | words])
