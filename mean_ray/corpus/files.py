"""The articles in a user's file or folder."""

from collections.abc import Iterator
from dataclasses import replace

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, is_text_column
from mean_ray.corpus.formats import (
    ARTICLE_FORMATS,
    MAX_RECORD_CHARACTERS,
    PLAIN_TEXT,
    SEMEVAL,
    open_text,
    require_format,
    suffix_of,
)
from mean_ray.corpus.rows import read_placed_rows
from mean_ray.corpus.semeval import ground_truth_beside, read_semeval
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_NEVER_ARTICLES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".xsd", ".crc"),
    *("/_success", "/_metadata", "/_common_metadata", "/thumbs.db", "/desktop.ini"),
)


def read_file(location: Location) -> Iterator[Article]:
    suffix = require_format(location, ARTICLE_FORMATS)
    if suffix == SEMEVAL:
        yield from read_semeval(location)
    elif suffix in PLAIN_TEXT:
        yield _read_plain_text(location)
    else:
        yield from _read_table(location)


def article_files(folder: Location) -> list[Location]:
    """The files to read, by name. One that might hold articles and cannot be read is an error."""
    files = folder.files(recursive=True)
    ground_truth = {ground_truth_beside(file) for file in files}
    files = [
        file
        for file in files
        if file not in ground_truth and not file.path.lower().endswith(_NEVER_ARTICLES)
    ]
    for file in files:
        try:
            require_format(file, ARTICLE_FORMATS)
        except MeanRayError as error:
            raise MeanRayError(f"{error}, or move it out of the folder") from error
    return files


def read_folder(folder: Location) -> Iterator[Article]:
    """Ids start with the file's path in the folder, so that two files never share one."""
    for file in article_files(folder):
        path = file.path.removeprefix(folder.path).lstrip("/")
        is_one_article = suffix_of(file) in PLAIN_TEXT
        for article in read_file(file):
            yield replace(article, id=path if is_one_article else f"{path}:{article.id}")


def _read_plain_text(location: Location) -> Article:
    with open_text(location) as file:
        text = file.read(MAX_RECORD_CHARACTERS)
        if file.read(1):
            raise MeanRayError(f"{location} is too large to be one article; split it")
    return Article(text=text, id=location.name)


def _read_table(location: Location) -> Iterator[Article]:
    for number, (place, row) in enumerate(read_placed_rows(location, is_text_column), start=1):
        try:
            yield article_from_row(row, str(number))
        except MeanRayError as error:
            raise MeanRayError(f"{place}: {error}") from error
