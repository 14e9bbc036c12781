"""Articles in Parquet files small enough to be the unit of parallel work."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Protocol, TypeVar

import pyarrow as pa

from mean_ray.corpus.article import Article
from mean_ray.storage import Location

SHARD_ARTICLES = 256
SHARD_CHARACTERS = 2_000_000
ARTICLE_COLUMNS = [field.name for field in fields(Article) if field.name != "error"]


class HasLength(Protocol):
    @property
    def length(self) -> int: ...


# An article, or what stands for one.
Item = TypeVar("Item", bound=HasLength)


def in_groups(
    articles: Iterable[Item], most_articles: int, enough_characters: int
) -> Iterator[list[Item]]:
    group: list[Item] = []
    characters = 0
    for article in articles:
        group.append(article)
        characters += article.length
        if len(group) == most_articles or characters >= enough_characters:
            yield group
            group, characters = [], 0
    if group:
        yield group


def in_shards(articles: Iterable[Item]) -> Iterator[list[Item]]:
    return in_groups(articles, SHARD_ARTICLES, SHARD_CHARACTERS)


def shard_file(folder: Location, number: int) -> Location:
    """The files' order by name is the articles' order."""
    return folder / f"{number:06d}.parquet"


def write_shards(tables: Iterable[pa.Table], folder: Location) -> list[Location]:
    shards: list[Location] = []
    for table in tables:
        shards.append(shard_file(folder, len(shards)))
        shards[-1].write_table(table)
    return shards


def table_of(articles: Sequence[Article]) -> pa.Table:
    """It has an `error` column only if one is needed, as it never is in a prepared corpus."""
    errors = ["error"] if any(article.error for article in articles) else []
    schema = pa.schema([(name, pa.string()) for name in ARTICLE_COLUMNS + errors])
    return pa.Table.from_pylist([vars(article) for article in articles], schema)


def articles_of(table: pa.Table) -> list[Article]:
    errors = ["error"] if "error" in table.column_names else []
    return [Article(**row) for row in table.select(ARTICLE_COLUMNS + errors).to_pylist()]
