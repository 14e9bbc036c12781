"""Words and word pairs as 64-bit keys, so that a model stores no text."""

import zlib

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.tokens import Tokens

Keys = NDArray[np.int64]

LEAST_OCCURRENCES = 3
_BEFORE_A_SENTENCE = zlib.crc32(b"<sentence>")


def ngram_keys(tokens: Tokens) -> Keys:
    """[2, tokens]: each word's key, and that of its pair with the sentence's word before it."""
    spellings = " ".join(tokens.pieces).lower().encode(errors="surrogatepass").split()
    words = np.fromiter(map(zlib.crc32, spellings), np.int64, len(tokens))
    before = np.roll(words, 1)
    before[tokens.sentence_bounds[:-1]] = _BEFORE_A_SENTENCE
    return np.stack([words, before << 32 | words])


def commonest(keys: Keys, most: int) -> tuple[Keys, NDArray[np.intp]]:
    """Those that recur often enough, in order, and how often."""
    distinct, counts = np.unique(keys, return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    kept = kept[counts[kept] >= min(LEAST_OCCURRENCES, counts.max())]
    return distinct[kept], counts[kept]


def look_up(keys: Keys, known: Keys) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """Each key's place among the sorted `known`, and whether it is there at all."""
    places = known.searchsorted(keys).clip(max=len(known) - 1)
    return places, known[places] == keys
