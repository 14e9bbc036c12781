"""Frozen word vectors, from a spaCy pipeline or from GloVe's or word2vec's text format.

Using them takes numpy alone; the rest is imported where it is needed.
"""

import hashlib
import io
import json
from array import array
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mean_ray.errors import MeanRayError
from mean_ray.text.memo import Memo

if TYPE_CHECKING:
    import pyarrow as pa

UNKNOWN = -1
_STRAIGHTEN = str.maketrans("‘’“”", "''\"\"")


class WordVectors:
    """`words` names the rows of `table` in order, or maps words to rows, which they may share.

    It pickles by value, memory-mapped or not, so a worker needs no file to use it.
    """

    def __init__(self, words: Sequence[str] | Mapping[str, int], table: ArrayLike) -> None:
        self.table = np.ascontiguousarray(table, dtype=np.float32)
        self.index: Mapping[str, int] = words if isinstance(words, Mapping) else _first_rows(words)
        self._rows = Memo(partial(_row, self.index))

    @property
    def width(self) -> int:
        return int(self.table.shape[1])

    @cached_property
    def digest(self) -> str:
        """Differs whenever a word or a number does, and is the same on every machine."""
        checksum = hashlib.sha256(json.dumps([self.width, self.index], sort_keys=True).encode())
        checksum.update(self.table.astype("<f4", copy=False).data)
        return checksum.hexdigest()[:16]

    def rows(self, words: Sequence[str]) -> NDArray[np.int64]:
        """Each word's row: its own, else that of its lower-case form, else `UNKNOWN`."""
        return np.fromiter(map(self._rows.__getitem__, words), np.int64, len(words))

    def embed(self, words: Sequence[str]) -> NDArray[np.float32]:
        """[words, width], with zeros for an unknown word."""
        rows = self.rows(words)
        vectors = self.table[rows]
        vectors[rows == UNKNOWN] = 0
        return vectors

    def to_table(self) -> "pa.Table":
        """A row for each vector, with the words that share it."""
        import pyarrow as pa

        words: list[list[str]] = [[] for _ in range(len(self.table))]
        for word, row in self.index.items():
            words[row].append(word)
        vectors = pa.FixedSizeListArray.from_arrays(self.table.reshape(-1), self.width)
        return pa.table({"words": pa.array(words, pa.list_(pa.string())), "vector": vectors})

    @classmethod
    def from_table(cls, table: "pa.Table") -> Self:
        rows = enumerate(table["words"].to_pylist())
        numbers = table["vector"].combine_chunks().flatten().to_numpy()
        index = {word: row for row, words in rows for word in words}
        return cls(index, numbers.reshape(len(table), -1))


def _row(index: Mapping[str, int], word: str) -> int:
    # Straight quotes come first: their shape tells of the publisher, not of the article.
    straight = word if word.isascii() else word.translate(_STRAIGHTEN)
    for form in dict.fromkeys((straight, straight.lower(), word, word.lower())):
        if (row := index.get(form)) is not None:
            return row
    return UNKNOWN


def _first_rows(words: Sequence[str]) -> dict[str, int]:
    """Vector files list the commonest words first, so a repeated word keeps its first row."""
    index: dict[str, int] = {}
    for row, word in enumerate(words):
        index.setdefault(word, row)
    return index


def load_vectors(source: str) -> WordVectors:
    """`source` is a spaCy pipeline's name, or the path of a GloVe or word2vec text file."""
    from mean_ray.resources.locate import PIPELINES, cache_folder, locate

    if source in PIPELINES:
        return _load_pipeline(locate(source), cache_folder() / "vector-indexes")
    path = Path(source).expanduser()
    if not path.is_file():
        raise MeanRayError(
            f"no word vectors at {source}; name a GloVe or word2vec text file, "
            "en_core_web_md or en_core_web_lg"
        )
    return WordVectors(*read_vector_file(path))


def _load_pipeline(pipeline: Path, indexes: Path) -> WordVectors:
    """The index and the digest take seconds to work out, so they are kept for the next time."""
    from mean_ray.storage import Location

    table = read_table(pipeline)
    if not table.size:
        raise MeanRayError(f"{pipeline.name} has no word vectors; use en_core_web_lg or _md")
    kept = indexes / fingerprint(pipeline)
    entries, digest = kept.with_suffix(".npy"), kept.with_suffix(".digest")
    with suppress(OSError, ValueError, EOFError):
        vectors = WordVectors(HashedIndex(pipeline, np.load(entries, mmap_mode="r")), table)
        vectors.digest = digest.read_text()
        return vectors
    vectors = WordVectors(read_index(pipeline), table)
    np.save(content := io.BytesIO(), HashedIndex.entries_of(vectors.index))
    with suppress(OSError):  # A read-only cache costs only time.
        Location.of(digest).write_bytes(vectors.digest.encode())
        Location.of(entries).write_bytes(content.getvalue())
    return vectors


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


def fingerprint(pipeline: Path) -> str:
    """Changes when the pipeline's vectors are moved or replaced; it reads none of them."""
    file = pipeline / "vocab/vectors"
    status = file.stat()
    identity = json.dumps([str(file), status.st_size, status.st_mtime_ns])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]


def read_vector_file(path: Path) -> tuple[list[str], NDArray[np.float32]]:
    """The words, and their vectors as [words, width]."""
    words: list[str] = []
    numbers = array("f")  # Grows in place, so the table is never held twice.
    promised = width = 0
    try:
        with path.open(encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                line = line.rstrip(" \t\n")
                if number == 1 and (header := parse_header(line)):
                    promised, width = header
                elif line:
                    # Some of GloVe's words hold other white space, such as a no-break space.
                    word, *fields = line.replace("\t", " ").split(" ")
                    width = width or len(fields)
                    numbers.frombytes(parse_vector(fields, width, path, number).tobytes())
                    words.append(word)
    except (OSError, UnicodeDecodeError) as error:
        raise MeanRayError(
            f"cannot read {path} as a UTF-8 text file of vectors: {error}"
        ) from error
    if promised and promised != len(words):
        raise MeanRayError(f"{path} promises {promised} vectors but holds {len(words)}")
    if not words:
        raise MeanRayError(f"{path} holds no vectors")
    return words, np.frombuffer(numbers, np.float32).reshape(len(words), width)


def parse_header(line: str) -> tuple[int, int] | None:
    """word2vec's first line gives the count and the width; GloVe has no such line."""
    match line.split():
        case [count, width] if count.isdecimal() and width.isdecimal():
            return int(count), int(width)
    return None


def parse_vector(fields: list[str], width: int, path: Path, line: int) -> NDArray[np.float32]:
    problem = f"line {line} of {path} is not a name followed by {width or 'some'} finite numbers"
    try:
        with np.errstate(over="ignore"):
            vector = np.array(fields, np.float32)
    except ValueError as error:
        raise MeanRayError(problem) from error
    if not width or len(vector) != width or not np.isfinite(vector).all():
        raise MeanRayError(problem)
    return vector
