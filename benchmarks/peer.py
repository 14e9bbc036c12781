"""Ready-made models on whole articles, beside BERT-base on 512 tokens, and TF-IDF."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from random import Random
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import torch
import transformers
from threadpoolctl import threadpool_limits

import mean_ray
from mean_ray.config.presets import PRESETS
from mean_ray.config.settings import configure
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.models.frozen import FrozenEncoder
from mean_ray.predictor import Predictor
from mean_ray.resources.hub import locate_encoder
from mean_ray.storage import Location
from mean_ray.systems import pinned
from mean_ray.systems.regression.groups import Expanded
from mean_ray.systems.regression.measures import FeatureCache, Sources, values_of_each
from mean_ray.systems.regression.system import Regression
from mean_ray.text.transformer import Transformer
from mean_ray.training.regression import fit_regression

FAST, ACCURATE = ("leaning-fast", "hyperpartisan-fast"), ("leaning", "hyperpartisan")
BERT, BERT_TOKENS = "google-bert/bert-base-cased", 512
# In articles: for the sides without an encoder, and for those with one.
MANY, FEW = 300, 18
WARM_UP_MANY, WARM_UP_FEW, TFIDF_TRAINING = 200, 4, 60
TURNS = 3

Read = Callable[[list[str]], object]


def measure() -> dict[str, Any]:
    warm_up, first, second = _samples(WARM_UP_MANY, MANY, MANY)
    ready: dict[str, Read] = {name: mean_ray.load(name).predict for name in (*FAST, *ACCURATE)}
    quick = {name: ready[name] for name in FAST} | {"tfidf": _tfidf(warm_up[:TFIDF_TRAINING])}
    slow = {name: ready[name] for name in ACCURATE} | {"vernon-fenwick": _vernon_fenwick()}
    slow |= {"bert in int8": _bert_in_int8(), "bert": _pipeline()}
    for name, read in (quick | slow).items():
        read([one.content for one in warm_up[: WARM_UP_MANY if name in quick else WARM_UP_FEW]])

    speeds = _speeds(quick, slow, first)
    with _one_thread():
        alone = _speeds(quick, slow, second)
    starts = _starts(warm_up[0].content)
    sides = {
        name: {
            "articles_a_second": round(speed, 2),
            "ratio": round(speed / speeds["bert"], 2),
            "one_thread_ratio": round(alone[name] / alone["bert"], 2),
        }
        for name, speed in speeds.items()
    }
    for name in ready:
        sides[name]["seconds_to_first_answer"] = round(starts[name], 2)
        sides[name]["first_answer_ratio"] = round(starts[name] / starts["torch"], 2)
    return {
        "ratio": sides[FAST[0]]["ratio"],
        "sides": sides,
        "seconds_to_import_torch": round(starts["torch"], 2),
        "characters_an_article": sum(len(one.content) for one in first + second) // (2 * MANY),
        "threads": torch.get_num_threads(),
        "method": (
            f"Wall time on random AllSides training articles that the process has not met, in "
            f"{TURNS} turns a side: {MANY} for the fast models and TF-IDF, and for the rest {FEW} "
            "of those, evenly spaced by length. As many others are then read on one thread. A "
            "ratio is to `bert`, a default transformers text-classification pipeline on "
            f"{BERT} with an untrained head, cut at {BERT_TOKENS} tokens. `bert in int8` is the "
            "same encoder on our runtime. The others read whole raw texts: the ready-made models "
            f"by mean_ray.load(...).predict, as does the preset `tfidf`, fitted to "
            f"{TFIDF_TRAINING} articles; `vernon-fenwick` measures its features. All warm up on "
            "other articles. A first answer is timed from the start of a new process, with its "
            f"files on the machine, against one that imports torch; each is the median of {TURNS}."
        ),
    }


def _samples(*sizes: int) -> list[list[Article]]:
    """Articles that a model answers, none of them in two samples."""
    left = [*{article.content: article for article in open_corpus("allsides")}.values()]
    Random(0).shuffle(left)
    answered = (article for article in left if not article.refusal)
    return [[next(answered) for _ in range(size)] for size in sizes]


def _speeds(
    quick: dict[str, Read], slow: dict[str, Read], articles: list[Article]
) -> dict[str, float]:
    """Articles a second. Taking turns spreads a busy spell of the machine over all sides."""
    many = [article.content for article in articles]
    by_length = sorted(many, key=len)
    few = [by_length[int((place + 0.5) * MANY / FEW)] for place in range(FEW)]
    seconds = dict.fromkeys(quick | slow, 0.0)
    for turn in range(TURNS):
        for name, read in (quick | slow).items():
            started = perf_counter()
            read((many if name in quick else few)[turn::TURNS])
            seconds[name] += perf_counter() - started
    return {name: (MANY if name in quick else FEW) / spent for name, spent in seconds.items()}


@contextmanager
def _one_thread() -> Iterator[None]:
    with ExitStack() as restoring:
        restoring.callback(torch.set_num_threads, torch.get_num_threads())
        restoring.enter_context(threadpool_limits(1))
        torch.set_num_threads(1)
        if sys.platform == "linux":  # Any thread that is started then shares this core.
            cores = os.sched_getaffinity(0)
            restoring.callback(os.sched_setaffinity, 0, cores)
            os.sched_setaffinity(0, {min(cores)})
        yield


def _pipeline() -> Read:
    transformers.logging.set_verbosity_error()
    folder = str(locate_encoder(BERT)[0])
    classify = transformers.pipeline("text-classification", folder, device="cpu")
    return partial(classify, truncation=True, max_length=BERT_TOKENS)


def _bert_in_int8() -> Read:
    bert = FrozenEncoder(Transformer.named(BERT, ""), int8=True)

    def read(texts: list[str]) -> object:
        openings = [[bert.tokenizer([text])[0][: BERT_TOKENS - 2]] for text in texts]
        return bert(openings, lambda _, states: states[0].clone())

    return read


def _tfidf(articles: list[Article]) -> Read:
    with TemporaryDirectory() as work:
        cache = FeatureCache(Location.of(work), configure(PRESETS["tfidf"]))
        cache.add(articles, {})
        bundle = fit_regression(articles, cache)
    assert isinstance(bundle.system, Regression)
    return Predictor(replace(bundle, system=replace(bundle.system, cache=None))).predict


def _vernon_fenwick() -> Read:
    sources = Sources.of(config := pinned(configure(PRESETS["vernon-fenwick"])))
    tokenize, measures = sources.tokenizer(), sources.measures(config.features.groups)

    def read(texts: list[str]) -> object:
        expanded = [Expanded.of(tokenize(text)) for text in texts]
        return [values_of_each(expanded, measure) for measure in measures.values()]

    return read


def _starts(text: str) -> dict[str, float]:
    """A new process's seconds to each model's first answer, and to torch's import."""
    answer = "import sys, mean_ray; print(ascii(mean_ray.load(sys.argv[1]).predict(sys.argv[2])))"
    scripts = {name: [answer, name, text] for name in (*FAST, *ACCURATE)}
    scripts["torch"] = ["import torch; print()"]
    turns = [{name: _seconds_to_print(own) for name, own in scripts.items()} for _ in range(TURNS)]
    return {name: median(turn[name] for turn in turns) for name in scripts}


def _seconds_to_print(script: list[str]) -> float:
    started = perf_counter()
    with subprocess.Popen([sys.executable, "-u", "-c", *script], stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        seconds = perf_counter() - started
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, script[:2])
    return seconds
