"""Read a spaCy pipeline's vectors without loading the pipeline."""

import hashlib
import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray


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


def fingerprint(pipeline: Path) -> str:
    """Changes when the pipeline's vectors are moved or replaced; it reads none of them."""
    file = pipeline / "vocab/vectors"
    status = file.stat()
    identity = json.dumps([str(file), status.st_size, status.st_mtime_ns])
    return hashlib.sha256(identity.encode()).hexdigest()[:16]
