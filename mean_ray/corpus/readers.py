"""The articles or rows in a user's file or folder, through the reader of its format."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

import pyarrow.parquet as pq

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, id_in, is_text_column
from mean_ray.corpus.delimited import read_delimited
from mean_ray.corpus.documents import exported_page_text, pdf_text, plain_text, read_feed, word_text
from mean_ray.corpus.exports import exported_rows
from mean_ray.corpus.formats import (
    FORMAT_OF_SUFFIX,
    MAX_RECORD_CHARACTERS,
    format_of,
    open_bytes,
    open_seekable,
    open_text,
    suffix_of,
)
from mean_ray.corpus.json_values import read_json_rows
from mean_ray.corpus.markup import article_from_text, is_html
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.corpus.pages import MAX_PAGE_BYTES, article_from_html
from mean_ray.corpus.semeval import ground_truth_beside, read_semeval
from mean_ray.corpus.tables import IsKnownColumn, RawRow, Row, is_blank
from mean_ray.corpus.workbooks import read_workbook
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.storage import Location

_NEVER_ARTICLES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".xsd", ".crc"),
    *("/_success", "/_metadata", "/_common_metadata", "/thumbs.db", "/desktop.ini"),
)
# When a table opens with this many bad rows, the fault lies with the file.
_MOST_OPENING_BAD_ROWS = 100
# What marks the product's own folders, pages, saved tables and JSON answers.
_OWN_MANIFESTS = ("bundle.json", "pretrained.json", "scores.json", "sweep.json", "corpus.json")
_OWN_PAGE = re.compile(rb"<title>.*: a mean-ray report</title>|<h1>mean-ray</h1>")
_OWN_PAGE_OPENING = 1 << 16
_TABLES = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")
_OWN_COLUMNS = (
    {"predicted_label", "aspects", "error"},
    {"id", "label", "probabilities", "aspects"},
)

_PARQUET_BATCH_ROWS = 256


class Record(NamedTuple):
    article: Article
    # The user's own columns, if the article came from a table.
    cells: Row | None = None


def read_file(location: Location, options: ReadOptions, name: str = "") -> Iterator[Record]:
    """`name` is the id of a file that is one article; by default, the file's name."""
    found, name = format_of(location, options), name or location.name
    if found == "semeval":
        yield from map(Record, read_semeval(location))
    elif found in ("txt", "html", "docx", "pdf"):
        yield from _read_document(location, found, options, name)
    else:
        yield from _read_table(location, options)


def _read_document(
    location: Location, found: str, options: ReadOptions, name: str
) -> Iterator[Record]:
    """One article, or those of a database's export."""
    page = _read_page(location, options) if found == "html" else ""
    if found == "txt":
        text = plain_text(location, options.encoding)
        page = text if is_html(text) else ""
    elif found != "html":
        text = word_text(location) if found == "docx" else pdf_text(location)
    is_page = found == "html" or page
    if rows := exported_rows(exported_page_text(page[:MAX_PAGE_BYTES]) if is_page else text):
        if len(page) > MAX_PAGE_BYTES:
            raise MeanRayError(f"{location} is over {MAX_PAGE_BYTES:,} bytes; export fewer at once")
        # The options name the columns of a user's tables, and not these.
        order = ReadOptions(date_order=options.date_order)
        for number, row in enumerate(rows, start=1):
            yield Record(article_from_row(row, str(number), order), row)
    else:
        read = article_from_html(page, name) if found == "html" else article_from_text(text, name)
        yield Record(read)


def article_files(folder: Location) -> list[Location]:
    """The files that might hold articles, by name."""
    files = folder.files(recursive=True)
    ground_truth = {ground_truth_beside(file) for file in files}
    # A browser saves a page's frames and advertisements in a folder beside it.
    page_parts = {f"{file.path.rpartition('.')[0]}_files" for file in files if _is_page(file)}
    return [
        file
        for file in files
        if file not in ground_truth
        and not file.path.lower().endswith(_NEVER_ARTICLES)
        and not file.name.startswith("~$")  # Office's mark on an open file.
        and page_parts.isdisjoint(map(str, PurePosixPath(file.path).parents))
    ]


