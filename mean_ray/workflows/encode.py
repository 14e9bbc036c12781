"""Contextual word vectors for a prepared corpus, computed once on Ray Data."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import torch

from mean_ray.cluster.capacity import total_gpus
from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import in_shards, table_of, write_shards
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import documents_of
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.text.encoded import Encoded
from mean_ray.text.encoder import Encoder
from mean_ray.training.contextual import Contextual, Projection
from mean_ray.training.feed import feeds_of

# A CPU takes about ten seconds over these, so progress shows and the workers end together.
ARTICLES_A_TASK = 12


def contextual_for(corpus: PreparedCorpus, config: Config, work: Location) -> Contextual | None:
    if not config.encoder.name:
        return None
    feeds = feeds_of(corpus, config.corpus.per_outlet, labelled_only=True)
    tables = (table for feed in feeds for table in feed.tables())
    return projected(corpus, config, encode_tables(tables, config, work))


def projected(corpus: PreparedCorpus, config: Config, encoded: Encoded) -> Contextual:
    training, _ = feeds_of(corpus, config.corpus.per_outlet, labelled_only=True)
    texts = training.shuffled_texts(config.seed)
    return Contextual(encoded, Projection.fit(texts, encoded, config.encoder.width))


def encode_articles(articles: Iterable[Article], config: Config, work: Location) -> Encoded:
    annotator = build_annotator(config, AliasTable(), None)  # Vectors don't depend on links.
    shards = in_shards(article for article in articles if not article.refusal)
    return encode_tables(map(annotator.annotate_table, map(table_of, shards)), config, work)


def encode_tables(tables: Iterable[pa.Table], config: Config, work: Location) -> Encoded:
    """The cache in `work`, now with every document of these tables."""
    encoded = Encoded.within(work, config.encoder)
    staging = encoded.folder.draft()
    try:
        if sources := write_shards(_missing(tables, encoded), staging):
            _encode(sources, encoded, config)
        else:
            note(f"Reusing the word vectors in {encoded.folder}.")
    finally:
        staging.remove()
    return encoded


def _missing(tables: Iterable[pa.Table], encoded: Encoded) -> Iterator[pa.Table]:
    for table in tables:
        is_new = [not encoded.holds(document.tokens) for document in documents_of(table)]
        new = table.filter(pa.array(is_new, pa.bool_()))
        yield from (new.slice(row, ARTICLES_A_TASK) for row in range(0, len(new), ARTICLES_A_TASK))


def _encode(sources: list[Location], encoded: Encoded, config: Config) -> None:
    with stage(f"Reading the articles with {config.encoder.name}") as advance:
        convert_shards(
            partial(_encode_table, Encoder(config.encoder), encoded),
            [Shard(source, source.parent / "done" / source.name) for source in sources],
            lambda done: advance(done, len(sources), f"{done / len(sources):.0%}"),
            on_gpus=total_gpus() > 0,
        )


def _encode_table(encoder: Encoder, encoded: Encoded, table: pa.Table) -> bytes:
    if torch.cuda.is_available():  # Ray shows a worker only the GPU that it was given.
        encoder.network.cuda()
    for document in documents_of(table):
        encoded.add(document.tokens, encoder)
    return b""
