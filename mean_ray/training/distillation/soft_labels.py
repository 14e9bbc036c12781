"""A teacher's soft labels for an article and its passages, each read as if it were an article."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.entities.documents import Document, documents_of
from mean_ray.manifest import fingerprint
from mean_ray.storage import to_parquet
from mean_ray.text.tokens import Tokens
from mean_ray.training.executor import Shard

if TYPE_CHECKING:
    from mean_ray.systems.networks.system import Networks
    from mean_ray.training.job import Job

# Keeps the logit of a certain answer finite.
LEAST_PROBABILITY = 1e-6
# In sentences. Short passages show which words a label comes from, as whole articles cannot.
LONG, SHORT = 8, 2

# For each article's key, the teacher's centred logits: [passages, labels].
SoftLabels = dict[str, NDArray[np.float32]]


class Passage(NamedTuple):
    document: Document
    # Its tokens in the whole article.
    span: slice

    @classmethod
    def whole(cls, document: Document) -> Self:
        return cls(document, slice(0, len(document.tokens)))

    @classmethod
    def of(cls, whole: Document, first: int, end: int) -> Self:
        tokens = whole.tokens
        span = slice(*tokens.sentence_bounds[[first, end]].tolist())
        starts, ends = tokens.starts[span], tokens.ends[span]
        text, shift = tokens.text[starts[0] : ends[-1]], starts[0]
        own = Tokens(text, starts - shift, ends - shift, tokens.sentence_lengths[first:end])
        mentions = [
            one._replace(start=one.start - span.start, end=one.end - span.start)
            for one in whole.mentions
            if span.start <= one.start < span.stop
        ]
        article = replace(whole.article, title="") if first else whole.article
        return cls(Document(article, own, mentions), span)


def key_of(document: Document) -> str:
    return fingerprint(document.tokens.text)


def cut(document: Document, size: int) -> Iterator[Passage]:
    """Into nearly equal runs of about `size` sentences."""
    count = len(document.tokens.sentence_lengths)
    bounds = np.linspace(0, count, max(round(count / size), 1) + 1).astype(int).tolist()
    return (Passage.of(document, first, end) for first, end in pairwise(bounds))


def passages(document: Document) -> list[Passage]:
    """In the order of the soft labels: the whole article, its long passages, its short ones."""
    return [Passage.whole(document), *cut(document, LONG), *cut(document, SHORT)]


def soft_labels_of(
    teacher: "Networks", digest: str, corpus: PreparedCorpus, job: "Job"
) -> SoftLabels:
    folder = job.work / f"soft-labels-{fingerprint(digest, corpus.summary.key)}"
    shards = [Shard(source, folder / source.name) for source in corpus.shards()]
    if not all(shard.target.exists() for shard in shards):
        job.convert("Asking the teacher", partial(_labelled, teacher), shards)
    return {
        row["key"]: np.array(row["logits"], np.float32)
        for shard in shards
        for row in shard.target.read_table().to_pylist()
    }


def _labelled(teacher: "Networks", table: pa.Table) -> bytes:
    rows = [
        {"key": key_of(document), "logits": soft_labels_on(teacher, document).tolist()}
        for document in documents_of(table)
    ]
    return to_parquet(pa.Table.from_pylist(rows))


def soft_labels_on(teacher: "Networks", document: Document) -> NDArray[np.float32]:
    """The encoder reads the article once, and the passages take their part of that."""
    vectors, parts = teacher.collator.word_vectors(document.tokens), passages(document)
    answers = teacher.predict([one.document for one in parts], [vectors[one.span] for one in parts])
    probabilities = np.array([list(answer["probabilities"].values()) for answer in answers])
    logits = np.log(probabilities.clip(min=LEAST_PROBABILITY), dtype=np.float32)
    return logits - logits.mean(axis=1, keepdims=True)
