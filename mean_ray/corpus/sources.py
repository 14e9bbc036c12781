"""From the DATA that a user gives to its articles."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial

from mean_ray.corpus.article import Article
from mean_ray.corpus.datasets import MEDIA_SPLITS, read_allsides, read_basil
from mean_ray.corpus.formats import FORMAT_OF_SUFFIX, format_of, reading
from mean_ray.corpus.hosts import is_url, site_of
from mean_ray.corpus.options import DEFAULT_OPTIONS, Data, ReadOptions, Source
from mean_ray.corpus.prepared import PreparedCorpus, is_prepared
from mean_ray.corpus.readers import (
    Record,
    article_files,
    read_file,
    read_folder,
    without_own_output,
)
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.semeval import read_semeval, semeval_file
from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.storage import Location, without_credentials

Reader = Callable[[], Iterator[Article | Record]]

SPLITS = {
    "sample": ("train", "test"),
    "semeval": ("train", "test"),
    "allsides": ("train", "test"),
    "basil": ("train",),
}


@dataclass(frozen=True)
class Corpus:
    """Articles that are read afresh, one at a time, on every pass. It can be pickled."""

    name: str
    read: Reader

    def __iter__(self) -> Iterator[Article]:
        return (record.article for record in self.records())

    def records(self) -> Iterator[Record]:
        """Each article with the row that it came from."""
        records = (item if isinstance(item, Record) else Record(item) for item in self.read())
        first = next(records, None)
        if first is None:
            raise MeanRayError(f"{self.name} holds no articles")
        yield first
        yield from records


def open_corpus(data: Data | Corpus) -> Corpus:
    """Open a file, a folder, a storage URI, a prepared corpus or NAME[:SPLIT]."""
    if isinstance(data, Corpus):
        return data
    source = Source(data) if isinstance(data, str) else data
    if not source.origin:
        return _open(source.place, source.options)
    copy = replace(Location.of(source), shown=without_credentials(source.origin))
    return Corpus(str(copy), partial(_read_copy, copy, source))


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
            return Corpus(data, _named_reader(name, split or "train"))
        if name in SPLITS and (not split or split in SPLITS[name]):
            named = "rename it to use" if split else f"{name}:train for"
            raise MeanRayError(
                f"{data} is both a named corpus and a path here; "
                f"write ./{data} for the path, or {named} the corpus"
            )
        if not location.exists():
            raise MeanRayError(_not_found(data, location))
        return Corpus(str(location), _stored_reader(location, options))


def _stored_reader(location: Location, options: ReadOptions) -> Reader:
    if not location.is_dir():
        format_of(location, options)  # A file that is not read fails at once.
        return partial(read_file, location, options)
    if is_prepared(location):
        return PreparedCorpus.open(location).articles
    if not (files := without_own_output(article_files(location))):
        raise MeanRayError(f"{location} holds no articles: no {', '.join(FORMAT_OF_SUFFIX)} file")
    return partial(read_folder, location, files, options)


def _named_reader(name: str, split: str) -> Reader:
    if split not in SPLITS[name]:
        choices = " or ".join(f"{name}:{known}" for known in SPLITS[name])
        raise MeanRayError(f"{name} has no split {split!r}; use {choices}")
    if name == "sample":
        return partial(sample_articles, split)
    if name == "semeval":
        folder = Location.of(locate("semeval:test" if split == "test" else "semeval"))
        return partial(read_semeval, semeval_file(folder, split))
    folder = Location.of(locate(name))
    if name == "basil":
        return partial(read_basil, folder)
    if (table := folder / f"{split}.parquet").exists():
        return partial(read_file, table, DEFAULT_OPTIONS)
    if (folder / MEDIA_SPLITS).is_dir():
        return partial(read_allsides, folder, split)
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
