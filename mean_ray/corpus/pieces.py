"""Runs of a corpus's articles that different workers can read."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise, starmap

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from mean_ray.corpus.article import Article
from mean_ray.corpus.markup import as_plain_text
from mean_ray.corpus.readers import Record
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

Reader = Callable[[], Iterator[Article | Record]]
Stamp = tuple[int | None, int | None]

# Each is a second or two of reading.
PIECE_ROWS = 4096
PIECE_BYTES = 8_000_000
PIECE_FILES = 256
# A slice must unpack all of its row group that comes before it.
_MOST_SLICES_A_GROUP = 16
# The driver reads this much sooner than a pool of workers starts.
SMALL_BYTES = 8_000_000


@dataclass(frozen=True)
class Piece:
    read: Reader
    # None are listed if only this process can read it.
    files: Mapping[Location, Stamp] = field(default_factory=dict)
    # About how many bytes it holds.
    size: int = 0
    # Together they read the same. One that cannot be sure of that raises an error.
    slices: tuple[Reader, ...] = ()

    def is_in_reach(self) -> bool:
        """On another node, a local path may lead nowhere or to another file."""
        try:
            return all(starmap(_is_same, self.files.items()))
        except OSError:
            return False


def _is_same(file: Location, stamp: Stamp) -> bool:
    if file.is_local:
        return file.stamp() == stamp and os.access(file.path, os.R_OK)
    return file.stamp()[0] == stamp[0]  # An object store's listing may round a time differently.


def records_of(read: Reader) -> Iterator[Record]:
    return (item if isinstance(item, Record) else Record(as_plain_text(item)) for item in read())


def size_to_share(pieces: Iterable[Piece]) -> int:
    """0 if workers are not worth asking."""
    size = sum(piece.size for piece in pieces)
    return size if size > SMALL_BYTES else 0


def stamps_in(folder: Location) -> dict[str, Stamp]:
    """By path. One listing spares an object store a request for each file."""
    selector = fs.FileSelector(folder.path, allow_not_found=True, recursive=True)
    listed = folder.filesystem.get_file_info(selector)
    return {info.path: (info.size, info.mtime_ns) for info in listed if info.is_file}


def file_piece(file: Location, read: Reader, read_rows: Callable[..., Iterator[Record]]) -> Piece:
    """A Parquet file has slices, for which `read_rows` takes `rows`."""
    stamp = file.stamp()
    try:
        with file.open() as opened:
            footer = pq.read_metadata(opened)
    except (OSError, pa.ArrowException):
        return Piece(read, {file: stamp}, stamp[0] or 0)
    groups = [footer.row_group(number) for number in range(footer.num_row_groups)]
    cuts = _cuts([group.num_rows for group in groups])
    slices = tuple(partial(_every_row, read_rows, range(*ends)) for ends in pairwise(cuts))
    size = sum(group.total_byte_size for group in groups)
    return Piece(read, {file: stamp}, size, slices if len(slices) > 1 else ())


def folder_pieces(
    folder: Location,
    files: list[Location],
    read: Callable[[list[Location]], Iterator[Article | Record]],
    read_rows: Callable[..., Iterator[Record]] | None = None,
) -> list[Piece]:
    """Small files go together. A large one goes alone, and `read_rows` takes it and `rows`."""
    stamps, pieces = stamps_in(folder), []
    groups: list[dict[Location, Stamp]] = []
    sizes: list[int] = []
    for file in files:
        stamp = stamps.get(file.path, (None, None))
        size = stamp[0] or 0
        if not groups or len(groups[-1]) == PIECE_FILES or sizes[-1] + size > PIECE_BYTES:
            groups.append({})
            sizes.append(0)
        groups[-1][file] = stamp
        sizes[-1] += size
    for group, size in zip(groups, sizes, strict=True):
        whole = partial(read, [*group])
        if read_rows and size > PIECE_BYTES:
            (file,) = group
            pieces.append(file_piece(file, whole, partial(read_rows, file)))
        else:
            pieces.append(Piece(whole, group, size))
    return pieces


def _cuts(group_rows: list[int]) -> list[int]:
    """Small row groups go together, and a large one is divided evenly."""
    cuts, start = [0], 0
    for rows in group_rows:
        slices = min(max(rows // PIECE_ROWS, 1), _MOST_SLICES_A_GROUP)
        for end in (start + rows * number // slices for number in range(1, slices + 1)):
            if end - cuts[-1] >= PIECE_ROWS:
                cuts.append(end)
        start += rows
    return cuts if cuts[-1] == start else [*cuts, start]


def _every_row(read_rows: Callable[..., Iterator[Record]], rows: range) -> Iterator[Record]:
    count = 0
    for record in read_rows(rows=rows):
        count += 1
        yield record
    if count != len(rows):
        raise MeanRayError("a blank row changes the positions, and so the ids, of all later ones")
