"""Results in each of the formats that `predict --out` writes."""

import codecs
import csv
import json
import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from mean_ray.cli.results import Results
from mean_ray.cli.workbook import write_workbook
from mean_ray.corpus.cells import as_text, never_a_formula
from mean_ray.corpus.columns import storable
from mean_ray.corpus.tables import Row

_BATCH_ROWS = 1024
_UNFIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)


def _write_delimited(delimiter: str, results: Results, file: IO[bytes]) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=delimiter)
    for index, row in enumerate(results.flat_rows()):
        if index == 0:
            writer.writerow(map(never_a_formula, row))
        writer.writerow(map(never_a_formula, row.values()))


def _write_json_lines(results: Results, file: IO[bytes]) -> None:
    for row in results.nested_rows():
        file.write(_as_json(row) + b"\n")


def _write_json(results: Results, file: IO[bytes]) -> None:
    for index, row in enumerate(results.nested_rows()):
        file.write((b",\n" if index else b"[\n") + _as_json(row))
    file.write(b"\n]\n")


def _as_json(row: Row) -> bytes:
    row = {k: None if isinstance(v, float) and math.isnan(v) else v for k, v in row.items()}
    return json.dumps(row, default=as_text).encode()


def _write_parquet(results: Results, file: IO[bytes]) -> None:
    types = _column_types(results)
    schema = pa.schema([(storable(name), kind) for name, kind in types.items()])
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for batch in _batches(results):
            arrays = [_array(batch[name], kind) for name, kind in types.items()]
            writer.write_table(pa.table(arrays, schema=schema))


def _column_types(results: Results) -> dict[str, pa.DataType]:
    """The type that fits all of a column's values; text where none does."""
    types: dict[str, pa.DataType] = {}
    for batch in _batches(results):
        for name, values in batch.items():
            try:
                kinds = (types.get(name, pa.null()), pa.array(values).type)
                schemas = [pa.schema([("column", kind)]) for kind in kinds]
                types[name] = pa.unify_schemas(schemas, promote_options="permissive").types[0]
            except _UNFIT:
                types[name] = pa.string()
    # A widened type may not hold an earlier value, and Parquet lacks some of Arrow's types.
    for batch in _batches(results):
        for name, values in batch.items():
            try:
                if types[name] != pa.string():
                    pq.write_table(
                        pa.table({"": _array(values, types[name])}), pa.MockOutputStream()
                    )
            except _UNFIT:
                types[name] = pa.string()
    return {name: pa.string() if kind == pa.null() else kind for name, kind in types.items()}


def _array(values: list[object], kind: pa.DataType) -> pa.Array:
    if kind == pa.string():
        values = [None if value is None else as_text(value) for value in values]
    return pa.array(values, kind)


def _batches(results: Results) -> Iterator[dict[str, list[object]]]:
    rows = results.flat_rows()
    while batch := list(islice(rows, _BATCH_ROWS)):
        yield {name: [row[name] for row in batch] for name in batch[0]}


WRITERS: dict[str, Callable[[Results, IO[bytes]], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": write_workbook,
    ".parquet": _write_parquet,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
