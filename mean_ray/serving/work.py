"""What passes between the gateway and the replicas."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

# "read" turns a row that holds a page into an Article; the others take an Article.
Task = Literal["read", "predict", "explain"]


@dataclass(frozen=True)
class Failure:
    """Stands in for one article's result. `status` is the HTTP status that it deserves."""

    status: int
    cause: str


class Batch(NamedTuple):
    task: Task
    # Long items have a thread to themselves, so that the others need not wait for them.
    is_long: bool
    items: list[Any]
    characters: int


class Reply(NamedTuple):
    results: list[Any]
    seconds: float


class Replicas(Protocol):
    """The replicas as the gateway sees them. A call raises if its replica is lost."""

    @property
    def running(self) -> int:
        """How many there were at the last count."""

    async def count(self) -> int: ...

    async def run(self, batch: Batch) -> Reply: ...

    async def describe(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Limits:
    # A request that would wait longer than this for its turn is refused at once.
    queue_seconds: float = 30
    timeout_seconds: float = 120

    def allowance(self, characters: int) -> float:
        """Seconds for an answer. They grow with the job, as a slow model reads all of it too."""
        return self.timeout_seconds + characters / 1000
