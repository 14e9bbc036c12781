"""A folder of tokenised, linked articles, with its validation split."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import PurePosixPath
from typing import Any, Self

from mean_ray.config.settings import without_folders
from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import ARTICLE_COLUMNS, articles_of
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Format
from mean_ray.storage import Location

PREPARED = Format("prepared corpus", "corpus.json", version=2)


@dataclass(frozen=True)
class Summary:
    key: str  # Changes with the articles and with any setting that preparation depends on.
    source: str
    digest: str
    settings: dict[str, Any]
    articles: int
    split_by: str
    # Articles of each label.
    training: dict[str, int]
    validation: dict[str, int]
    # The version of the rules that made its tokens and mentions. Format 1 has none.
    text_rules: int = 1

    def to_share(self) -> dict[str, Any]:
        """What is handed on shouldn't tell where its owner keeps the sources."""
        source, settings = PurePosixPath(self.source).name, without_folders(self.settings)
        return asdict(replace(self, source=source, settings=settings))


@dataclass(frozen=True)
class PreparedCorpus:
    folder: Location
    summary: Summary

    @classmethod
    def open(cls, folder: Location) -> Self:
        manifest = PREPARED.read_manifest(folder)
        expected = manifest.pop("shards", None)
        if expected is None:
            raise MeanRayError(f"preparing {folder} never finished; run the same prepare again")
        corpus = cls(folder, Summary(**manifest))
        if (found := len(corpus.shards())) != expected:
            raise MeanRayError(f"{folder} is damaged: it has {found} of its {expected} shards")
        return corpus

    @property
    def articles_folder(self) -> Location:
        return self.folder / "articles"

    @property
    def aliases_file(self) -> Location:
        return self.folder / "aliases.parquet"

    @property
    def descriptions_file(self) -> Location:
        return self.folder / "descriptions.json"

    def shards(self) -> list[Location]:
        return [file for file in self.articles_folder.files() if file.name.endswith(".parquet")]

    def articles(self) -> Iterator[Article]:
        return articles_in(self.shards())

    def is_finished(self) -> bool:
        if not PREPARED.holds(self.folder):
            return False
        return PREPARED.read_manifest(self.folder).get("shards") == len(self.shards())

    def begin(self) -> None:
        PREPARED.write_manifest(self.folder, asdict(self.summary))

    def finish(self) -> None:
        PREPARED.write_manifest(self.folder, asdict(self.summary) | {"shards": len(self.shards())})


def articles_in(shards: Iterable[Location]) -> Iterator[Article]:
    for shard in shards:
        yield from articles_of(shard.read_table(ARTICLE_COLUMNS))


def is_prepared(folder: Location) -> bool:
    """A user's own corpus.json, a table of articles, has no descriptions beside it."""
    return PREPARED.holds(folder) and (folder / "descriptions.json").exists()
