"""What passes between the gateway and the replicas."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row

# "read" turns a Page or an Upload into an Article; the others take an Article.
Task = Literal["read", "predict", "explain"]


@dataclass(frozen=True)
class Failure:
    """Stands in for one article's result. `status` is the HTTP status that it deserves."""

    status: int
    cause: str


def admissible(article: Article) -> Article | Failure:
    if refusal := article.refusal:
        return Failure(413 if article.is_too_long else 422, refusal)
    return article


class Page(NamedTuple):
    row: dict[str, str]
    default_id: str

    @property
    def length(self) -> int:
        return sum(map(len, self.row.values()))

    def article(self) -> Article:
        return article_from_row(self.row, self.default_id)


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
