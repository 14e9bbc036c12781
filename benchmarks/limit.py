"""The time and memory that an article at the limit takes, beside one a tenth as long."""

import re
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import mean_ray
from mean_ray.corpus.article import MAX_CHARACTERS
from mean_ray.corpus.sources import open_corpus

MODELS = ("leaning-fast", "hyperpartisan-fast")
SHORT = MAX_CHARACTERS // 10
SHORT_RUNS = 3
# Enough for one long text, the short ones and a warm-up, with none read twice.
ARTICLES = 600


def measure() -> dict[str, Any]:
    prose = "\n\n".join(article.content for article in islice(open_corpus("allsides"), ARTICLES))
    words = re.sub("[.!?]", "", prose).split()
    texts = {
        "prose": prose,
        "one sentence": " ".join(words),
        "tiny sentences": " ".join(map("{} {} {}.".format, words[::3], words[1::3], words[2::3])),
    }
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as processes:
        runs = {
            f"{model}, {kind}": processes.submit(_run, model, text).result()
            for model in MODELS
            for kind, text in texts.items()
        }
    return {
        "ratio": max(run["ratio"] for run in runs.values()),
        "runs": runs,
        "method": (
            f"Wall time of predict on {MAX_CHARACTERS:,} characters, over the median of "
            f"{SHORT_RUNS} other texts of {SHORT:,}, after one more to warm up. The text is "
            "AllSides training articles end to end, as they are, without any stop or line "
            "break, and with a stop after every third word; the ratio is the highest. "
            "Each has a new process, whose peak "
            "resident memory includes Python, the libraries and the model. The refused text is "
            "one character past the limit."
        ),
    }


def _run(model: str, text: str) -> dict[str, float]:
    predictor = mean_ray.load(model)

    def seconds(start: int, length: int) -> float:
        article = text[start : start + length]
        started = perf_counter()
        (answer,) = predictor.predict(article)
        spent = perf_counter() - started
        if len(article) != length or ("error" in answer) != (length > MAX_CHARACTERS):
            raise RuntimeError(f"{len(article):,} characters of {length:,} gave {answer}")
        return spent

    _, *short = (seconds(MAX_CHARACTERS + run * SHORT, SHORT) for run in range(1 + SHORT_RUNS))
    short_peak = _peak_megabytes()
    long = seconds(0, MAX_CHARACTERS)
    return {
        "ratio": round(long / median(short), 1),
        "short_seconds": round(median(short), 2),
        "seconds": round(long, 2),
        "short_peak_megabytes": short_peak,
        "peak_megabytes": _peak_megabytes(),
        "refusal_milliseconds": round(1000 * seconds(0, MAX_CHARACTERS + 1), 2),
    }


def _peak_megabytes() -> int:
    """From Linux itself, as `getrusage` would start from the parent process's peak."""
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 // 10**6
