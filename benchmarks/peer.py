"""Ready-made models on whole articles, beside a BERT-base pipeline on 512 tokens."""

import subprocess
import sys
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

import numpy as np
import torch
import transformers

import mean_ray
from benchmarks.matrix_work import SIDE, best_flops_a_second, count_flops
from mean_ray.corpus.sources import open_corpus
from mean_ray.models.precision import choose_dtype
from mean_ray.resources.hub import locate_encoder

FAST, UNDERSTUDIED, ACCURATE = "leaning-fast", "hyperpartisan-fast", "leaning"
BERT, BERT_COMMIT = "google-bert/bert-base-cased", "cd5ef92a9fb2f889e972770a36d4ed042daf221e"
BERT_TOKENS = 512
ARTICLES, TURNS = 48, 3
# The fast model takes a moment over those, so it also reads a longer run.
WARM_UP_ARTICLES, LONG_RUN_ARTICLES = 200, 400
# Without the hardware for it, bf16 is too slow to read them all.
BF16_SECONDS = 20

Read = Callable[[list[str]], object]


def measure() -> dict[str, Any]:
    timed, warm_up, long_run = _samples(ARTICLES, WARM_UP_ARTICLES, LONG_RUN_ARTICLES)
    turns = [timed[turn::TURNS] for turn in range(TURNS)]
    names = (FAST, UNDERSTUDIED, ACCURATE)
    ours: dict[str, Read] = {name: mean_ray.load(name).predict for name in names}
    sides, bf16 = ours | {"bert": _pipeline()}, _pipeline(dtype=torch.bfloat16)
    for name, read in sides.items():
        read(warm_up if name in (FAST, UNDERSTUDIED) else warm_up[:2])
    bf16([warm_up[0][:100]])

    seconds: dict[str, list[float]] = {name: [] for name in sides}
    bf16_seconds: list[float] = []
    for done, texts in enumerate(turns, 1):
        for name, read in sides.items():
            seconds[name].append(_seconds(read, texts))
        for text in texts:
            if sum(bf16_seconds) < BF16_SECONDS * done / TURNS:
                bf16_seconds.append(_seconds(bf16, [text]))
    speeds = {name: len(timed) / sum(spent) for name, spent in seconds.items()}
    speeds["bert in bf16"] = len(bf16_seconds) / sum(bf16_seconds)
    long_run_speed = len(long_run) / _seconds(ours[FAST], long_run)
    best = best_flops_a_second()

    def figures(name: str) -> dict[str, float]:
        flops = count_flops(partial(ours[name], turns[0]))
        return {
            "ratio": round(speeds[name] / speeds["bert"], 2),
            "bf16_ratio": round(speeds[name] / speeds["bert in bf16"], 2),
            "gigaflops_an_article": round(flops / len(turns[0]) / 1e9, 3),
            "share_of_matrix_throughput": round(flops / seconds[name][0] / best, 3),
            "seconds_to_first_answer": round(_seconds_to_first_answer(name, timed[0]), 1),
        }

    models = {name: figures(name) for name in ours}
    return {
        "ratio": models[FAST]["ratio"],
        "models": models,
        "articles_a_second": {name: round(speed, 2) for name, speed in speeds.items()},
        "long_run_articles_a_second": round(long_run_speed, 2),
        "characters_an_article": sum(map(len, timed)) // len(timed),
        "hardware_has_bf16": choose_dtype("auto", "cpu") == torch.bfloat16,
        "bf16_articles": len(bf16_seconds),
        "matrix_gigaflops_a_second": round(best / 1e9),
        "threads": torch.get_num_threads(),
        "method": (
            f"Wall time on the same {len(timed)} evenly spaced AllSides training articles, which "
            f"the sides read once, in {TURNS} turns each, with all threads. Ours is "
            f"mean_ray.load(...).predict on whole raw texts in fp32. The peer is a default "
            f"transformers text-classification pipeline on {BERT} with an untrained head, cut at "
            f"{BERT_TOKENS} tokens; in bf16 it stops after about {BF16_SECONDS} s. All warm up on "
            f"other articles, the fast models on {WARM_UP_ARTICLES}; {FAST}'s long run is "
            f"{LONG_RUN_ARTICLES} more. The share is the FLOPs of the matrix products run in the "
            "first turn, padding included, over that turn's whole time, against the best rate of "
            f"a {SIDE}-square fp32 product. The first answer is timed from the start of a new "
            "process, with its files already on the machine."
        ),
    }


def _samples(*sizes: int) -> list[list[str]]:
    """Evenly spaced articles that a model answers, none of them in two samples."""
    left = list(dict.fromkeys(a.content for a in open_corpus("allsides") if not a.refusal))
    samples = []
    for size in sizes:
        places = np.linspace(len(left) - 1, 0, size, dtype=int)
        samples.append([left.pop(place) for place in places])
    return samples


def _pipeline(**options: Any) -> Read:
    transformers.logging.set_verbosity_error()
    folder, _ = locate_encoder(BERT, BERT_COMMIT)
    classify = transformers.pipeline("text-classification", str(folder), device="cpu", **options)
    return partial(classify, truncation=True, max_length=BERT_TOKENS)


def _seconds(read: Read, texts: list[str]) -> float:
    started = perf_counter()
    read(texts)
    return perf_counter() - started


def _seconds_to_first_answer(model: str, text: str) -> float:
    script = "import sys, mean_ray; print(ascii(mean_ray.load(sys.argv[1]).predict(sys.argv[2])))"
    started = perf_counter()
    command = [sys.executable, "-u", "-c", script, model, text]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        seconds = perf_counter() - started
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command[:-1])
    return seconds
