"""Read chosen entities' vectors from a Wikipedia2Vec model, which can be several GB."""

import bz2
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mean_ray.errors import MeanRayError
from mean_ray.text.vectors import parse_header, parse_vector

_ENTITY = "ENTITY/"


def read_entity_vectors(path: str, titles: Collection[str]) -> dict[str, NDArray[np.float32]]:
    """The vectors of those titles that the model has. A `.pkl` file is unpickled: it runs code."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise MeanRayError(f"there is no Wikipedia2Vec file at {path}")
    if file.name.endswith(".pkl.bz2"):
        raise MeanRayError(f"unpack {path} with bunzip2 first, so that it can be memory-mapped")
    return _read_pickle(file, titles) if file.suffix == ".pkl" else _read_text(file, titles)


def _read_pickle(file: Path, titles: Collection[str]) -> dict[str, NDArray[np.float32]]:
    try:
        from wikipedia2vec import Wikipedia2Vec
    except ImportError as error:
        raise MeanRayError(
            f"reading {file} needs `pip install wikipedia2vec`; its text form does not"
        ) from error
    try:
        model = Wikipedia2Vec.load(str(file), numpy_mmap_mode="r")
    except Exception as error:  # Unpickling a wrong or damaged file can raise anything.
        raise MeanRayError(
            f"{file} is damaged, or is not a Wikipedia2Vec pickle ({type(error).__name__})"
        ) from error
    entities = {title: model.get_entity(title) for title in titles}
    return {
        title: np.array(model.get_vector(entity), np.float32)
        for title, entity in entities.items()
        if entity is not None
    }


def _read_text(file: Path, titles: Collection[str]) -> dict[str, NDArray[np.float32]]:
    """Streams the file, and parses the numbers of the wanted lines alone."""
    wanted = defaultdict(list)
    for title in titles:
        wanted[_ENTITY + title.replace(" ", "_")].append(title)
    vectors = {}
    promised = width = count = 0
    has_entities = False
    last_line = ""
    opener = bz2.open if file.suffix == ".bz2" else open
    try:
        with opener(file, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if number == 1 and (header := parse_header(line)):
                    promised, width = header
                    continue
                if line.isspace():
                    continue
                count, last_line = count + 1, line
                if not line.startswith(_ENTITY):
                    continue
                has_entities = True
                name, numbers = _split(line)
                width = width or len(numbers.split())
                for title in wanted.get(name.replace(" ", "_"), ()):
                    vectors[title] = parse_vector(numbers.split(), width, file, number)
    except (OSError, EOFError, UnicodeDecodeError) as error:
        raise MeanRayError(f"cannot read {file} as Wikipedia2Vec text: {error}") from error
    if promised and promised != count:
        raise MeanRayError(f"{file} promises {promised} vectors but holds {count}")
    if not has_entities:
        raise MeanRayError(f"{file} is not Wikipedia2Vec text: no line begins with {_ENTITY}")
    if len(_split(last_line)[1].split()) != width:
        raise MeanRayError(f"{file} ends in the middle of a vector; download or export it again")
    return vectors


def _split(line: str) -> tuple[str, str]:
    """A title with spaces ends at a tab, and one with underscores at a space."""
    line = line.rstrip()
    name, _, numbers = line.partition("\t" if "\t" in line else " ")
    return name, numbers
