"""What one pass over a corpus learns, without holding its articles."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import ARTICLE_COLUMNS
from mean_ray.errors import MeanRayError

Counts = dict[str, Counter[str | None]]
"""Articles by group and case-folded label."""


def bucket_of(article: Article) -> str:
    """A stable pseudo-random group, the same for copies of one text."""
    return f"#{zlib.crc32(article.text.encode()) % 4096}"


def outlet_of(article: Article) -> str:
    return article.outlet or bucket_of(article)


def folded(label: str | None) -> str | None:
    return label.casefold() if label else None


class Entry(NamedTuple):
    """All that counting, splitting and sharding need to know of an article."""

    digest: str
    length: int
    label: str | None
    outlet: str | None
    bucket: str
    # With the article's id.
    refusal: str
    is_fault: bool

    @classmethod
    def of(cls, article: Article) -> Self:
        digest, length = _digest_of(article), article.length
        if refusal := article.refusal:
            why = f"id {article.id!r}: {refusal}"
            return cls(digest, length, None, None, "", why, bool(article.fault))
        return cls(digest, length, article.label, article.outlet, bucket_of(article), "", False)


@dataclass
class CorpusStatistics:
    # A hash of the articles' own hashes, which is the same however their reading was shared out.
    digest: str = ""
    articles: int = 0
    characters: int = 0
    refused: int = 0
    first_refusal: str = ""
    first_fault: str = ""
    has_outlets: bool = False
    spellings: Counter[str] = field(default_factory=Counter)
    by_outlet: Counts = field(default_factory=lambda: defaultdict(Counter))
    by_bucket: Counts = field(default_factory=lambda: defaultdict(Counter))

    @classmethod
    def of(cls, entries: Iterable[Entry]) -> Self:
        statistics, digest = cls(), hashlib.sha256()
        for entry in entries:
            digest.update(entry.digest.encode())
            if entry.refusal:
                statistics.refused += 1
                statistics.first_refusal = statistics.first_refusal or entry.refusal
                if entry.is_fault and not statistics.first_fault:
                    statistics.first_fault = entry.refusal
                continue
            label = folded(entry.label)
            statistics.articles += 1
            statistics.characters += entry.length
            statistics.has_outlets |= bool(entry.outlet)
            statistics.by_outlet[entry.outlet or entry.bucket][label] += 1
            statistics.by_bucket[entry.bucket][label] += 1
            if entry.label:
                statistics.spellings[entry.label] += 1
        statistics.digest = digest.hexdigest()
        return statistics

    @property
    def labels(self) -> list[str]:
        """Each label in its commonest spelling, in alphabetical order."""
        commonest = {name.casefold(): name for name, _ in reversed(self.spellings.most_common())}
        return [commonest[folded] for folded in sorted(commonest)]


def statistics_of(articles: Iterable[Article]) -> CorpusStatistics:
    return CorpusStatistics.of(map(Entry.of, articles))


def unchanged(articles: Iterable[Article], expected: str) -> Iterator[Article]:
    """A later pass, which fails at its end unless it has read what the first did."""
    digest = hashlib.sha256()
    for article in articles:
        digest.update(_digest_of(article).encode())
        yield article
    require_unchanged(digest.hexdigest(), expected)


def require_unchanged(digest: str, expected: str) -> None:
    if digest != expected:
        raise MeanRayError("the articles changed while they were being read; run this again")


def _digest_of(article: Article) -> str:
    values = [getattr(article, name) or "" for name in ARTICLE_COLUMNS]
    # An error's own words hold the file's path, which is no part of the articles.
    content = "".join(f"{len(value)}:{value}" for value in values) + "!" * bool(article.error)
    return hashlib.sha256(content.encode()).hexdigest()[:32]
