"""A corpus's answers as numbered JSON Lines files, of which only the missing ones are made."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from mean_ray.address import open_model
from mean_ray.cluster.environment import cluster_address
from mean_ray.config.schema import Precision
from mean_ray.corpus.article import Article
from mean_ray.corpus.options import Data
from mean_ray.corpus.shards import SHARD_ARTICLES, SHARD_CHARACTERS, in_groups
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.statistics import CorpusStatistics, statistics_of, unchanged
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Format, fingerprint
from mean_ray.predictor import Predictor
from mean_ray.progress import Advance, console, note, stage
from mean_ray.storage import Location
from mean_ray.training.executor import Shard
from mean_ray.work_folder import alone_in, work_folder
from mean_ray.workflows.executors import PredictionCost, characters_to_read

SCORES = Format("set of scores", "scores.json", version=1)


def score(
    model: str,
    data: Data,
    out: Location,
    precision: Precision = "fp32",
    knowledge: Sequence[str] = (),
) -> CorpusStatistics:
    corpus, work, bundle = open_corpus(data), work_folder(out, data), open_model(model)
    predictor = Predictor(bundle, precision, work, knowledge)
    cost = PredictionCost.of(predictor.profile, on_cluster=bool(cluster_address()))
    statistics = statistics_of(corpus)
    if not statistics.articles:
        raise MeanRayError(f"nothing could be judged ({statistics.first_refusal})")
    key = fingerprint(predictor.key, statistics.digest)
    files = AnswerFiles(predictor, cost, out)
    with alone_in(out):
        SCORES.require_free_or_begun(out, key)
        if SCORES.holds(out):
            manifest = SCORES.read_manifest(out)
        else:
            manifest = {"key": key, "model": bundle.digest, "data": corpus.name}
            manifest["shard_characters"] = cost.shard_characters
        if "files" in manifest and manifest["finished"] and not files.missing(manifest["files"]):
            note(f"Reusing the scores in {out}.")
            return statistics
        SCORES.write_manifest(out, manifest | {"finished": False})
        # The files that are there fit only the cuts that the folder was begun with.
        size = manifest.get("shard_characters", SHARD_CHARACTERS)
        shards = in_groups(unchanged(corpus, statistics.digest), SHARD_ARTICLES, size)
        count = len(list(files.fill(shards)))
        SCORES.write_manifest(out, manifest | {"finished": True, "files": count})
    return statistics


Watched = Callable[[str], AbstractContextManager[Advance]]
"""Like `stage`: takes a title, and shows progress under it."""


@dataclass(frozen=True)
class AnswerFiles:
    predictor: Predictor
    cost: PredictionCost
    folder: Location

    def file(self, number: int) -> Location:
        return self.folder / f"{number:06d}.jsonl"

    def missing(self, count: int) -> list[int]:
        written = set(self.folder.files())
        return [number for number in range(count) if self.file(number) not in written]

    def fill(
        self, shards: Iterable[list[Article]], watched: Watched = stage
    ) -> Generator[Location, None, None]:
        """Each shard's file in order, as soon as it is there. Ray runs until this is closed."""
        staging = self.folder / ".staging"
        try:
            count, articles, sources, characters = 0, 0, {}, 0
            written = set(self.folder.files())
            # All is read before any answer is kept, as a reader may find a fault at its very end.
            for shard in shards:
                if self.file(count) not in written:
                    sources[count] = staging / f"{count:06d}.parquet"
                    sources[count].write_table(_table_of(shard))
                    characters += characters_to_read(shard)
                count, articles = count + 1, articles + len(shard)
            if len(sources) < count:
                note(f"Resuming: {count - len(sources):,} of {count:,} parts are done.")
            missing = [Shard(source, self.file(number)) for number, source in sources.items()]
            with (
                self.cost.executor(characters) as executor,
                watched(f"Scoring {articles:,} articles") as advance,
                closing(executor.convert(partial(_json_lines, self.predictor), missing)) as steps,
            ):
                given = 0
                for done in _shown(steps, count - len(sources), count, advance):
                    while given < done and self.file(given).exists():
                        yield self.file(given)
                        given += 1
                yield from map(self.file, range(given, count))
        finally:
            staging.remove()


def _shown(steps: Iterable[int], before: int, total: int, advance: Advance) -> Iterator[int]:
    """A log has no bar, so there it gets a line for each tenth."""
    tenths = 10 * before // total
    for done in (before + step for step in steps):
        advance(done, total, f"{done / total:.0%}")
        if not console.is_terminal and done < total and 10 * done // total > tenths:
            tenths = 10 * done // total
            note(f"{done / total:.0%} done")
        yield done


def _table_of(articles: list[Article]) -> pa.Table:
    """As JSON, which unlike a Parquet string can hold the half emoji that a refusal may quote."""
    return pa.table({"article": [json.dumps(vars(article)) for article in articles]})


def _json_lines(predictor: Predictor, table: pa.Table) -> bytes:
    articles = (Article(**json.loads(row)) for row in table["article"].to_pylist())
    return "".join(f"{json.dumps(answer)}\n" for answer in predictor.predict(articles)).encode()
