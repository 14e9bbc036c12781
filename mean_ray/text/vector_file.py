"""Read GloVe's and word2vec's text formats: a word and its numbers on each line."""

from array import array
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mean_ray.errors import MeanRayError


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
