"""Batches of documents, streamed from a prepared corpus."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import articles_of
from mean_ray.entities.documents import Document, documents_of
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens

# Articles are shuffled within this many shards, which bounds memory.
WINDOW_SHARDS = 16


@dataclass(frozen=True)
class Sample:
    """Balanced by outlet, since a large one must not teach a model its house style.

    It has each outlet's articles with the lowest hashes, so a larger sample contains a smaller one.
    """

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


class Share(NamedTuple):
    """One worker's part of a global batch. It may be empty."""

    documents: list[Document]
    batch_size: int


@dataclass(frozen=True)
class DataLoader:
    """Every worker sees the same global batches, so all take the same steps and none is dropped."""

    shards: Sequence[Location]
    held_out: bool
    labelled_only: bool = False
    sample: Sample = field(default_factory=Sample)

    def __iter__(self) -> Iterator[Document]:
        for table in self.tables():
            yield from documents_of(table)

    def tables(self) -> Iterator[pa.Table]:
        return map(self._read, self.shards)

    def shuffled_texts(self, seed: int) -> Iterator[Tokens]:
        return (share.documents[0].tokens for share in self.shares(1, [seed]))

    def thinned(self, most: int) -> Iterator[Document]:
        """About `most` at random, where all would not fit in memory."""
        rng, share = np.random.default_rng(0), most / max(self.label_counts().total(), 1)
        return (document for document in self if rng.random() < share)

    def label_counts(self) -> Counter[str | None]:
        return Counter(label for table in self.tables() for label in table["label"].to_pylist())

    def shares(
        self, batch_size: int, seed: Sequence[int], rank: int = 0, workers: int = 1
    ) -> Iterator[Share]:
        for batch in self._batches(batch_size, np.random.default_rng(seed)):
            # Dealing by length gives the workers about equal work.
            by_length = np.argsort(pc.list_value_length(batch["starts"]).to_numpy(), kind="stable")
            yield Share(documents_of(batch.take(by_length[rank::workers])), len(batch))

    def _batches(self, size: int, rng: np.random.Generator) -> Iterator[pa.Table]:
        order = rng.permutation(len(self.shards))
        left_over: list[pa.Table] = []
        for start in range(0, len(order), WINDOW_SHARDS):
            fresh = [self._read(self.shards[i]) for i in order[start : start + WINDOW_SHARDS]]
            window = pa.concat_tables(left_over + fresh)
            window = window.take(rng.permutation(len(window)))
            whole = len(window) - len(window) % size
            yield from (window.slice(offset, size) for offset in range(0, whole, size))
            left_over = [window.slice(whole)] if whole < len(window) else []
        yield from left_over

    def _read(self, shard: Location) -> pa.Table:
        table = shard.read_table()
        wanted = pc.equal(table["held_out"], self.held_out)
        if self.labelled_only:
            wanted = pc.and_(wanted, pc.is_valid(table["label"]))
        table = table.filter(wanted)
        if not self.sample.highest:
            return table
        return table.filter(pa.array(map(self.sample.holds, articles_of(table)), pa.bool_()))


def loaders_of(
    corpus: PreparedCorpus, per_outlet: int, labelled_only: bool
) -> tuple[DataLoader, DataLoader]:
    """For training and for validation."""
    shards, sample = corpus.shards(), Sample.of(corpus.articles(), per_outlet)
    return DataLoader(shards, False, labelled_only, sample), DataLoader(
        shards, True, labelled_only, sample
    )
