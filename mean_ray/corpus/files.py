"""The articles in a user's file or folder."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import PurePosixPath
from typing import NamedTuple

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, id_in, is_text_column
from mean_ray.corpus.formats import (
    ARTICLE_FORMATS,
    MAX_RECORD_CHARACTERS,
    PAGES,
    PLAIN_TEXT,
    SEMEVAL,
    open_bytes,
    open_text,
    require_format,
    suffix_of,
)
from mean_ray.corpus.markup import article_from_text
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.pages import MAX_PAGE_BYTES, article_from_html
from mean_ray.corpus.rows import read_raw_rows
from mean_ray.corpus.semeval import ground_truth_beside, read_semeval
from mean_ray.corpus.tables import Row
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_NEVER_ARTICLES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".xsd", ".crc"),
    *("/_success", "/_metadata", "/_common_metadata", "/thumbs.db", "/desktop.ini"),
)
# When a table opens with this many bad rows, the fault lies with the file.
_MOST_OPENING_BAD_ROWS = 100
_LONGEST_HEADER = 10_000


class Record(NamedTuple):
    article: Article
    # The user's own columns, if the article came from a table.
    cells: Row | None = None


def read_file(location: Location, options: ReadOptions, name: str = "") -> Iterator[Record]:
    """`name` is the id of a file that is one article; by default, the file's name."""
    suffix = require_format(location, ARTICLE_FORMATS, options)
    if suffix == SEMEVAL:
        yield from map(Record, read_semeval(location))
    elif suffix == ".txt" and not options.format and _has_tabbed_header(location, options):
        yield from _read_table(location, replace(options, format="tsv"))
    elif suffix in PLAIN_TEXT:
        yield Record(article_from_text(_read_plain_text(location, options), name or location.name))
    elif suffix in PAGES:
        yield Record(article_from_html(_read_page(location, options), name or location.name))
    else:
        yield from _read_table(location, options)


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


def read_folder(folder: Location, options: ReadOptions) -> Iterator[Record]:
    """Ids start with the file's path in the folder, so that two files never share one."""
    for file in article_files(folder):
        path = file.path.removeprefix(folder.path).lstrip("/")
        own = replace(options, format="") if suffix_of(file) in ARTICLE_FORMATS else options
        try:
            is_one_article = require_format(file, ARTICLE_FORMATS, own) in (*PLAIN_TEXT, *PAGES)
            for article, cells in read_file(file, own):
                name = path if is_one_article and cells is None else f"{path}:{article.id}"
                yield Record(replace(article, id=name), cells)
        except MeanRayError as error:
            yield Record(Article("", path, error=str(error)))


def _is_page(location: Location) -> bool:
    return suffix_of(location) in PAGES


def _has_tabbed_header(location: Location, options: ReadOptions) -> bool:
    """Excel saves a table as "Unicode Text" under the name .txt."""
    with open_text(location, options.encoding) as file:
        names = file.readline(_LONGEST_HEADER).strip().split("\t")
    return len(names) > 1 and any(is_text_column(name.strip('"'), options) for name in names)


def _read_plain_text(location: Location, options: ReadOptions) -> str:
    with open_text(location, options.encoding) as file:
        text = file.read(MAX_RECORD_CHARACTERS)
        if file.read(1):
            raise MeanRayError(f"{location} is too large to be one article; split it")
    return text


def _read_page(location: Location, options: ReadOptions) -> str | bytes:
    """Just enough to tell that a page is too large. Left as bytes, it names its own encoding."""
    opened = open_text(location, options.encoding) if options.encoding else open_bytes(location)
    with opened as file:
        return file.read(MAX_PAGE_BYTES + 1)


def _read_table(location: Location, options: ReadOptions) -> Iterator[Record]:
    rows, opening = _table_records(location, options), []
    for record, is_bad in islice(rows, _MOST_OPENING_BAD_ROWS):
        opening.append(record)
        if not is_bad:
            return chain(opening, (record for record, _ in rows))
    if opening:
        raise MeanRayError(opening[0].article.error)
    return iter(())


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
