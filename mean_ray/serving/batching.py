"""From a request's articles to their results: admitted or refused, queued fairly, then batched."""

import asyncio
import math
from collections import OrderedDict, deque
from collections.abc import Iterable, Sequence
from contextvars import Context
from dataclasses import dataclass
from typing import Any, get_args

from starlette.exceptions import HTTPException

from mean_ray.corpus.article import Article
from mean_ray.serving.monitoring import Metrics, log
from mean_ray.serving.schema import ArticleRequest
from mean_ray.serving.uploads import Upload
from mean_ray.serving.work import Batch, Failure, Limits, Page, Replicas, Task, admissible

# What any article costs, however short.
_BASE_CHARACTERS = 1000
# How much of the measured speed carries over from one batch to the next.
_DECAY = 0.9
BATCH_ARTICLES = 32
BATCH_SECONDS = 0.5
# One batch to work on, and one at hand for when it ends.
BATCHES_A_REPLICA = 2
# When every replica has work, a short wait costs nothing and fills the next batch.
_GATHERING_SECONDS = 0.005
_TRIES_ALONE = 2
_LOST = Failure(503, "no replica lived to finish this article")
# In characters. Most of a page is markup, which is quick to pass over.
LONG: dict[Task, int] = {"read": 1_000_000, "predict": 50_000, "explain": 50_000}
# A request of more characters is checked in a thread, or a flood would stall the event loop.
_LARGE_REQUEST = 50_000


@dataclass(frozen=True)
class Job:
    item: Any
    characters: int
    result: asyncio.Future[Any]

    @property
    def work(self) -> int:
        return _BASE_CHARACTERS + self.characters

    def is_long(self, task: Task) -> bool:
        """A file's size tells little of how long it takes to read."""
        return isinstance(self.item, Upload) or self.characters > LONG[task]


class QueuedRequest:
    """The jobs of one request that are still waiting."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.jobs = deque(jobs)
        self.work = sum(job.work for job in self.jobs)


class FairQueue:
    """Takes one job from each request in turn, so that a large one holds up no other."""

    def __init__(self) -> None:
        self._requests: OrderedDict[QueuedRequest, None] = OrderedDict()
        self._jobs = 0
        # A first guess, which the first batch outweighs.
        self._seconds, self._work = 0.01, 1000.0

    def __len__(self) -> int:
        return self._jobs

    def add(self, queued: QueuedRequest) -> None:
        self._requests[queued] = None
        self._jobs += len(queued.jobs)

    def withdraw(self, queued: QueuedRequest) -> None:
        if queued in self._requests:
            del self._requests[queued]
            self._jobs -= len(queued.jobs)

    def take(self, most: int, enough_seconds: float) -> list[Job]:
        taken: list[Job] = []
        work = 0
        while self._requests and len(taken) < most and self._duration(work) < enough_seconds:
            queued, _ = self._requests.popitem(last=False)
            job = queued.jobs.popleft()
            queued.work -= job.work
            if queued.jobs:
                self._requests[queued] = None
            taken.append(job)
            work += job.work
        self._jobs -= len(taken)
        return taken

    def seconds_ahead_of(self, jobs: int) -> float:
        """One replica's time for the work that would go before the last of that many new jobs."""
        return self._duration(sum(t.work * min(1, jobs / len(t.jobs)) for t in self._requests))

    def learn(self, jobs: Iterable[Job], seconds: float) -> None:
        self._seconds = _DECAY * self._seconds + seconds
        self._work = _DECAY * self._work + sum(job.work for job in jobs)

    def _duration(self, work: float) -> float:
        return work * self._seconds / self._work


