"""Throughput and latency over HTTP, against the same model in-process on the same cores."""

import multiprocessing
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import chain, cycle, islice, takewhile
from statistics import median
from threading import Barrier
from typing import Any, NamedTuple
from unittest.mock import patch

import joblib
import psutil

import mean_ray
from benchmarks.http_load import Load, encoded, run_clients
from mean_ray.corpus.article import Article
from mean_ray.serving.guard import TOKEN

# Each with its seconds, which must suffice for every client to ask several times.
MODELS = {"leaning-fast": 8.0, "leaning": 32.0}
ARTICLES = 8000
CLIENTS = 64


class Run(NamedTuple):
    """The articles that a process got through, which the service is then given."""

    texts: list[str]
    seconds: float
    cpu_seconds: float
    latencies: list[float]


class Phases(NamedTuple):
    warm_up: Run
    busy: Run
    lone: Run


def measure(models: Mapping[str, float] = MODELS) -> dict[str, Any]:
    from benchmarks.alias_tables import shuffled_allsides  # The timed processes run without it.

    cores = joblib.cpu_count()
    acceptable = (text for text in shuffled_allsides() if not Article(text).refusal)
    texts = list(islice(acceptable, ARTICLES))
    # A replica has one thread. The service is a private one, whatever the environment names.
    with patch.dict(os.environ, {"OMP_NUM_THREADS": "1", TOKEN: "", "RAY_ADDRESS": "local"}):
        results = {model: _compared(model, texts, cores, own) for model, own in models.items()}
    return results | {
        "method": (
            f"In-process, {cores} one-thread processes warm up, and stream whole AllSides training "
            f"articles for these seconds: {dict(models)}. Then one of them predicts an "
            f"article at a time for a quarter as long. `mean-ray serve` with {cores} replicas then "
            f"gets the same articles, one to a POST /v1/predict: from {CLIENTS} clients on "
            "loopback that each wait for their answer, and the last ones from one client. The "
            "clients, the gateway and Ray run on the same cores. `throughput_ratio` is of articles "
            "a second, and `lone_ratio` of the median times; both are HTTP over in-process."
        )
    }


def _compared(model: str, texts: Sequence[str], cores: int, seconds: float) -> dict[str, Any]:
    warm_up, busy, lone = zip(*_in_process(model, texts, cores, seconds), strict=True)
    with _service(model, cores) as (port, command):
        _replayed(warm_up, port, command, CLIENTS)
        crowd, crowd_cpu = _replayed(busy, port, command, CLIENTS)
        alone, alone_cpu = _replayed(lone, port, command, 1)
    own_rate, rate = sum(len(run.texts) / run.seconds for run in busy), _rate(crowd)
    own_wait, wait = median(lone[0].latencies), median(alone.latencies)
    return {
        "throughput_ratio": round(rate / own_rate, 2),
        "lone_ratio": round(wait / own_wait, 2),
        "busy": {
            "articles": len(crowd.latencies),
            "articles_per_second": {"in_process": round(own_rate, 1), "http": round(rate, 1)},
            "cpu_ms_an_article": crowd_cpu,
        },
        "lone": {
            "articles": len(alone.latencies),
            "median_ms": {"in_process": round(1000 * own_wait, 1), "http": round(1000 * wait, 1)},
            "cpu_ms_an_article": alone_cpu,
        },
    }


def _rate(load: Load) -> float:
    return len(load.latencies) / load.seconds


def _in_process(model: str, texts: Sequence[str], cores: int, seconds: float) -> list[Phases]:
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(cores, spawn) as pool:
        together = manager.Barrier(cores, timeout=120)
        shares = [
            pool.submit(_phases, model, texts[core::cores], together, seconds, core == 0)
            for core in range(cores)
        ]
        return [share.result() for share in shares]


def _phases(
    model: str, texts: Sequence[str], together: Barrier, seconds: float, is_first: bool
) -> Phases:
    predictor, supply = mean_ray.load(model), cycle(texts)

    def for_about(duration: float, one_at_a_time: bool = False) -> Run:
        together.wait()
        started, cpu = time.perf_counter(), time.process_time()
        in_time = takewhile(lambda _: time.perf_counter() < started + duration, supply)
        done, latencies = [], []
        if one_at_a_time:
            for text in in_time:
                asked = time.perf_counter()
                predictor.predict(text)
                latencies.append(time.perf_counter() - asked)
                done.append(text)
        else:
            done = [article.text for article, _ in predictor.stream(in_time)]
        return Run(done, time.perf_counter() - started, time.process_time() - cpu, latencies)

    lone_seconds = seconds / 4 if is_first else 0
    return Phases(for_about(seconds / 4), for_about(seconds), for_about(lone_seconds, True))


@contextmanager
def _service(model: str, replicas: int) -> Iterator[tuple[int, psutil.Process]]:
    """Yields the port and the command."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [sys.executable, "-m", "mean_ray", "serve", model, f"--port={port}"]
    command += [f"--min-replicas={replicas}", f"--max-replicas={replicas}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            if not (process.stdout and process.stdout.readline().startswith(b"Serving at")):
                raise RuntimeError("the service did not start")
            yield port, psutil.Process(process.pid)
        finally:
            process.terminate()
            process.communicate()


def _replayed(
    runs: Sequence[Run], port: int, command: psutil.Process, clients: int
) -> tuple[Load, dict[str, float]]:
    """With an article's CPU milliseconds in-process, and in each part of the service."""
    texts = chain.from_iterable(run.texts for run in runs)
    requests = [encoded("/v1/predict", {"text": text}) for text in texts]
    before = _cpu_seconds(command)
    load = run_clients(port, requests, clients)
    spent = {part: seconds - before[part] for part, seconds in _cpu_seconds(command).items()}
    spent = {"in_process": sum(run.cpu_seconds for run in runs), **spent}
    return load, {part: round(1000 * own / len(requests), 2) for part, own in spent.items()}


def _cpu_seconds(command: psutil.Process) -> dict[str, float]:
    parts: dict[str, float] = {"replicas": 0, "gateway": sum(command.cpu_times()[:2]), "ray": 0}
    for process in command.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            part = "replicas" if process.name().startswith("ray::ServeRepl") else "ray"
            parts[part] += sum(process.cpu_times()[:2])
    return parts | {"clients": time.process_time()}
