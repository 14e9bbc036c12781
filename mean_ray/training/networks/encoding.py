"""A frozen encoder's word vectors for a corpus, computed once."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import pyarrow as pa

from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import in_shards, table_of
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Document, documents_of
from mean_ray.progress import note
from mean_ray.systems.networks.contextual import Projection
from mean_ray.systems.networks.encoder import Encoder, EncodingCache
from mean_ray.systems.networks.system import Networks
from mean_ray.training.data_loader import loaders_of
from mean_ray.training.job import Job

# A CPU takes about five seconds over these, so progress shows and the workers end together.
ARTICLES_A_TASK = 12


def with_encoder(system: Networks, corpus: PreparedCorpus, job: Job) -> Networks:
    config = system.config
    if not config.encoder.name:
        return system
    loaders = loaders_of(corpus, config.corpus.per_outlet, labelled_only=True)
    cache = encode_tables((table for one in loaders for table in one.tables()), config, job)
    projection = Projection.fit(loaders[0].shuffled_texts(config.seed), cache, config.encoder.width)
    return replace(system, projection=projection, encode=cache)


def encode_articles(articles: Iterable[Article], config: Config, job: Job) -> None:
    annotator = build_annotator(config, AliasTable(), None)  # Vectors don't depend on links.
    shards = in_shards(article for article in articles if not article.refusal)
    encode_tables(map(annotator.annotate_table, map(table_of, shards)), config, job)


def encode_tables(tables: Iterable[pa.Table], config: Config, job: Job) -> EncodingCache:
    """The cache in the work folder, now with every document of these tables."""
    cache = EncodingCache.within(job.work, config.encoder)
    if first := next(missing := missing_from(tables, lambda one: cache.holds(one.tokens)), None):
        encoder = Encoder(config.encoder, on_cpu=job.executor.device == "cpu")
        convert = partial(_encode_table, encoder, cache)
        title = f"Reading the articles with {config.encoder.name}"
        job.convert_tables(title, convert, chain([first], missing), on_gpus=True)
    else:
        note(f"Reusing the word vectors in {cache.folder}.")
    return cache


def missing_from(
    tables: Iterable[pa.Table], holds: Callable[[Document], bool]
) -> Iterator[pa.Table]:
    """What a cache lacks, a task's worth at a time."""
    for table in tables:
        is_new = [not holds(document) for document in documents_of(table)]
        new = table.filter(pa.array(is_new, pa.bool_()))
        yield from (new.slice(row, ARTICLES_A_TASK) for row in range(0, len(new), ARTICLES_A_TASK))


def _encode_table(encoder: Encoder, cache: EncodingCache, table: pa.Table) -> bytes:
    cache.add([document.tokens for document in documents_of(table)], encoder.each)
    return b""
