"""Times MEAN at the paper's size beside plain PyTorch, for the `train` and `infer` benchmarks."""

import random
from collections.abc import Callable
from copy import deepcopy
from statistics import median
from time import perf_counter
from typing import Any

import torch
from torch import nn

from benchmarks.plain_mean import PlainMean
from mean_ray.corpus.sources import open_corpus
from mean_ray.models.batch import Batch, Repeats
from mean_ray.models.mean import Mean, Shape
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.vectors import load_vectors

WIDTH, HEADS, ASPECTS, LABELS, ARTICLES = 300, 4, 5, 2, 10

Step = Callable[[Batch], None]


def compare(
    make_step: Callable[[nn.Module, torch.dtype], Step], work: str, batches: int, rounds: int
) -> dict[str, Any]:
    """Time `make_step(model, dtype)` on each side. `work` says in words what a step does."""
    torch.manual_seed(0)
    warm_up, *timed = real_batches(1 + batches)
    model = Mean(Shape(warm_up.words.shape[1], WIDTH, LABELS, WIDTH, HEADS, HEADS))
    dtype = choose_dtype("auto", "cpu")
    sides = {
        "plain": (PlainMean(model), torch.float32),
        "fp32": (deepcopy(model), torch.float32),
        "auto": (model, dtype),
    }
    _check_agreement(sides, warm_up)
    steps = {name: make_step(*side) for name, side in sides.items()}
    for step in steps.values():
        step(warm_up)
    seconds = _time_in_turns(steps, timed, rounds)
    tokens = sum(len(batch.words) for batch in timed)
    return {
        "ratio": round(seconds["plain"] / seconds["auto"], 2),
        "fp32_ratio": round(seconds["plain"] / seconds["fp32"], 2),
        "tokens_per_second": {name: round(tokens / spent) for name, spent in seconds.items()},
        "precision": str(dtype).removeprefix("torch."),
        "threads": torch.get_num_threads(),
        "method": (
            f"{work}; {WIDTH} wide, {HEADS} heads at both levels, {ASPECTS} random aspect vectors. "
            f"{batches} seeded batches of {ARTICLES} SemEval training articles ({tokens:,} tokens) "
            f"after one to warm up; sides take turns, and each batch counts with its median wall "
            f"time over {rounds} rounds. Plain is fp32 nn.LSTM on batches of sentences of like "
            "length, with words encoded once an article, the same weights, and outputs checked to "
            "agree."
        ),
    }


def real_batches(count: int) -> list[Batch]:
    articles = random.Random(0).sample(list(open_corpus("semeval")), count * ARTICLES)
    tokenizer, vectors = Tokenizer(), load_vectors("en_core_web_lg")
    batches = []
    for start in range(0, len(articles), ARTICLES):
        texts = [tokenizer(article.content) for article in articles[start : start + ARTICLES]]
        lengths = [torch.tensor(text.sentence_lengths, dtype=torch.long) for text in texts]
        batch = Batch(
            words=torch.cat([torch.tensor(vectors.embed(text.words)) for text in texts]),
            sentence_lengths=torch.cat(lengths),
            article_lengths=torch.tensor([len(sentences) for sentences in lengths]),
            aspects=torch.randn(ARTICLES, ASPECTS, WIDTH),
            aspect_counts=torch.full((ARTICLES,), ASPECTS),
            repeats=Repeats.of(vectors.rows([word for text in texts for word in text.words])),
        )
        batches.append(batch)
    return batches


@torch.no_grad()
def _check_agreement(sides: dict[str, tuple[nn.Module, torch.dtype]], batch: Batch) -> None:
    expected = sides["plain"][0](batch)
    for model, dtype in sides.values():
        with autocast("cpu", dtype):
            scores = model(batch)
        tolerance = 1e-6 if dtype == torch.float32 else 2e-3
        torch.testing.assert_close(scores, expected, rtol=0, atol=tolerance)


def _time_in_turns(steps: dict[str, Step], batches: list[Batch], rounds: int) -> dict[str, float]:
    """Taking turns spreads a busy spell of the machine over all sides."""
    samples: dict[str, list[list[float]]] = {name: [[] for _ in batches] for name in steps}
    for _ in range(rounds):
        for index, batch in enumerate(batches):
            for name, step in steps.items():
                start = perf_counter()
                step(batch)
                samples[name][index].append(perf_counter() - start)
    return {name: sum(map(median, by_batch)) for name, by_batch in samples.items()}
