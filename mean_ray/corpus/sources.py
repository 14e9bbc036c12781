"""From the DATA that a user gives to its articles."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from pathlib import PurePosixPath

from mean_ray.corpus.article import Article
from mean_ray.corpus.datasets import MEDIA_SPLITS, read_allsides, read_basil
from mean_ray.corpus.formats import FORMAT_OF_SUFFIX, format_of, open_bytes, reading, suffix_of
from mean_ray.corpus.hosts import is_url, site_of
from mean_ray.corpus.options import DEFAULT_OPTIONS, Data, ReadOptions, Source
from mean_ray.corpus.pieces import Piece, Reader, file_piece, folder_pieces, records_of
from mean_ray.corpus.prepared import PreparedCorpus, articles_in, is_prepared
from mean_ray.corpus.readers import (
    TABLE_READERS,
    Record,
    read_file,
    read_raw_rows,
    read_table,
)
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.semeval import ground_truth_beside, read_semeval, semeval_file
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.resources.locate import locate
from mean_ray.storage import Location, without_credentials

SPLITS = {
    "sample": ("train", "test"),
    "semeval": ("train", "test"),
    "allsides": ("train", "test"),
    "basil": ("train",),
}
_NEVER_ARTICLES = (
    *(".png", ".jpg", ".jpeg", ".gif", ".webp", ".svg", ".ico", ".css", ".js", ".xsd", ".crc"),
    *("/_success", "/_metadata", "/_common_metadata", "/thumbs.db", "/desktop.ini"),
)
# What marks the product's own folders, pages, saved tables and JSON answers.
_OWN_MANIFESTS = ("bundle.json", "pretrained.json", "scores.json", "sweep.json", "corpus.json")
_OWN_OPENING = re.compile(rb'\A\{\s*"format": \d|: a mean-ray report</title>|<h1>mean-ray</h1>')
_OWN_COLUMNS = ({"predicted_label", "aspects", "error"}, {"id", "probabilities", "aspects"})


@dataclass(frozen=True)
class Corpus:
    """Articles that are read afresh, one at a time, on every pass. It can be pickled."""

    name: str
    read: Reader
    # For articles in files, which other processes may be able to read.
    divide: Callable[[], list[Piece]] | None = None

    def __iter__(self) -> Iterator[Article]:
        return (record.article for record in self.records())

    def records(self) -> Iterator[Record]:
        """Each article with the row that it came from."""
        records = records_of(self.read)
        first = next(records, None)
        if first is None:
            raise self.emptiness()
        yield first
        yield from records

    def pieces(self) -> list[Piece]:
        return self.divide() if self.divide else [Piece(self.read)]

    def emptiness(self) -> MeanRayError:
        return MeanRayError(f"{self.name} holds no articles")


def open_corpus(data: Data | Corpus) -> Corpus:
    """Open a file, a folder, a storage URI, a prepared corpus or NAME[:SPLIT]."""
    if isinstance(data, Corpus):
        return data
    source = Source(data) if isinstance(data, str) else data
    if not source.origin:
        return _open(source.place, source.options)
    copy = replace(Location.of(source), shown=without_credentials(source.origin))
    return Corpus(str(copy), partial(_read_copy, copy, source))


def corpus_of(prepared: PreparedCorpus) -> Corpus:
    divide = partial(folder_pieces, prepared.articles_folder, prepared.shards(), articles_in)
    return Corpus(str(prepared.folder), prepared.articles, divide)


def _read_copy(copy: Location, source: Source) -> Iterator[Record]:
    if source.error:
        yield Record(Article("", source.origin, error=source.error))
        return
    for article, cells in read_file(copy, source.options, source.origin):
        if is_url(article.id) and cells is None:
            article = replace(
                article, url=article.url or article.id, outlet=site_of(article.url or article.id)
            )
        yield Record(article, cells)


def _open(data: str, options: ReadOptions) -> Corpus:
    if is_url(data):
        raise MeanRayError("only the command line fetches a URL; save the page and give its file")
    if not data.strip():
        raise MeanRayError(f"DATA is empty; give a file, a folder or one of {', '.join(SPLITS)}")
    name, _, split = data.partition(":")
    location = Location.of(data)
    with reading(location):
        if name in SPLITS and not location.exists():
            return _named(data, name, split or "train")
        if name in SPLITS and (not split or split in SPLITS[name]):
            named = "rename it to use" if split else f"{name}:train for"
            raise MeanRayError(
                f"{data} is both a named corpus and a path here; "
                f"write ./{data} for the path, or {named} the corpus"
            )
        if not location.exists():
            raise MeanRayError(_not_found(data, location))
        return _stored(location, options)


def _stored(location: Location, options: ReadOptions) -> Corpus:
    if not location.is_dir():
        format_of(location, options)  # A file that is not read fails at once.
        return _in_file(str(location), location, options)
    if is_prepared(location):
        return corpus_of(PreparedCorpus.open(location))
    if not (files := _article_files(location)):
        raise MeanRayError(f"{location} holds no articles: no {', '.join(FORMAT_OF_SUFFIX)} file")
    read, read_rows = (partial(own, location, options) for own in (_read_folder, _read_member))
    divide = partial(folder_pieces, location, files, read, read_rows)
    return Corpus(str(location), partial(read, files), divide)


def _in_file(name: str, file: Location, options: ReadOptions) -> Corpus:
    return Corpus(name, partial(read_file, file, options), partial(_divided, file, options))


def _divided(file: Location, options: ReadOptions) -> list[Piece]:
    return [file_piece(file, partial(read_file, file, options), partial(read_table, file, options))]


def _article_files(folder: Location) -> list[Location]:
    """The files that might hold articles, by name. Earlier answers would count them twice."""
    files = folder.files(recursive=True)
    own = {file for file in files if _is_own_output(file)}
    skipped = own | {ground_truth_beside(file) for file in files}
    folders = {file.parent.path for file in own if file.name in _OWN_MANIFESTS}
    # A browser saves a page's frames in a folder beside it, as a report does its tables.
    for page in (file for file in files if FORMAT_OF_SUFFIX.get(suffix_of(file)) == "html"):
        folders.add(page.path.rpartition(".")[0] + ("-tables" if page in own else "_files"))
    if own:
        note(f"Skipping what mean-ray wrote in {folder}, such as {min(f.name for f in own)}.")
    return [
        file
        for file in files
        if file not in skipped
        and not file.path.lower().endswith(_NEVER_ARTICLES)
        and not file.name.startswith("~$")  # Office's mark on an open file.
        and folders.isdisjoint(map(str, PurePosixPath(file.path).parents))
    ]


def _is_own_output(file: Location) -> bool:
    named = FORMAT_OF_SUFFIX.get(suffix_of(file))
    with suppress(MeanRayError):  # Reading it will say what is wrong.
        if named == "html" or file.name in _OWN_MANIFESTS:
            with open_bytes(file) as stream:
                return bool(_OWN_OPENING.search(stream.read(1 << 16)))
        rows = read_raw_rows(file, lambda _: False, DEFAULT_OPTIONS)
        for _, row in rows if named in TABLE_READERS else ():
            names = {name.replace("mean_ray_", "") for name in row.cells}
            if names != {"id", "error"}:  # A refusal in JSON does not settle it.
                return any(own <= names for own in _OWN_COLUMNS)
    return False


def _read_folder(folder: Location, options: ReadOptions, files: list[Location]) -> Iterator[Record]:
    for file in files:
        try:
            yield from _read_member(folder, options, file)
        except MeanRayError as error:
            yield Record(Article("", _path_in(folder, file), error=str(error)))


def _read_member(
    folder: Location, options: ReadOptions, file: Location, rows: range | None = None
) -> Iterator[Record]:
    """Ids start with the file's path in the folder, so that two files never share one."""
    path = _path_in(folder, file)
    own = replace(options, format="") if suffix_of(file) in FORMAT_OF_SUFFIX else options
    for article, cells in read_table(file, own, rows) if rows else read_file(file, own, path):
        name = path if article.id == path and cells is None else f"{path}:{article.id}"
        yield Record(replace(article, id=name), cells)


