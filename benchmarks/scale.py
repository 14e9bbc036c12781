"""How the time and memory of `mean-ray prepare` grow with the corpus and the workers."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.large_runs import SECONDS_BETWEEN_SAMPLES, samples_of, write_repeated
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus

SMALL, MEDIUM, LARGE = 1_000, 10_000, 100_000
RUNS = ((SMALL, 2), (MEDIUM, 2), (LARGE, 2), (MEDIUM, 1), (LARGE, 1))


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
        write_repeated(real, size, corpus)
        command = ["prepare", str(corpus), f"--out={folder}/prepared", f"--workers={workers}"]
        samples = list(samples_of(command))
        peak = max(sample.megabytes for sample in samples)
        return Run(size, workers, round(samples[-1].seconds, 1), peak)
