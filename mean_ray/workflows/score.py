"""A corpus's answers as numbered JSON Lines files, of which only the missing ones are made."""

import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from mean_ray.address import open_model
from mean_ray.cluster.environment import cluster_address
from mean_ray.config.schema import Device, Precision
from mean_ray.corpus.conversion import Shard
from mean_ray.corpus.options import Data
from mean_ray.corpus.pieces import size_to_share
from mean_ray.corpus.shards import SHARD_ARTICLES, in_groups
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.staging import Excerpt, Staged, stage_corpus, staging_in
from mean_ray.corpus.statistics import CorpusStatistics
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Format, fingerprint, require_free
from mean_ray.predictor import Predictor
from mean_ray.progress import Advance, console, note, stage
from mean_ray.storage import Location
from mean_ray.systems import require_device
from mean_ray.work_folder import alone_in, work_folder
from mean_ray.workflows.executors import PredictionCost

SCORES = Format("set of scores", "scores.json", version=1)
# The manifest until the articles have been read, and so the job has a key.
_UNREAD = {"finished": False}


def score(
    model: str,
    data: Data,
    out: Location,
    precision: Precision = "fp32",
    knowledge: Sequence[str] = (),
    device: Device = "auto",
) -> CorpusStatistics:
    if not (on_cluster := bool(cluster_address())):
        require_device(device)
    corpus, work, bundle = open_corpus(data), work_folder(out, data), open_model(model)
    predictor = Predictor(bundle, precision, work, knowledge, device)
    cost = PredictionCost.of(predictor.profile, on_cluster, predictor.on_gpu)
    files, pieces = AnswerFiles(predictor, cost, out), corpus.pieces()
    with (
        alone_in(out),
        _claimed(out) as manifest,
        files.staging() as staging,
        cost.executor(size_to_share(pieces)) as readers,
    ):
        # All is read before any answer is kept, as a reader may find a fault at its very end.
        staged = stage_corpus(corpus, readers, staging, pieces)
        statistics = staged.statistics
        if not statistics.articles:
            raise MeanRayError(f"nothing could be judged ({statistics.first_refusal})")
        key = fingerprint(predictor.key, statistics.digest)
        if manifest == _UNREAD:
            manifest = {"key": key, "model": bundle.digest, "data": corpus.name}
            manifest["shard_characters"] = cost.shard_characters
        else:
            SCORES.require_free_or_begun(out, key)
        if "files" in manifest and manifest["finished"] and not files.missing(manifest["files"]):
            note(f"Reusing the scores in {out}.")
            return statistics
        SCORES.write_manifest(out, manifest | {"finished": False})
        # The files that are there fit only the cuts that the folder was begun with.
        count = len(list(files.fill(staged, manifest["shard_characters"])))
        SCORES.write_manifest(out, manifest | {"finished": True, "files": count})
    return statistics


@contextmanager
def _claimed(out: Location) -> Iterator[dict[str, Any]]:
    """The folder's manifest. A job that ends before it has a key leaves nothing behind."""
    existed = out.exists()
    if not SCORES.holds(out):
        require_free(out)
        SCORES.write_manifest(out, _UNREAD)
    manifest = SCORES.read_manifest(out)
    try:
        yield manifest
    finally:
        if manifest == _UNREAD and SCORES.holds(out) and SCORES.read_manifest(out) == _UNREAD:
            (out / SCORES.manifest if existed else out).remove()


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

    @contextmanager
    def staging(self) -> Iterator[Location]:
        parent = self.folder / ".staging"
        parent.remove()  # What a command that was killed has left.
        try:
            with staging_in(parent) as folder:
                yield folder
        finally:
            parent.remove()

    def fill(
        self, staged: Staged, shard_characters: int, watched: Watched = stage
    ) -> Generator[Location, None, None]:
        """Each shard's file in order, as soon as it is there. Ray runs until this is closed."""
        count, articles, missing, characters = 0, 0, [], 0
        written = set(self.folder.files())
        for shard in in_groups(staged, SHARD_ARTICLES, shard_characters):
            if self.file(count) not in written:
                missing.append(Shard(staged.excerpt(shard), self.file(count)))
                characters += sum(one.length for one in shard if not one.entry.refusal)
            count, articles = count + 1, articles + len(shard)
        if len(missing) < count:
            note(f"Resuming: {count - len(missing):,} of {count:,} parts are done.")
        convert = partial(_json_lines, self.predictor)
        with (
            self.cost.executor(characters) as executor,
            watched(f"Scoring {articles:,} articles") as advance,
            closing(executor.convert(convert, missing, self.cost.on_gpu)) as steps,
        ):
            given = 0
            for done in _shown(steps, count - len(missing), count, advance):
                while given < done and self.file(given).exists():
                    yield self.file(given)
                    given += 1
            yield from map(self.file, range(given, count))


def _shown(steps: Iterable[int], before: int, total: int, advance: Advance) -> Iterator[int]:
    """A log has no bar, so there it gets a line for each tenth."""
    tenths = 10 * before // total
    for done in (before + step for step in steps):
        advance(done, total, f"{done / total:.0%}")
        if not console.is_terminal and done < total and 10 * done // total > tenths:
            tenths = 10 * done // total
            note(f"{done / total:.0%} done")
        yield done


def _json_lines(predictor: Predictor, articles: Excerpt) -> bytes:
    return "".join(f"{json.dumps(answer)}\n" for answer in predictor.predict(articles)).encode()
