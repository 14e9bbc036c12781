"""Any table file as a stream of rows."""

from collections.abc import Callable, Iterator
from typing import Any

import pyarrow.parquet as pq

from mean_ray.corpus.delimited import read_delimited
from mean_ray.corpus.formats import TABLES, reading, require_format
from mean_ray.corpus.json_values import read_json_values
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

Row = dict[str, object]

_PARQUET_BATCH_ROWS = 256


def read_rows(location: Location) -> Iterator[Row]:
    """The rows that are not wholly blank, keyed by trimmed, lower-case column names."""
    for _, row in read_placed_rows(location, is_known_column=lambda name: False):
        yield row


def read_placed_rows(
    location: Location, is_known_column: Callable[[str], bool]
) -> Iterator[tuple[str, Row]]:
    """Like `read_rows`, with each row's place for messages, such as "a.csv, line 7".

    `is_known_column` helps to tell the header of a CSV file from notes above it.
    """
    records: Iterator[tuple[int, object]]
    match require_format(location, TABLES):
        case ".parquet":
            unit, records = "row", enumerate(_read_parquet(location), start=1)
        case ".csv" | ".tsv":
            unit, records = "line", read_delimited(location, is_known_column)
        case _:
            unit, records = "line", read_json_values(location)
    for number, record in records:
        place = f"{location}, {unit} {number}"
        if not isinstance(record, dict):
            raise MeanRayError(f'{place}: each record must be an object, such as {{"text": "…"}}')
        if not all(_is_blank(value) for value in record.values()):
            yield place, _with_tidy_names(record, place)


def _read_parquet(location: Location) -> Iterator[dict[str, Any]]:
    with reading(location), location.open() as file:
        # Without these two options, a row group of any size is fetched whole.
        parquet = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        for batch in parquet.iter_batches(_PARQUET_BATCH_ROWS, use_threads=False):
            yield from batch.to_pylist()


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _with_tidy_names(record: Row, place: str) -> Row:
    row: Row = {}
    for key, value in record.items():
        name = key.strip().lower()
        if name in row:
            raise MeanRayError(f"{place}: two columns are named {name!r}; rename one")
        if name:
            row[name] = value
    return row
