"""Articles' features, measured once on Ray Data."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import pyarrow as pa
import torch

from mean_ray.cluster.capacity import total_gpus
from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.cluster.session import ray_session
from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import SHARD_CHARACTERS, articles_of, in_groups, table_of, write_shards
from mean_ray.features.cache import FeatureCache
from mean_ray.features.groups import Measure
from mean_ray.features.sentence_encoder import SentenceEncoder
from mean_ray.progress import note, stage
from mean_ray.storage import Location

# With an encoder, a CPU takes under a minute over these.
ARTICLES_A_TASK = 32


def featurize(articles: Iterable[Article], config: Config, work: Location) -> None:
    """Adds to the work folder's cache whatever it lacks. `config` must be pinned."""
    fill(FeatureCache(work, config), articles, work)


def fill(cache: FeatureCache, articles: Iterable[Article], work: Location) -> None:
    lacking: set[str] = set()

    def missing() -> Iterator[Article]:
        for article in articles:
            if (groups := cache.lacks(article)) and not article.refusal:
                lacking.update(groups)
                yield article

    staging = (work / "features").draft()
    try:
        tables = map(table_of, in_groups(missing(), ARTICLES_A_TASK, SHARD_CHARACTERS))
        if sources := write_shards(tables, staging):
            _measure(sources, cache, sorted(lacking))
        elif cache.folders:
            note(f"Reusing the features in {work}.")
    finally:
        staging.remove()


def _measure(sources: list[Location], cache: FeatureCache, groups: list[str]) -> None:
    measures = cache.sources.measures(groups)
    with ray_session(), stage(f"Measuring {', '.join(groups)}") as advance:
        convert_shards(
            partial(_measure_table, cache, measures),
            [Shard(source, source.parent / "done" / source.name) for source in sources],
            lambda done: advance(done, len(sources), f"{done / len(sources):.0%}"),
            on_gpus="sentence_encoder" in groups and total_gpus() > 0,
        )


def _measure_table(cache: FeatureCache, measures: Mapping[str, Measure], table: pa.Table) -> bytes:
    encoder = measures.get("sentence_encoder")
    if isinstance(encoder, SentenceEncoder) and torch.cuda.is_available():
        encoder.network.cuda()
    cache.add(articles_of(table), measures)
    return b""