def _path_in(folder: Location, file: Location) -> str:
    return file.path.removeprefix(folder.path).lstrip("/")


def _named(data: str, name: str, split: str) -> Corpus:
    if split not in SPLITS[name]:
        choices = " or ".join(f"{name}:{known}" for known in SPLITS[name])
        raise MeanRayError(f"{name} has no split {split!r}; use {choices}")
    if name == "sample":
        return Corpus(data, partial(sample_articles, split))
    if name == "semeval":
        folder = Location.of(locate("semeval:test" if split == "test" else "semeval"))
        return Corpus(data, partial(read_semeval, semeval_file(folder, split)))
    folder = Location.of(locate(name))
    if name == "basil":
        return Corpus(data, partial(read_basil, folder))
    if (table := folder / f"{split}.parquet").exists():
        return _in_file(data, table, DEFAULT_OPTIONS)
    if (folder / MEDIA_SPLITS).is_dir():
        return Corpus(data, partial(read_allsides, folder, split))
    raise MeanRayError(f"{folder} needs {table.name}, or data/jsons and {MEDIA_SPLITS}")


def _not_found(data: str, location: Location) -> str:
    if not location.is_local:
        return f"{location} does not exist"
    is_bare_name = "/" not in data
    known = [file.name for file in location.parent.files()] if location.parent.is_dir() else []
    if is_bare_name:
        known += [*SPLITS, *(f"{name}:test" for name in SPLITS if "test" in SPLITS[name])]
    problem = f"{data} is not a file, a folder or a named corpus"
    if nearest := get_close_matches(location.name.lower(), known, n=1):
        return f"{problem}; did you mean {nearest[0]}?"
    return f"{problem} ({', '.join(SPLITS)})"
