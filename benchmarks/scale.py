"""How the time and memory of `mean-ray prepare` grow with the corpus and the workers."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import psutil
import pyarrow.parquet as pq

from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import in_shards, table_of
from mean_ray.corpus.sources import open_corpus

SMALL, MEDIUM, LARGE = 1_000, 10_000, 100_000
RUNS = ((SMALL, 2), (MEDIUM, 2), (LARGE, 2), (MEDIUM, 1), (LARGE, 1))
SECONDS_BETWEEN_SAMPLES = 2


class Run(NamedTuple):
    articles: int
    workers: int
    seconds: float
    peak_megabytes: int


def measure() -> dict[str, Any]:
    real = list(open_corpus("allsides"))
    runs = {(size, workers): _prepare(real, size, workers) for size, workers in RUNS}

    def marginal(workers: int) -> float:
        """Seconds for each further thousand articles, which leaves out every fixed cost."""
        extra = runs[LARGE, workers].seconds - runs[MEDIUM, workers].seconds
        return 1000 * extra / (LARGE - MEDIUM)

    return {
        "ratio": round(marginal(1) / marginal(2), 2),
        "seconds_a_thousand": {"one worker": round(marginal(1), 2), "two": round(marginal(2), 2)},
        "runs": [run._asdict() for run in runs.values()],
        "method": (
            "The whole `mean-ray prepare` command on AllSides training articles, repeated to size. "
            f"The ratio is one worker's time over two workers' for the articles from {MEDIUM:,} to "
            f"{LARGE:,}. Memory is the proportional set size of the command and all Ray's "
            f"processes, sampled every {SECONDS_BETWEEN_SAMPLES} s."
        ),
    }


def _prepare(real: Sequence[Article], size: int, workers: int) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        corpus = Path(folder, "corpus.parquet")
        articles = (replace(real[number % len(real)], id=str(number)) for number in range(size))
        with pq.ParquetWriter(corpus, table_of([]).schema) as writer:
            for shard in in_shards(articles):
                writer.write_table(table_of(shard))

        command = [sys.executable, "-m", "mean_ray", "prepare", str(corpus)]
        command += [f"--out={folder}/prepared", f"--workers={workers}"]
        started, peak = time.perf_counter(), 0
        with subprocess.Popen(command, stdout=sys.stderr) as process:
            while process.returncode is None:
                peak = max(peak, _memory(process.pid))
                with suppress(subprocess.TimeoutExpired):
                    process.wait(SECONDS_BETWEEN_SAMPLES)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Run(size, workers, round(time.perf_counter() - started, 1), peak // 10**6)


def _memory(pid: int) -> int:
    root, total = psutil.Process(pid), 0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += process.memory_full_info().pss
    return total
