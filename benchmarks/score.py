"""The driver's share of the CPU time of `mean-ray score`, and whether its memory grows.

`python -m benchmarks.score ARTICLES` runs another size.
"""

import json
import os
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

import yaml

from benchmarks.large_runs import (
    ROW_GROUP,
    SECONDS_BETWEEN_SAMPLES,
    Sample,
    samples_of,
    write_repeated,
)
from mean_ray.corpus.conversion import OneByOne, Shard
from mean_ray.corpus.pieces import PIECE_ROWS
from mean_ray.corpus.shards import SHARD_ARTICLES, in_shards
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.staging import Staged, stage_corpus
from mean_ray.storage import Location
from mean_ray.workflows.executors import WORKERS

MODEL = "leaning-fast"
FEW_SHARDS, MANY_SHARDS = 200, 2000


def measure(size: int = 100_000) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        corpus, out = Path(folder, "corpus.parquet"), Path(folder, "scores")
        write_repeated(list(open_corpus("allsides")), size, corpus)
        command = ["score", MODEL, str(corpus), f"--out={out}"]
        workers = os.environ.get(WORKERS, "2")
        timeline = [
            (sample, len(list(out.glob("*.jsonl"))))
            for sample in samples_of(command, {WORKERS: workers})
        ]
        files = sorted(out.glob("*.jsonl"))
        ids = [json.loads(line)["id"] for file in files for line in file.read_text().splitlines()]

    samples = [sample for sample, _ in timeline]
    tenth = next(n for n, (_, written) in enumerate(timeline) if 10 * written >= len(files))
    early, last = samples[tenth], samples[-1]
    driver, everyone = last.driver_cpu_seconds, last.cpu_seconds
    return {
        "driver_percent": round(100 * driver / everyone, 2),
        "each_id_once_in_order": ids == list(map(str, range(size))),
        "articles": size,
        "files": len(files),
        "at_a_tenth": _used(early, samples[: tenth + 1]),
        "at_the_end": _used(last, samples),
        "driver_microseconds_an_article": _driver_microseconds(),
        "method": (
            f"The whole `mean-ray score {MODEL}` command with {workers} workers, on AllSides "
            "training articles repeated with distinct ids, in Parquet row groups of "
            f"{ROW_GROUP:,}. The driver's CPU time, with its imports and its part in starting Ray, "
            f"is over that of it and all Ray's processes, sampled every {SECONDS_BETWEEN_SAMPLES} "
            "s. Ray Data polls as it waits, so other work on the machine raises that share. A "
            "tenth is when that many of the files are written. Memory is the peak until then: the "
            "driver's resident set, and the proportional set of all. The microseconds are timed "
            "apart: counting and cutting 100,000 articles' entries, and "
            "handing out shards that take no work."
        ),
    }


def _used(now: Sample, so_far: list[Sample]) -> dict[str, float]:
    return {
        "seconds": round(now.seconds),
        "cpu_seconds": round(now.cpu_seconds, 1),
        "driver_cpu_seconds": round(now.driver_cpu_seconds, 2),
        "peak_megabytes": max(sample.megabytes for sample in so_far),
        "driver_peak_megabytes": max(sample.driver_megabytes for sample in so_far),
    }


def _driver_microseconds() -> dict[str, float]:
    """What grows with the articles, and so bounds a large cluster."""
    from mean_ray.cluster.data import conversions
    from mean_ray.cluster.session import ray_session

    with tempfile.TemporaryDirectory() as name:
        folder = Location.of(name)
        write_repeated(list(open_corpus("allsides:test")), 1000, Path(name, "few.parquet"))
        few = stage_corpus(open_corpus(f"{name}/few.parquet"), OneByOne(), folder)
        staged, started = Staged(folder, 100 * few.indexes), time.process_time()
        deque(map(staged.excerpt, in_shards(staged)), maxlen=0)
        articles = staged.statistics.articles + staged.statistics.refused
        cutting = (time.process_time() - started) / articles

        def seconds_for(count: int) -> float:
            shards = [Shard(0, folder / str(count) / str(number)) for number in range(count)]
            started = time.process_time()
            deque(conversions(bytes, shards, lambda: 2), maxlen=0)
            return time.process_time() - started

        with ray_session():
            _, few_seconds, many_seconds = map(seconds_for, (2, FEW_SHARDS, MANY_SHARDS))
    a_shard = (many_seconds - few_seconds) / (MANY_SHARDS - FEW_SHARDS)
    handing_out = a_shard / SHARD_ARTICLES + a_shard / PIECE_ROWS
    return {"cutting": round(1e6 * cutting, 1), "handing_out": round(1e6 * handing_out, 1)}


if __name__ == "__main__":
    print(yaml.safe_dump(measure(int(sys.argv[1])), sort_keys=False))
