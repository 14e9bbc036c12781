"""Stops Ray Data in a step longer than it waits for, and prints the threads that it leaves."""

import threading
import time
from contextlib import closing

from mean_ray.cluster.data import conversions
from mean_ray.cluster.session import ray_session
from mean_ray.corpus.conversion import Shard
from mean_ray.storage import Location


def main():
    import ray
    from ray.data._internal.execution.streaming_executor import StreamingExecutor

    step, is_busy = StreamingExecutor._scheduling_loop_step, threading.Event()
    shards = [Shard(number, Location.of("out") / str(number)) for number in range(99)]

    def slow_step(executor, topology):
        if shards[0].target.exists():
            is_busy.set()
            block, end = ray.put(0), time.monotonic() + 4
            while time.monotonic() < end:
                ray.wait([block], timeout=0)
        return step(executor, topology)

    StreamingExecutor._scheduling_loop_step = slow_step
    with ray_session(with_gpus=False):
        before = set(threading.enumerate())
        with closing(conversions(lambda _: b"", shards, lambda: 1)) as steps:
            next(done for done in steps if done)
            is_busy.clear()
            is_busy.wait()
        print([thread.name for thread in set(threading.enumerate()) - before])


main()
