"""Contextual word vectors for a prepared corpus, computed once on Ray Data."""

from collections.abc import Iterator
from functools import partial

import pyarrow as pa
import torch

from mean_ray.cluster.capacity import total_gpus
from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.config.schema import Config
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import write_shards
from mean_ray.entities.documents import documents_of
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.text.encoded import Encoded
from mean_ray.text.encoder import Encoder
from mean_ray.training.contextual import Contextual, Projection
from mean_ray.training.feed import Feed, feeds_of

# A CPU takes about ten seconds over these, so progress shows and the workers end together.
ARTICLES_A_TASK = 12


def contextual_for(corpus: PreparedCorpus, config: Config, work: Location) -> Contextual | None:
    if not config.encoder.name:
        return None
    encoded = Encoded.within(work, config.encoder)
    training, validation = feeds_of(corpus, config.corpus.per_outlet, labelled_only=True)
    staging = encoded.folder.draft()
    try:
        missing = (table for feed in (training, validation) for table in _missing(feed, encoded))
        if sources := write_shards(missing, staging):
            _encode(sources, encoded, config)
        else:
            note(f"Reusing the word vectors in {encoded.folder}.")
    finally:
        staging.remove()
    texts = (share.documents[0].tokens for share in training.shares(1, [config.seed]))
    return Contextual(encoded, Projection.fit(texts, encoded, config.encoder.width))


def _missing(feed: Feed, encoded: Encoded) -> Iterator[pa.Table]:
    for table in feed.tables():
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
