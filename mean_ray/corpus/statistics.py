"""What one pass over a corpus learns, without holding its articles."""

import hashlib
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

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


def folded_label(article: Article) -> str | None:
    return article.label.casefold() if article.label else None


@dataclass
class CorpusStatistics:
    digest: str = ""
    articles: int = 0
    refused: int = 0
    first_refusal: str = ""
    first_fault: str = ""
    has_outlets: bool = False
    spellings: Counter[str] = field(default_factory=Counter)
    by_outlet: Counts = field(default_factory=lambda: defaultdict(Counter))
    by_bucket: Counts = field(default_factory=lambda: defaultdict(Counter))

    @property
    def labels(self) -> list[str]:
        """Each label in its commonest spelling, in alphabetical order."""
        commonest = {name.casefold(): name for name, _ in reversed(self.spellings.most_common())}
        return [commonest[folded] for folded in sorted(commonest)]


def statistics_of(articles: Iterable[Article]) -> CorpusStatistics:
    statistics, digest = CorpusStatistics(), hashlib.sha256()
    for article in articles:
        digest.update(_as_bytes(article))
        if refusal := article.refusal:
            statistics.refused += 1
            statistics.first_refusal = statistics.first_refusal or f"id {article.id!r}: {refusal}"
            if article.fault and not statistics.first_fault:
                statistics.first_fault = f"id {article.id!r}: {refusal}"
            continue
        statistics.articles += 1
        statistics.has_outlets |= bool(article.outlet)
        statistics.by_outlet[outlet_of(article)][folded_label(article)] += 1
        statistics.by_bucket[bucket_of(article)][folded_label(article)] += 1
        if article.label:
            statistics.spellings[article.label] += 1
    statistics.digest = digest.hexdigest()
    return statistics


def unchanged(articles: Iterable[Article], expected: str) -> Iterator[Article]:
    """A later pass, which fails at its end unless it has read what the first did."""
    digest = hashlib.sha256()
    for article in articles:
        digest.update(_as_bytes(article))
        yield article
    if digest.hexdigest() != expected:
        raise MeanRayError("the articles changed while they were being read; run this again")


def _as_bytes(article: Article) -> bytes:
    values = [getattr(article, name) or "" for name in ARTICLE_COLUMNS]
    # An error's own words hold the file's path, which is no part of the articles.
    return (
        "".join(f"{len(value)}:{value}" for value in values) + "!" * bool(article.error)
    ).encode()
