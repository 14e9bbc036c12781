"""Throughput and latency over HTTP, against the same model in-process on the same cores."""

import multiprocessing
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from itertools import cycle, islice
from threading import Barrier
from typing import Any

import joblib
import numpy as np
import psutil

import mean_ray
from benchmarks.alias_tables import shuffled_allsides
from benchmarks.http_load import encoded, run_clients
from mean_ray.corpus.article import Article
from mean_ray.serving.guard import TOKEN

MODEL = "leaning-fast"
ARTICLES = 8000
CLIENTS = (1, 8, 64)
SECONDS = 15


def measure(model: str = MODEL, seconds: float = SECONDS) -> dict[str, Any]:
    cores, warm_up = joblib.cpu_count(), seconds / 3
    acceptable = (text for text in shuffled_allsides() if not Article(text).refusal)
    texts = list(islice(acceptable, ARTICLES))
    in_process = _in_process(model, texts, cores, warm_up, seconds)
    requests = cycle([encoded("/v1/predict", {"text": text}) for text in texts])
    runs = {}
    with _service(model, cores) as port:
        run_clients(port, requests, max(CLIENTS), warm_up)
        # The busiest first, so that it gets the articles and the warm-up that in-process had.
        for clients in reversed(CLIENTS):
            before = _cpu_seconds()
            load = run_clients(port, requests, clients, seconds)
            answered = len(load.latencies)
            p50, p99 = np.percentile(load.latencies, [50, 99]).tolist()
            runs[clients] = {
                "articles_per_second": round(answered / load.seconds, 1),
                "p50_ms": round(1000 * p50, 1),
                "p99_ms": round(1000 * p99, 1),
                "cpu_ms_an_article": round(1000 * (_cpu_seconds() - before) / answered, 2),
            }
    return {
        "ratio": round(runs[max(CLIENTS)]["articles_per_second"] / in_process[0], 2),
        "in_process": {
            "articles_per_second": round(in_process[0], 1),
            "cpu_ms_an_article": round(1000 * in_process[1], 2),
        },
        "clients": {clients: runs[clients] for clients in CLIENTS},
        "method": (
            f"Articles a second through `mean-ray serve {model}` with {cores} replicas, one whole "
            f"AllSides training article to a POST /v1/predict, from {max(CLIENTS)} clients on "
            f"loopback that each wait for their answer; over those of {cores} one-thread processes "
            f"that stream the same articles through `mean_ray.load`. Each is timed for {seconds:g} "
            f"s after {warm_up:g} s of warm-up. The clients, the gateway and Ray run on the same "
            "cores, and count in the CPU time."
        ),
    }


def _in_process(
    model: str, texts: Sequence[str], cores: int, warm_up: float, seconds: float
) -> tuple[float, float]:
    """Articles a second, and CPU seconds an article."""
    spawn = multiprocessing.get_context("spawn")
    with spawn.Manager() as manager, ProcessPoolExecutor(cores, spawn) as pool:
        together = manager.Barrier(cores, timeout=120)
        shares = [
            pool.submit(_stream, model, texts[core::cores], together, warm_up, seconds)
            for core in range(cores)
        ]
        articles, wall, cpu = np.array([share.result() for share in shares]).T
    return float((articles / wall).sum()), float(cpu.sum() / articles.sum())


def _stream(
    model: str, texts: Sequence[str], together: Barrier, warm_up: float, seconds: float
) -> tuple[int, float, float]:
    import torch

    torch.set_num_threads(1)
    predictor, supply = mean_ray.load(model), cycle(texts)

    def for_about(duration: float) -> tuple[int, float, float]:
        together.wait()
        articles, started, cpu = 0, time.perf_counter(), time.process_time()
        while time.perf_counter() < started + duration:
            articles += len(predictor.predict(islice(supply, 64)))
        return articles, time.perf_counter() - started, time.process_time() - cpu

    for_about(warm_up)
    return for_about(seconds)


@contextmanager
def _service(model: str, replicas: int) -> Iterator[int]:
    """Yields the port. The service is a private one, whatever the environment names."""
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [sys.executable, "-m", "mean_ray", "serve", model, f"--port={port}"]
    command += [f"--min-replicas={replicas}", f"--max-replicas={replicas}"]
    environment = os.environ | {TOKEN: "", "RAY_ADDRESS": "local", "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        try:
            if not (process.stdout and process.stdout.readline().startswith(b"Serving at")):
                raise RuntimeError("the service did not start")
            yield port
        finally:
            process.terminate()
            process.communicate()


def _cpu_seconds() -> float:
    """Of this process and all that it started."""
    total, own = 0.0, psutil.Process()
    for process in [own, *own.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total
