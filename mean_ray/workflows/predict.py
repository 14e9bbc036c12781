"""Each record with its answer: from this process, or for a large input from a private Ray."""

import hashlib
import json
import os
import shutil
import sys
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import (
    AbstractContextManager,
    closing,
    contextmanager,
    nullcontext,
    suppress,
)
from pathlib import Path
from tempfile import TemporaryFile

import mean_ray
from mean_ray.answers import Answer
from mean_ray.cluster.environment import keep_to_this_machine
from mean_ray.corpus.conversion import OneByOne
from mean_ray.corpus.readers import Record
from mean_ray.corpus.sources import Corpus
from mean_ray.corpus.staging import stage_corpus
from mean_ray.manifest import fingerprint
from mean_ray.predictor import Predictor
from mean_ray.progress import Advance, note, stage
from mean_ray.resources.locate import cache_folder
from mean_ray.storage import Location, Spool
from mean_ray.work_folder import alone_in
from mean_ray.workflows.executors import PredictionCost
from mean_ray.workflows.score import AnswerFiles, Watched

DAYS_KEPT = 7


@contextmanager
def answered(
    predictor: Predictor, records: Iterable[Record], is_printed: bool
) -> Iterator[Iterator[tuple[Record, Answer]]]:
    """Work files are removed only if the block ends well, so a failed write loses no answer.

    Answers that are printed show the progress of a small input, and on a terminal of any input.
    """
    cost = PredictionCost.of(predictor.profile, on_gpu=predictor.on_gpu)
    with TemporaryFile() as file:
        # Records are read once, since pages are slow to extract and files may change.
        spool, digest, characters = Spool[Record](file), hashlib.sha256(), 0
        for record in records:
            spool.append(record)
            digest.update(json.dumps(vars(record.article)).encode())
            characters += 0 if record.article.fault else record.article.length
        job = (predictor.key, digest.hexdigest(), cost.shard_characters)
        work = Location.of(_unfinished() / fingerprint(mean_ray.__version__, *job))
        is_begun = os.access(work.path, os.W_OK)
        if not ((is_begun or cost.is_large(characters)) and _has_private_folder()):
            watched: Watched = _unwatched if is_printed else stage
            with closing(_in_this_process(predictor, spool, watched)) as answers:
                yield zip(spool, answers, strict=True)
            return
        keep_to_this_machine()
        watched = _unwatched if is_printed and sys.stdout.isatty() else stage
        with alone_in(work):
            note(f"If this is interrupted, the same command resumes from {work}.")
            files = AnswerFiles(predictor, cost, work)
            with files.staging() as staging:
                staged = stage_corpus(Corpus("the input", spool.__iter__), OneByOne(), staging)
                with closing(files.fill(staged, cost.shard_characters, watched)) as parts:
                    lines = (line for part in parts for line in part.read_bytes().splitlines())
                    yield zip(spool, map(json.loads, lines), strict=True)
            work.remove()


def _in_this_process(
    predictor: Predictor, spool: Spool[Record], watched: Watched
) -> Generator[Answer, None, None]:
    with watched(f"Scoring {spool.count:,} articles") as advance:
        for done, (_, answer) in enumerate(
            predictor.stream(record.article for record in spool), start=1
        ):
            advance(done, spool.count, f"{done / spool.count:.0%}")
            yield answer


def _unwatched(_: str) -> AbstractContextManager[Advance]:
    return nullcontext(lambda *_: None)


def _unfinished() -> Path:
    return cache_folder() / "unfinished-predictions"


def _has_private_folder() -> bool:
    """Makes the folder of work files, and clears it of those that nobody came back for."""
    folder = _unfinished()
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        note(f"Going on in one process, which cannot resume: {error}")
        return False
    for work in folder.iterdir():
        with suppress(OSError):  # Another command may be removing it.
            if time.time() - work.stat().st_mtime > DAYS_KEPT * 86_400:
                shutil.rmtree(work)
    return True
