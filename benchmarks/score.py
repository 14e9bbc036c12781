"""The driver's share of the CPU time of `mean-ray score`, and whether its memory grows.

`python -m benchmarks.score ARTICLES` runs another size.
"""

import json
import os
import sys
import tempfile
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
from mean_ray.corpus.sources import open_corpus
from mean_ray.workflows.executors import WORKERS

MODEL = "leaning-fast"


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
        "method": (
            f"The whole `mean-ray score {MODEL}` command with {workers} workers, on AllSides "
            "training articles repeated with distinct ids, in Parquet row groups of "
            f"{ROW_GROUP:,}. The driver's CPU time, with its imports and its part in starting Ray, "
            f"is over that of it and all Ray's processes, sampled every {SECONDS_BETWEEN_SAMPLES} "
            "s. Ray Data polls as it waits, so other work on the machine raises that share. A "
            "tenth is when that many of the files are written. Memory is the peak until then: the "
            "driver's resident set, and the proportional set of all."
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


if __name__ == "__main__":
    print(yaml.safe_dump(measure(int(sys.argv[1])), sort_keys=False))
