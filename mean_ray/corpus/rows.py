"""Any table file as a stream of rows."""

from collections.abc import Iterator
from dataclasses import replace

import pyarrow.parquet as pq

from mean_ray.corpus.delimited import read_delimited
from mean_ray.corpus.documents import read_feed
from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, open_seekable
from mean_ray.corpus.json_values import read_json_rows
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.corpus.sniffing import format_of
from mean_ray.corpus.tables import IsKnownColumn, RawRow, Row, is_blank
from mean_ray.corpus.workbooks import read_workbook
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_PARQUET_BATCH_ROWS = 256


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
        yield (
            place,
            {name.strip().lower(): cell for name, cell in raw.cells.items() if name.strip()},
        )


def read_raw_rows(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[tuple[str, RawRow]]:
    """Each row that is not wholly blank, bad ones too, with its place, such as "a.csv, line 7".

    `is_known_column` helps to tell a header from notes above it.
    """
    match found := format_of(location, options):
        case "parquet":
            unit, rows = "row", _read_parquet(location)
        case "csv" | "tsv":
            options = replace(options, format=found)
            unit, rows = "line", read_delimited(location, is_known_column, options)
        case "xlsx":
            unit, rows = "row", read_workbook(location, is_known_column, options)
        case "json" | "jsonl":
            unit, rows = "line", read_json_rows(location, is_known_column, options)
        case "feed":
            unit, rows = "item", read_feed(location)
        case _:
            raise MeanRayError(f"{location} is not a table; save it as CSV, JSON or .xlsx")
    for row in rows:
        if row.error or not all(map(is_blank, row.cells.values())):
            yield f"{location}, {unit} {row.number}", row._replace(error=row.error or _clash(row))


def _read_parquet(location: Location) -> Iterator[RawRow]:
    with open_seekable(location) as file:
        # Without these two options, a row group of any size is fetched whole.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for group in map(parquet.metadata.row_group, range(parquet.num_row_groups)):
            if group.total_byte_size > MAX_RECORD_CHARACTERS * max(group.num_rows, 1):
                raise MeanRayError(f"{location} has rows of over {MAX_RECORD_CHARACTERS:,} bytes")
        batches = parquet.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False)
        rows = (cells for batch in batches for cells in batch.to_pylist())
        for number, cells in enumerate(rows, start=1):
            yield RawRow(number, cells)


def _clash(row: RawRow) -> str:
    seen = set()
    for name in filter(None, (name.strip().lower() for name in row.cells)):
        if name in seen:
            return f"two columns are named {name!r}; rename one"
        seen.add(name)
    return ""
