"""Read a spaCy pipeline's vectors without loading the pipeline."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mean_ray.manifest import fingerprint


def read_table(pipeline: Path) -> NDArray[np.float32]:
    """Memory-mapped, so that only the rows in use are read, and processes share them."""
    table: NDArray[np.float32] = np.load(pipeline / "vocab/vectors", mmap_mode="r")
    return table


def read_index(pipeline: Path) -> dict[str, int]:
    """spaCy stores each row under a word's hash, and the words apart."""
    import srsly
    from spacy.strings import get_string_id

    rows = srsly.read_msgpack(pipeline / "vocab/key2row")
    words = json.loads((pipeline / "vocab/strings.json").read_bytes())
    return {word: rows[key] for word in words if (key := get_string_id(word)) in rows}


class HashedIndex(Mapping[str, int]):
    """A pipeline's index as one array, which can be memory-mapped where a dictionary cannot.

    As in spaCy, a word is known by a 64-bit hash. Only listing the words needs the pipeline.
    """

    def __init__(self, pipeline: Path, entries: NDArray[np.int64]) -> None:
        self._pipeline = pipeline
        self._hashes, self._rows = np.asarray(entries)

    @staticmethod
    def entries_of(index: Mapping[str, int]) -> NDArray[np.int64]:
        """[2, words]: the hashes in order, and their rows."""
        entries = np.array([list(map(_hash, index)), list(index.values())], np.int64)
        return entries.take(entries[0].argsort(), axis=1)

    def __getitem__(self, word: str) -> int:
        key = _hash(word)
        place = self._hashes.searchsorted(key)
        if place == len(self._hashes) or self._hashes.item(place) != key:
            raise KeyError(word)
        return self._rows.item(place)

    def __iter__(self) -> Iterator[str]:
        return iter(read_index(self._pipeline))

    def __len__(self) -> int:
        return len(self._hashes)


def _hash(word: str) -> int:
    digest = hashlib.blake2b(word.encode(errors="surrogatepass"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def stamp_of(pipeline: Path) -> str:
    """Changes when the pipeline's vectors are moved or replaced; it reads none of them."""
    file = pipeline / "vocab/vectors"
    status = file.stat()
    return fingerprint(str(file), status.st_size, status.st_mtime_ns)
