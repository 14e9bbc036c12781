"""Sending one kind of work to the replicas in batches, and again if a replica is lost."""

import asyncio
import math
from contextvars import Context
from typing import Any

from mean_ray.serving.fair_queue import FairQueue, Job, Ticket
from mean_ray.serving.metrics import Metrics
from mean_ray.serving.work import Batch, Failure, Replicas, Task

BATCH_ARTICLES = 32
BATCH_SECONDS = 0.5
# One batch to work on, and one at hand for when it ends.
BATCHES_A_REPLICA = 2
# When every replica has work, a short wait costs nothing and fills the next batch.
_GATHERING_SECONDS = 0.005
_TRIES_ALONE = 2
_LOST = Failure(503, "no replica lived to finish this article")


class Lane:
    def __init__(self, task: Task, is_long: bool, replicas: Replicas, metrics: Metrics) -> None:
        self.queue = FairQueue()
        self._task, self._is_long, self._replicas, self._metrics = task, is_long, replicas, metrics
        self._senders: set[asyncio.Task[None]] = set()
        self._jobs_sent = 0
        self._one_retry = asyncio.Lock()

    def add(self, ticket: Ticket) -> None:
        self.queue.add(ticket)
        self._start_senders(len(ticket.jobs))

    def seconds_ahead_of(self, jobs: int) -> float:
        return self.queue.seconds_ahead_of(jobs) / self._width

    @property
    def _width(self) -> int:
        return max(1, self._replicas.running)

    @property
    def _slots(self) -> int:
        return BATCHES_A_REPLICA * self._width

    def _start_senders(self, most: int) -> None:
        for _ in range(min(most, self._slots - len(self._senders))):
            # In a request's context, Serve would cancel the whole batch along with that request.
            self._senders.add(asyncio.create_task(self._send(), context=Context()))

    async def _send(self) -> None:
        try:
            while self.queue and len(self._senders) <= self._slots:
                if len(self._senders) > self._width:
                    await asyncio.sleep(_GATHERING_SECONDS)
                share = math.ceil((len(self.queue) + self._jobs_sent) / self._slots)
                most = 1 if self._is_long else min(share, BATCH_ARTICLES)
                if jobs := self.queue.take(most, BATCH_SECONDS):
                    self._jobs_sent += len(jobs)
                    await self._deliver(jobs)
                    self._jobs_sent -= len(jobs)
                    self._start_senders(len(self.queue))  # There may be more replicas by now.
        finally:
            self._senders.discard(asyncio.current_task())

    async def _deliver(self, jobs: list[Job]) -> None:
        if await self._attempt(jobs):
            return
        # One of them may be what brings replicas down, so each goes again with no other suspect.
        for job in jobs:
            async with self._one_retry:
                for _ in range(_TRIES_ALONE):
                    if not job.result.done():
                        self._metrics.retries.inc()
                        await self._attempt([job])
            _settle(job, _LOST)

    async def _attempt(self, jobs: list[Job]) -> bool:
        items, characters = [job.item for job in jobs], sum(job.characters for job in jobs)
        try:
            reply = await self._replicas.run(Batch(self._task, self._is_long, items, characters))
        except Exception:
            return False
        self.queue.learn(jobs, reply.seconds)
        self._metrics.batch_sizes.labels(self._task).observe(len(jobs))
        for job, result in zip(jobs, reply.results, strict=True):
            _settle(job, result)
        return True


def _settle(job: Job, result: Any) -> None:
    if not job.result.done():
        job.result.set_result(result)
