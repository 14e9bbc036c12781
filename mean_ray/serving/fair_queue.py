"""A queue that gives every request its turn, and knows how long its work will take."""

import asyncio
from collections import OrderedDict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

# What any article costs, however short.
_BASE_CHARACTERS = 1000
# How much of the measured pace carries over from one batch to the next.
_MEMORY = 0.9


@dataclass(frozen=True)
class Job:
    item: Any
    characters: int
    result: asyncio.Future[Any]

    @property
    def work(self) -> int:
        return _BASE_CHARACTERS + self.characters


class Ticket:
    """The jobs of one request that are still waiting."""

    def __init__(self, jobs: Iterable[Job]) -> None:
        self.jobs = deque(jobs)
        self.work = sum(job.work for job in self.jobs)


class FairQueue:
    """Takes one job from each request in turn, so that a large one holds up no other."""

    def __init__(self) -> None:
        self._tickets: OrderedDict[Ticket, None] = OrderedDict()
        self._jobs = 0
        # A first guess, which the first batch outweighs.
        self._seconds, self._work = 0.01, 1000.0

    def __len__(self) -> int:
        return self._jobs

    def add(self, ticket: Ticket) -> None:
        self._tickets[ticket] = None
        self._jobs += len(ticket.jobs)

    def withdraw(self, ticket: Ticket) -> None:
        if ticket in self._tickets:
            del self._tickets[ticket]
            self._jobs -= len(ticket.jobs)

    def take(self, most: int, enough_seconds: float) -> list[Job]:
        taken: list[Job] = []
        work = 0
        while self._tickets and len(taken) < most and self._duration(work) < enough_seconds:
            ticket, _ = self._tickets.popitem(last=False)
            job = ticket.jobs.popleft()
            ticket.work -= job.work
            if ticket.jobs:
                self._tickets[ticket] = None
            taken.append(job)
            work += job.work
        self._jobs -= len(taken)
        return taken

    def seconds_ahead_of(self, jobs: int) -> float:
        """One replica's time for the work that would go before the last of that many new jobs."""
        return self._duration(sum(t.work * min(1, jobs / len(t.jobs)) for t in self._tickets))

    def learn(self, jobs: Iterable[Job], seconds: float) -> None:
        self._seconds = _MEMORY * self._seconds + seconds
        self._work = _MEMORY * self._work + sum(job.work for job in jobs)

    def _duration(self, work: float) -> float:
        return work * self._seconds / self._work
