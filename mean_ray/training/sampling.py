"""Outlet-balanced sampling: a large outlet must not teach a model its house style."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

from mean_ray.corpus.article import Article


@dataclass(frozen=True)
class Sample:
    """Each outlet's articles with the lowest hashes, so a larger sample contains a smaller one."""

    highest: Mapping[str | None, int] = field(default_factory=dict)

    @classmethod
    def of(cls, articles: Iterable[Article], per_outlet: int) -> Self:
        """All articles if `per_outlet` is 0, and all that name no outlet."""
        negated: dict[str | None, list[int]] = defaultdict(list)
        for article in articles if per_outlet else ():
            if article.outlet:
                heap = negated[article.outlet]
                push = heapq.heappush if len(heap) < per_outlet else heapq.heappushpop
                push(heap, -_rank(article))
        return cls({outlet: -heap[0] for outlet, heap in negated.items()})

    def holds(self, article: Article) -> bool:
        return article.outlet not in self.highest or _rank(article) <= self.highest[article.outlet]


def _rank(article: Article) -> int:
    """Labelled articles come first."""
    return zlib.crc32(article.text.encode()) + (0 if article.label else 2**32)