def without_own_output(files: list[Location]) -> list[Location]:
    """An earlier run's answers hold the articles again, and its report is no article."""
    folders = {file.parent.path for file in files if _is_own_manifest(file)}
    pages = {file for file in files if _is_page(file) and _is_own_page(file)}
    folders |= {f"{page.path.rpartition('.')[0]}-tables" for page in pages}
    kept = [
        file
        for file in files
        if file not in pages
        and folders.isdisjoint(map(str, PurePosixPath(file.path).parents))
        and not _is_own_table(file)
    ]
    if skipped := sorted(set(files) - set(kept), key=str):
        note(f"Skipped {len(skipped):,} file(s) that mean-ray wrote, such as {skipped[0]}.")
    return kept


def _is_own_manifest(file: Location) -> bool:
    if file.name not in _OWN_MANIFESTS:
        return False
    with open_bytes(file) as stream:
        return bool(re.match(rb'\{\s*"format"', stream.read(100)))


def _is_own_page(file: Location) -> bool:
    with suppress(MeanRayError), open_bytes(file) as stream:
        return bool(_OWN_PAGE.search(stream.read(_OWN_PAGE_OPENING)))
    return False


def _is_own_table(file: Location) -> bool:
    if FORMAT_OF_SUFFIX.get(suffix_of(file)) not in _TABLES:
        return False
    with suppress(MeanRayError):  # Reading it will say what is wrong.
        for _, row in islice(read_raw_rows(file, lambda _: False, ReadOptions()), 20):
            names = {name.replace("mean_ray_", "") for name in row.cells}
            if names != {"id", "error"}:  # A refusal in JSON does not settle it.
                return any(own <= names for own in _OWN_COLUMNS)
    return False


def read_folder(folder: Location, files: list[Location], options: ReadOptions) -> Iterator[Record]:
    """Ids start with the file's path in the folder, so that two files never share one."""
    for file in files:
        path = file.path.removeprefix(folder.path).lstrip("/")
        own = replace(options, format="") if suffix_of(file) in FORMAT_OF_SUFFIX else options
        try:
            for article, cells in read_file(file, own, path):
                name = path if article.id == path and cells is None else f"{path}:{article.id}"
                yield Record(replace(article, id=name), cells)
        except MeanRayError as error:
            yield Record(Article("", path, error=str(error)))


def _is_page(location: Location) -> bool:
    return FORMAT_OF_SUFFIX.get(suffix_of(location)) == "html"


def _read_page(location: Location, options: ReadOptions) -> str | bytes:
    """Just enough to tell that a page is too large. Left as bytes, it names its own encoding."""
    opened = open_text(location, options.encoding) if options.encoding else open_bytes(location)
    with opened as file:
        return file.read(MAX_PAGE_BYTES + 1)


def _read_table(location: Location, options: ReadOptions) -> Iterator[Record]:
    rows = _table_records(location, options)
    first, is_bad = next(rows, (None, False))
    # Looking ahead reads the file anew, since a hundred rows may not fit in memory.
    opening = islice(_table_records(location, options), _MOST_OPENING_BAD_ROWS)
    if first and is_bad and all(is_bad for _, is_bad in opening):
        raise MeanRayError(first.article.error)
    if first:
        yield first
        yield from (record for record, _ in rows)


def _table_records(location: Location, options: ReadOptions) -> Iterator[tuple[Record, bool]]:
    """Each row, and whether it was unreadable."""
    rows = read_raw_rows(location, lambda name: is_text_column(name, options), options)
    for number, (place, (_, cells, error)) in enumerate(rows, start=1):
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
