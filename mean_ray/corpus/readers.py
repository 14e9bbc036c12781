"""The articles or rows in a user's file, through the reader of its format."""

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from mean_ray.corpus import documents
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, id_in, is_text_column
from mean_ray.corpus.delimited import read_delimited
from mean_ray.corpus.exports import exported_rows
from mean_ray.corpus.formats import MOST_PACKING, format_of, open_seekable, packed_too_tightly
from mean_ray.corpus.json_values import read_json_rows
from mean_ray.corpus.markup import article_from_text, is_html
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.corpus.pages import article_from_html
from mean_ray.corpus.semeval import read_semeval
from mean_ray.corpus.tables import IsKnownColumn, RawRow, Row, is_blank
from mean_ray.corpus.workbooks import read_workbook
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# When a table opens with this many bad rows, the fault lies with the file.
_MOST_OPENING_BAD_ROWS = 100
_PARQUET_BATCH_ROWS = 256
_SMALL_ROW_GROUP = 100_000_000


def _read_parquet(location: Location, *_: object, rows: range | None = None) -> Iterator[RawRow]:
    with open_seekable(location) as file:
        # Without these two options, a row group of any size is fetched whole.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        rows = range(sys.maxsize) if rows is None else rows
        groups, position = _row_groups(parquet.metadata, rows, location)
        for batch in parquet.iter_batches(_PARQUET_BATCH_ROWS, groups, use_threads=False):
            first = max(position, rows.start)
            wanted = batch[first - position : rows.stop - position].to_pylist()
            yield from (RawRow(number, cells) for number, cells in enumerate(wanted, first + 1))
            if (position := position + len(batch)) >= rows.stop:
                break


def _row_groups(footer: pq.FileMetaData, rows: range, location: Location) -> tuple[list[int], int]:
    """Those that hold these rows, and how many rows come before them."""
    numbers, before, end = [], 0, 0
    for number in range(footer.num_row_groups):
        group = footer.row_group(number)
        start, end = end, end + group.num_rows
        if end <= rows.start:
            before = end
        elif start < rows.stop:
            packed = sum(group.column(i).total_compressed_size for i in range(group.num_columns))
            # The length of a row is not known before its whole group is unpacked.
            if group.total_byte_size > max(_SMALL_ROW_GROUP, MOST_PACKING * packed):
                raise packed_too_tightly(location, group.total_byte_size)
            numbers.append(number)
    return numbers, before


# A new format takes a line here and its extension in `formats`. A table's reader gives rows, and
# is listed with what a message calls one; a document's reader gives text.
TABLE_READERS: dict[str, tuple[Callable[..., Iterator[RawRow]], str]] = {
    **dict.fromkeys(("csv", "tsv"), (read_delimited, "line")),
    **dict.fromkeys(("json", "jsonl"), (read_json_rows, "line")),
    "parquet": (_read_parquet, "row"),
    "xlsx": (read_workbook, "row"),
    "feed": (documents.read_feed, "item"),
}
DOCUMENT_READERS: dict[str, Callable[[Location, str], Any]] = {
    "txt": documents.plain_text,
    "html": documents.page_source,
    "docx": documents.word_text,
    "pdf": documents.pdf_text,
}


class Record(NamedTuple):
    article: Article
    # The user's own columns, if the article came from a table.
    cells: Row | None = None


def read_file(location: Location, options: ReadOptions, name: str = "") -> Iterator[Record]:
    """`name` is the id of a file that is one article; by default, the file's name."""
    found, name = format_of(location, options), name or location.name
    if found == "semeval":
        yield from map(Record, read_semeval(location))
    elif found in DOCUMENT_READERS:
        yield from _read_document(location, found, options, name)
    else:
        yield from read_table(location, options)


def _read_document(
    location: Location, found: str, options: ReadOptions, name: str
) -> Iterator[Record]:
    """One article, or those of a database's export."""
    content = DOCUMENT_READERS[found](location, options.encoding)
    is_page = found == "html" or is_html(content)
    text = documents.exported_page_text(content, location) if is_page else content
    if rows := exported_rows(text):
        for number, row in enumerate(rows, start=1):
            yield Record(article_from_row(row, str(number)), row)
    else:
        yield Record((article_from_html if found == "html" else article_from_text)(content, name))


def read_table(
    location: Location, options: ReadOptions, rows: range | None = None
) -> Iterator[Record]:
    """Only of a Parquet file can some `rows` be asked for."""
    records = _table_records(location, options, rows)
    first, is_bad = next(records, (None, False))
    # Looking ahead reads the file anew, since a hundred rows may not fit in memory.
    opening = islice(_table_records(location, options, rows), _MOST_OPENING_BAD_ROWS)
    if first and is_bad and all(is_bad for _, is_bad in opening):
        raise MeanRayError(first.article.error)
    if first:
        yield first
        yield from (record for record, _ in records)


def _table_records(
    location: Location, options: ReadOptions, rows: range | None
) -> Iterator[tuple[Record, bool]]:
    """Each row, and whether it was unreadable."""
    raw = read_raw_rows(location, lambda name: is_text_column(name, options), options, rows)
    for number, (place, (_, cells, error)) in enumerate(raw, start=rows.start + 1 if rows else 1):
        # In a misaligned row, only the first cell is sure to be under its own name.
        trusted = dict(islice(cells.items(), 1)) if error else cells
        try:
            if not error:
                article = article_from_row(cells, str(number), options)
        except MeanRayError as cause:
            error = str(cause)
        if error:
            article = Article("", id_in(trusted) or str(number), error=f"{place}: {error}")
        yield Record(article, cells), bool(error)


def read_rows(location: Location) -> Iterator[Row]:
    """The rows that are not wholly blank, keyed by trimmed, lower-case column names."""
    for _, row in read_placed_rows(location, is_known_column=lambda name: False):
        yield row


def read_placed_rows(
    location: Location, is_known_column: IsKnownColumn
) -> Iterator[tuple[str, Row]]:
    """Like `read_rows`, with each row's place for messages. A bad row is an error."""
    for place, raw in read_raw_rows(location, is_known_column, DEFAULT_OPTIONS):
        if raw.error:
            raise MeanRayError(f"{place}: {raw.error}")
        yield place, {k.strip().lower(): cell for k, cell in raw.cells.items() if k.strip()}


def read_raw_rows(
    location: Location,
    is_known_column: IsKnownColumn,
    options: ReadOptions,
    rows: range | None = None,
) -> Iterator[tuple[str, RawRow]]:
    """Each row that is not wholly blank, bad ones too, with its place, such as "a.csv, line 7".

    `is_known_column` helps to tell a header from notes above it.
    """
    found = format_of(location, options)
    if found not in TABLE_READERS:
        raise MeanRayError(f"{location} is not a table; save it as CSV, JSON or .xlsx")
    read, unit = TABLE_READERS[found]
    read = read if rows is None else partial(_read_parquet, rows=rows)
    for row in read(location, is_known_column, replace(options, format=found)):
        if row.error or not all(map(is_blank, row.cells.values())):
            yield f"{location}, {unit} {row.number}", row._replace(error=row.error or _clash(row))


def _clash(row: RawRow) -> str:
    seen = set()
    for name in filter(None, (name.strip().lower() for name in row.cells)):
        if name in seen:
            return f"two columns are named {name!r}; rename one"
        seen.add(name)
    return ""
