"""A corpus that workers have read once, into work files that any of them can read again.

The driver sees only an entry for each article, and never its text.
"""

import json
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, groupby
from operator import attrgetter
from typing import NamedTuple

import pyarrow as pa

from mean_ray.corpus.article import Article
from mean_ray.corpus.conversion import Converter, Shard, shared
from mean_ray.corpus.pieces import Piece, Reader, records_of, size_to_share, stamps_in
from mean_ray.corpus.shards import in_shards
from mean_ray.corpus.sources import Corpus
from mean_ray.corpus.statistics import CorpusStatistics, Entry
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_ENTRIES, _ARTICLES = "entries", "articles"


class Placed(NamedTuple):
    """An article's entry, and where its text waits."""

    entry: Entry
    file: str
    row: int

    @property
    def length(self) -> int:
        return self.entry.length


@dataclass(frozen=True)
class Excerpt:
    """Some of the staged articles. It is small enough to send anywhere."""

    folder: Location
    rows: dict[str, Sequence[int]]

    def __iter__(self) -> Iterator[Article]:
        for name, rows in self.rows.items():
            column = shared(self.folder / name).read_table()["article"]
            yield from (Article(**json.loads(column[row].as_py())) for row in rows)


@dataclass(frozen=True)
class Staged:
    folder: Location
    # In the articles' order. Each line has the entries of one file of articles.
    indexes: list[Location]

    def __iter__(self) -> Iterator[Placed]:
        for index in self.indexes:
            for number, line in enumerate(index.read_bytes().splitlines()):
                file = _articles_file(index, number)
                for row, values in enumerate(json.loads(line)):
                    yield Placed(Entry(*values), file, row)

    @cached_property
    def statistics(self) -> CorpusStatistics:
        return CorpusStatistics.of(placed.entry for placed in self)

    def excerpt(self, articles: Iterable[Placed]) -> Excerpt:
        by_file = groupby(articles, attrgetter("file"))
        return Excerpt(
            self.folder / _ARTICLES,
            {file: array("H", (placed.row for placed in own)) for file, own in by_file},
        )


@contextmanager
def staging_in(parent: Location) -> Iterator[Location]:
    """A new folder, whose text is gone when the block ends."""
    folder = (parent / "staging").draft()
    try:
        folder.filesystem.create_dir(folder.path)
        yield folder
    finally:
        folder.remove()


def stage_corpus(
    corpus: Corpus, converter: Converter, folder: Location, pieces: Sequence[Piece] | None = None
) -> Staged:
    """Workers try each slice, then whole any piece whose slices failed. The driver reads the rest.

    So the articles and any error are those of reading it all in one process.
    """
    pieces = corpus.pieces() if pieces is None else pieces
    pieces = pieces if size_to_share(pieces) else [Piece(corpus.read)]
    indexes = folder / _ENTRIES

    def shard(name: str, piece: Piece, read: Reader) -> Shard:
        index = indexes / f"{name}.jsonl"
        return Shard(_Reading(Piece(read, piece.files), index), index)

    def unread(shards: Iterable[Shard]) -> list[Shard]:
        read = {path for path, (size, _) in stamps_in(indexes).items() if size}
        return [one for one in shards if one.target.path not in read]

    def give_to_workers(shards: Iterable[Shard]) -> None:
        if given := [one for one in shards if one.source.piece.files]:
            deque(converter.convert(partial(_try_reading, folder), given), maxlen=0)

    wholes = [shard(str(n), piece, piece.read) for n, piece in enumerate(pieces)]
    plans = [
        [shard(f"{n}.{k}", piece, read) for k, read in enumerate(piece.slices)] or [wholes[n]]
        for n, piece in enumerate(pieces)
    ]
    give_to_workers(chain(*plans))
    failed = {one.target for one in unread(chain(*plans))}
    again = [n for n, own in enumerate(plans) if any(one.target in failed for one in own)]
    for n in again:
        plans[n] = [wholes[n]]
    give_to_workers(wholes[n] for n in again if pieces[n].slices)
    for one in unread(chain(*plans)):
        one.write(partial(_read, folder))
    staged = Staged(folder, [one.target for one in chain(*plans)])
    if not (staged.statistics.articles or staged.statistics.refused):
        raise corpus.emptiness()
    return staged


class _Reading(NamedTuple):
    piece: Piece
    target: Location


def _try_reading(folder: Location, reading: _Reading) -> bytes:
    """Nothing, if it must be read in another way."""
    shared(folder)
    if not reading.piece.is_in_reach():
        return b""
    try:
        index = _read(folder, reading)
    except MeanRayError:
        return b""
    # Slices of a file that has changed meanwhile would not fit together.
    return index if reading.piece.is_in_reach() else b""


def _read(folder: Location, reading: _Reading) -> bytes:
    lines = []
    articles = (record.article for record in records_of(reading.piece.read))
    for number, own in enumerate(in_shards(articles)):
        # As JSON, which unlike a Parquet string can hold the half emoji that a refusal may quote.
        table = pa.table({"article": [json.dumps(vars(article)) for article in own]})
        (folder / _ARTICLES / _articles_file(reading.target, number)).write_table(table)
        lines.append(json.dumps(list(map(Entry.of, own))))
    return "\n".join(lines).encode()


def _articles_file(index: Location, number: int) -> str:
    return f"{index.name.removesuffix('.jsonl')}-{number}.parquet"
