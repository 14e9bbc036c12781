"""The table that `predict --out` saves, in each format: the user's columns, then the answers'."""

import codecs
import csv
import json
import math
import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, time, timedelta
from functools import partial
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from mean_ray.answers import MEASURES, Answer, answer_columns, names_beside
from mean_ray.corpus.columns import id_in
from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.readers import Record
from mean_ray.corpus.tables import Row, as_text, never_a_formula, storable
from mean_ray.corpus.workbooks import CONTINUED, LINK
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.storage import Spool

_ARTICLE_FIELDS = ("id", "title", "text", "label", "outlet", "url", "date")

_BATCH_ROWS = 1024
_UNFIT = (pa.ArrowException, OverflowError, UnicodeError, TypeError)

CELL_CHARACTERS = 32_767
SHEET_ROWS = 1_048_575  # Below the header.
_SHEET_COLUMNS = 16_384
# Excel calls a sheet with more links, or longer ones, damaged.
_MOST_LINKS, _LONGEST_LINK = 65_000, 2_000
_EXACT_BELOW = 10**15
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


class Results:
    """Rows wait on disk, since the last of them can still bring a new column."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = Spool[tuple[Row, dict[str, Any]]](spool)
        self._own_columns: dict[str, None] = {}
        self._labels: list[str] = []
        self._measures: list[str] = []
        self._needs_ids = False

    def add(self, record: Record, answer: Answer) -> None:
        cells = record.cells
        if cells is None:
            fields = {name: getattr(record.article, name) for name in _ARTICLE_FIELDS}
            cells = {name: value for name, value in fields.items() if value}
        self._own_columns |= dict.fromkeys(cells)
        self._needs_ids |= id_in(cells) != answer["id"]
        found: dict[str, Any] = dict(answer)
        self._labels = self._labels or list(found.get("probabilities", ()))
        self._measures = self._measures or [name for name in MEASURES if name in found]
        self._spool.append((cells, found))

    def flat_rows(self) -> Iterator[Row]:
        """Every row has every column, and each of ours holds one number or text."""
        for cells, answer in self._spool:
            yield self._own_columns | cells | self._ours(answer, nested=False)

    def nested_rows(self) -> Iterator[Row]:
        """Each row has its own keys, and the whole of its answer."""
        for cells, answer in self._spool:
            yield cells | self._ours(answer, nested=True)

    def _ours(self, answer: dict[str, Any], nested: bool) -> Row:
        ours = {"article_id": answer["id"]} if self._needs_ids else {}
        ours |= answer_columns(answer, self._labels, self._measures, nested)
        return dict(zip(names_beside(self._own_columns, [*ours]), ours.values(), strict=True))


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


def _write_workbook(results: Results, file: IO[bytes]) -> None:
    import openpyxl  # Slow to import, and most output is not a workbook.

    links = 0

    def cell_of(value: object, link: object = None) -> Any:
        nonlocal links
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # Never a formula or an error code.
        is_link = isinstance(link, str) and is_url(link) and not re.search(r"\s", link)
        if is_link and value and links < _MOST_LINKS and len(str(link)) < _LONGEST_LINK:
            cell.hyperlink, links = _escaped(as_text(link)), links + 1
        return cell

    parts: Counter[str] = Counter()
    for row in results.flat_rows():
        parts |= Counter({name: len(_pieces(value)) for name, value in row.items()})
    # Continuations come last, so that every other column stays where it was.
    columns = [(name, 0) for name in parts]
    columns += [(name, part) for name, count in parts.items() for part in range(1, count)]
    header = [CONTINUED.format(name=name, part=part) if part else name for name, part in columns]
    if len(header) > _SHEET_COLUMNS:
        raise MeanRayError(f"a sheet holds {_SHEET_COLUMNS:,} columns; save these as .csv")

    book = openpyxl.Workbook(write_only=True)
    for index, row in enumerate(results.flat_rows()):
        if index % SHEET_ROWS == 0:
            sheet = book.create_sheet(f"Results {index // SHEET_ROWS + 1}" if index else "Results")
            sheet.freeze_panes = "A2"
            sheet.append([cell_of(_escaped(as_text(name))) for name in header])
        pieces = {name: _pieces(value) for name, value in row.items()}
        values = [
            pieces[name][part] if part < len(pieces[name]) else None for name, part in columns
        ]
        addresses = [None if part else row.get(LINK.format(name=name)) for name, part in columns]
        sheet.append(list(map(cell_of, values, addresses)))
    with TemporaryFile() as saved:  # A zip archive is written out of order.
        book.save(saved)
        saved.seek(0)
        shutil.copyfileobj(saved, file)
    if len(columns) > len(parts):
        note(f"A cell holds {CELL_CHARACTERS:,} characters; longer ones go on in the last columns.")
    if len(book.worksheets) > 1:
        note(f"A sheet holds {SHEET_ROWS:,} rows; these fill {len(book.worksheets)} sheets.")


def _pieces(value: object) -> list[object]:
    """The value, if Excel has its type; otherwise its text, in as many cells as that takes."""
    if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
        return [value]
    if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
        return [value]
    text, start = as_text(value), 0
    pieces: list[object] = []
    while start < len(text):
        size = CELL_CHARACTERS
        # Excel counts an emoji twice, and an escape takes seven characters.
        while (
            len((piece := _escaped(text[start : start + size])).encode("utf-16-le"))
            > 2 * CELL_CHARACTERS
        ):
            size = size * 9 // 10
        pieces.append(piece)
        start += size
    return pieces or [None]


def _escaped(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


WRITERS: dict[str, Callable[[Results, IO[bytes]], None]] = {
    ".csv": partial(_write_delimited, ","),
    ".tsv": partial(_write_delimited, "\t"),
    ".xlsx": _write_workbook,
    ".parquet": _write_parquet,
    ".json": _write_json,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
