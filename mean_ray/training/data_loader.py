"""Batches for the training loop, from a list or streamed from a prepared corpus."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, Self, TypeVar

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

Example = TypeVar("Example")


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


class Share(NamedTuple, Generic[Example]):
    """One worker's part of a global batch. It may be empty."""

    examples: list[Example]
    batch_size: int


class Loader(Protocol[Example]):
    """Every worker sees the same global batches, so all take the same steps and none is dropped."""

    def count(self) -> int: ...

    def shares(
        self, batch_size: int, seed: Sequence[int], rank: int = 0, workers: int = 1
    ) -> Iterator[Share[Example]]: ...


@dataclass(frozen=True)
class ListLoader(Generic[Example]):
    """For examples that fit in memory. `sizes` tell how much work each is."""

    examples: Sequence[Example]
    sizes: Sequence[int]

    def count(self) -> int:
        return len(self.examples)

    def shares(
        self, batch_size: int, seed: Sequence[int], rank: int = 0, workers: int = 1
    ) -> Iterator[Share[Example]]:
        order = np.random.default_rng(seed).permutation(self.count()).tolist()
        for start in range(0, len(order), batch_size):
            batch = sorted(order[start : start + batch_size], key=self.sizes.__getitem__)
            # Dealt there and back, so that no worker always gets the longer ones.
            turns = (rank, 2 * workers - 1 - rank)
            own = [n for place, n in enumerate(batch) if place % (2 * workers) in turns]
            yield Share([self.examples[n] for n in own], len(batch))


@dataclass(frozen=True)
class DataLoader:
    """The documents on one side of a prepared corpus's split."""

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
        return (share.examples[0].tokens for share in self.shares(1, [seed]))

    def thinned(self, most: int) -> Iterator[Document]:
        """About `most` at random, where all would not fit in memory."""
        rng, share = np.random.default_rng(0), most / max(self.count(), 1)
        return (document for document in self if rng.random() < share)

    def count(self) -> int:
        return sum(map(len, self.tables()))

    def label_counts(self) -> Counter[str | None]:
        return Counter(label for table in self.tables() for label in table["label"].to_pylist())

    def shares(
        self, batch_size: int, seed: Sequence[int], rank: int = 0, workers: int = 1
    ) -> Iterator[Share[Document]]:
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
