"""A corpus of any size, and what a command and its private Ray use while they work on it."""

import os
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from subprocess import CalledProcessError, Popen
from typing import NamedTuple

import psutil
import pyarrow.parquet as pq

from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import in_groups, table_of

SECONDS_BETWEEN_SAMPLES = 2
ROW_GROUP = 10_000


class Sample(NamedTuple):
    """Times are from the start. Memory is the proportional set size, and the driver's resident."""

    seconds: float
    cpu_seconds: float
    driver_cpu_seconds: float
    megabytes: int
    driver_megabytes: int


def write_repeated(real: Sequence[Article], size: int, file: Path) -> None:
    """Each article's id is its position from 0."""
    articles = (replace(real[number % len(real)], id=str(number)) for number in range(size))
    with pq.ParquetWriter(file, table_of([]).schema) as writer:
        for group in in_groups(articles, ROW_GROUP, sys.maxsize):
            writer.write_table(table_of(group))


def samples_of(arguments: Sequence[str], variables: Mapping[str, str] = {}) -> Iterator[Sample]:
    """Runs `mean-ray`. The last sample has all the driver's time, and most of the others'."""
    command = [sys.executable, "-m", "mean_ray", *arguments]
    started, cpu = time.perf_counter(), dict[psutil.Process, float]()
    with Popen(command, stdout=sys.stderr, env={**os.environ, **variables}) as process:
        driver, has_ended = psutil.Process(process.pid), False
        while not has_ended:
            has_ended, total, own = _ends_soon(driver), 0, 0
            for one in [driver, *driver.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    cpu[one] = sum(one.cpu_times()[:2])
                    memory = one.memory_full_info()
                    total, own = total + memory.pss, memory.rss if one == driver else own
            seconds = time.perf_counter() - started
            yield Sample(seconds, sum(cpu.values()), cpu[driver], total // 10**6, own // 10**6)
    if process.returncode:
        raise CalledProcessError(process.returncode, command)


def _ends_soon(process: psutil.Process) -> bool:
    """Waiting for it would reap it, after which its times cannot be read."""
    for _ in range(10 * SECONDS_BETWEEN_SAMPLES):
        if process.status() == psutil.STATUS_ZOMBIE:
            return True
        time.sleep(0.1)
    return False
