"""Any table file as a stream of rows."""

from collections.abc import Iterator

import pyarrow.parquet as pq

from mean_ray.corpus.delimited import read_delimited
from mean_ray.corpus.formats import TABLES, WORKBOOKS, open_seekable, require_format
from mean_ray.corpus.json_values import read_json_rows
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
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
    match require_format(location, TABLES, options):
        case ".parquet":
            unit, rows = "row", _read_parquet(location)
        case ".csv" | ".tsv":
            unit, rows = "line", read_delimited(location, is_known_column, options)
        case suffix if suffix in WORKBOOKS:
            unit, rows = "row", read_workbook(location, is_known_column, options)
        case _:
            unit, rows = "line", read_json_rows(location, is_known_column, options)
    for row in rows:
        if row.error or not all(map(is_blank, row.cells.values())):
            yield f"{location}, {unit} {row.number}", row._replace(error=row.error or _clash(row))


def _read_parquet(location: Location) -> Iterator[RawRow]:
    with open_seekable(location) as file:
        # Without these two options, a row group of any size is fetched whole.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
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