class Batcher:
    """Sends one kind of work to the replicas, and again if a replica is lost."""

    def __init__(self, task: Task, is_long: bool, replicas: Replicas, metrics: Metrics) -> None:
        self.queue = FairQueue()
        self._task, self._is_long, self._replicas, self._metrics = task, is_long, replicas, metrics
        self._senders: set[asyncio.Task[None]] = set()
        self._jobs_sent = 0
        self._one_retry = asyncio.Lock()

    def add(self, queued: QueuedRequest) -> None:
        self.queue.add(queued)
        self._start_senders(len(queued.jobs))

    def seconds_ahead_of(self, jobs: int) -> float:
        return self.queue.seconds_ahead_of(jobs) / self._replica_count

    @property
    def _replica_count(self) -> int:
        return max(1, self._replicas.running)

    @property
    def _slots(self) -> int:
        return BATCHES_A_REPLICA * self._replica_count

    def _start_senders(self, most: int) -> None:
        for _ in range(min(most, self._slots - len(self._senders))):
            # In a request's context, Serve would cancel the whole batch along with that request.
            self._senders.add(asyncio.create_task(self._send(), context=Context()))

    async def _send(self) -> None:
        try:
            while self.queue and len(self._senders) <= self._slots:
                if len(self._senders) > self._replica_count:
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
        except Exception as error:
            log.error("Lost a replica with %d articles (%s)", len(jobs), type(error).__name__)
            return False
        self.queue.learn(jobs, reply.seconds)
        self._metrics.batch_sizes.labels(self._task).observe(len(jobs))
        for job, result in zip(jobs, reply.results, strict=True):
            if isinstance(result, Failure) and result.status >= 500:
                log.error("An article failed: %s", result.cause)
            _settle(job, result)
        return True


def _settle(job: Job, result: Any) -> None:
    if not job.result.done():
        job.result.set_result(result)


class Dispatcher:
    def __init__(self, replicas: Replicas, limits: Limits, metrics: Metrics) -> None:
        self._limits, self._metrics = limits, metrics
        self._batchers = {
            (task, is_long): Batcher(task, is_long, replicas, metrics)
            for task in get_args(Task)
            for is_long in (False, True)
        }
        self._one_large_request = asyncio.Lock()
        metrics.waiting.set_function(
            lambda: sum(len(batcher.queue) for batcher in self._batchers.values())
        )

    async def answer(self, task: Task, requests: Sequence[ArticleRequest | Failure]) -> list[Any]:
        """An answer or a Failure for each."""
        items = await self._parse(task, requests)
        pages = {at: one.length for at, one in enumerate(items) if isinstance(one, Page | Upload)}
        articles = await self._replace("read", items, pages)
        sizes = {at: one.length for at, one in enumerate(articles) if isinstance(one, Article)}
        answers = await self._replace(task, articles, sizes)
        for answer in answers:
            if not isinstance(answer, Failure):
                self._metrics.labels.labels(answer["label"], answer["model_version"]).inc()
        return answers

    async def _parse(self, task: Task, requests: Sequence[ArticleRequest | Failure]) -> list[Any]:
        lengths = [len(one.text or "") for one in requests if isinstance(one, ArticleRequest)]
        if sum(lengths) <= _LARGE_REQUEST:
            return _parsed(requests)
        async with self._one_large_request:
            short = sum(0 < length <= LONG[task] for length in lengths)
            self._require_room(self._batchers[task, False].seconds_ahead_of(short))
            return await asyncio.to_thread(_parsed, requests)

    async def _replace(self, task: Task, items: list[Any], sizes: dict[int, int]) -> list[Any]:
        """The items, with those whose place is in `sizes` replaced by their results."""
        loop = asyncio.get_running_loop()
        jobs = {at: Job(items[at], size, loop.create_future()) for at, size in sizes.items()}
        shares = {
            self._batchers[task, is_long]: QueuedRequest(own)
            for is_long in (False, True)
            if (own := [job for job in jobs.values() if job.is_long(task) == is_long])
        }
        for batcher, queued in shares.items():
            self._require_room(batcher.seconds_ahead_of(len(queued.jobs)))
        try:
            for batcher, queued in shares.items():
                batcher.add(queued)
            return [await jobs[at].result if at in jobs else item for at, item in enumerate(items)]
        finally:
            for batcher, queued in shares.items():
                batcher.queue.withdraw(queued)
            for job in jobs.values():
                job.result.cancel()

    def _require_room(self, wait: float) -> None:
        if (excess := wait - self._limits.queue_seconds) > 0:
            cause = f"the service is busy: about {math.ceil(wait)} s of work is waiting"
            raise HTTPException(429, cause, {"Retry-After": str(math.ceil(excess))})


def _parsed(
    requests: Sequence[ArticleRequest | Failure],
) -> list[Article | Page | Upload | Failure]:
    """Pages and files are left for the replicas, as one can take seconds."""
    items: list[Article | Page | Upload | Failure] = []
    for position, request in enumerate(requests, 1):
        if isinstance(request, Failure):
            items.append(request)
        elif request.file_base64 is not None:
            items.append(Upload(request.id or str(position), request.file_base64))
        elif request.is_plain_text:
            items.append(admissible(request.article(position)))
        else:
            items.append(Page(request.row, str(position)))
    return items
