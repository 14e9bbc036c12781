"""From a request's articles to their results: admitted or refused at once, then in turn."""

import asyncio
import math
from collections.abc import Sequence
from typing import Any, get_args

from starlette.exceptions import HTTPException

from mean_ray.corpus.article import Article
from mean_ray.serving.fair_queue import Job, Ticket
from mean_ray.serving.lane import Lane
from mean_ray.serving.metrics import Metrics
from mean_ray.serving.schema import ArticleRequest
from mean_ray.serving.work import Failure, Limits, Replicas, Task

# In characters. Most of a page is markup, which is quick to pass over.
LONG: dict[Task, int] = {"read": 1_000_000, "predict": 50_000, "explain": 50_000}


class Dispatcher:
    def __init__(self, replicas: Replicas, limits: Limits, metrics: Metrics) -> None:
        self._limits, self._metrics = limits, metrics
        self._lanes = {
            (task, is_long): Lane(task, is_long, replicas, metrics)
            for task in get_args(Task)
            for is_long in (False, True)
        }
        metrics.waiting.set_function(lambda: sum(len(lane.queue) for lane in self._lanes.values()))

    async def answer(self, task: Task, requests: Sequence[ArticleRequest | Failure]) -> list[Any]:
        """An answer or a Failure for each."""
        articles = [_admissible(article) for article in await self._read(requests)]
        sizes = {at: one.length for at, one in enumerate(articles) if isinstance(one, Article)}
        answers = await self._replace(task, articles, sizes)
        for answer in answers:
            if not isinstance(answer, Failure):
                self._metrics.labels.labels(answer["label"], answer["model_version"]).inc()
        return answers

    async def _read(self, requests: Sequence[ArticleRequest | Failure]) -> list[Article | Failure]:
        """Pages are read by the replicas, as one can take seconds."""
        items: list[Any] = list(requests)
        pages = {}
        for at, request in enumerate(requests):
            if isinstance(request, Failure):
                continue
            if request.is_plain_text:
                items[at] = request.article(at + 1)
            else:
                row = request.row
                items[at], pages[at] = (row, str(at + 1)), sum(map(len, row.values()))
        return await self._replace("read", items, pages)

    async def _replace(self, task: Task, items: list[Any], sizes: dict[int, int]) -> list[Any]:
        """The items, with those whose place is in `sizes` replaced by their results."""
        loop = asyncio.get_running_loop()
        jobs = {at: Job(items[at], size, loop.create_future()) for at, size in sizes.items()}
        tickets = {
            self._lanes[task, is_long]: Ticket(own)
            for is_long in (False, True)
            if (own := [job for job in jobs.values() if (job.characters > LONG[task]) == is_long])
        }
        for lane, ticket in tickets.items():
            self._require_room(lane.seconds_ahead_of(len(ticket.jobs)))
        try:
            for lane, ticket in tickets.items():
                lane.add(ticket)
            return [await jobs[at].result if at in jobs else item for at, item in enumerate(items)]
        finally:
            for lane, ticket in tickets.items():
                lane.queue.withdraw(ticket)
            for job in jobs.values():
                job.result.cancel()

    def _require_room(self, wait: float) -> None:
        if (excess := wait - self._limits.queue_seconds) > 0:
            cause = f"the service is busy: about {math.ceil(wait)} s of work is waiting"
            raise HTTPException(429, cause, {"Retry-After": str(math.ceil(excess))})


def _admissible(article: Article | Failure) -> Article | Failure:
    if isinstance(article, Article) and (refusal := article.refusal):
        return Failure(413 if article.is_too_long else 422, refusal)
    return article
