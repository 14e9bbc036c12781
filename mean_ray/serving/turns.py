"""A predictor for the event loop."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from mean_ray.answers import Answer, Explanation, Refusal
from mean_ray.corpus.article import Article
from mean_ray.predictor import Predictor


class TakingTurns:
    """A Predictor is not thread-safe, so every call runs in one thread.

    A lock on the event loop would not do: a cancelled request lets go while its call runs on.
    """

    def __init__(self, predictor: Predictor) -> None:
        self._predictor, self._thread = predictor, ThreadPoolExecutor(1, "predictor")

    async def predict(self, articles: list[Article]) -> list[Answer]:
        return await asyncio.wrap_future(self._thread.submit(self._predictor.predict, articles))

    async def explain(self, article: Article) -> Explanation | Refusal:
        return await asyncio.wrap_future(self._thread.submit(self._predictor.explain, article))
