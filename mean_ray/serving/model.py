"""One version of a model, at work. An article that it fails on fails alone."""

import logging
import math
import traceback
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Self

from mean_ray.config.schema import Precision
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.serving.work import Batch, Failure
from mean_ray.storage import without_credentials
from mean_ray.tracking.address import REGISTRY, open_model

log = logging.getLogger("ray.serve")

_TRIAL = Article(
    "The Senate passed the budget on Monday after a long debate. Nancy Pelosi said that the "
    "House would follow, and the White House called the vote a mistake."
)


class Model:
    def __init__(self, address: str, new_predictor: Callable[[], Predictor]) -> None:
        self.address = address
        # A Predictor is not thread-safe, so long articles get their own, when the first comes.
        self._short, self._long = new_predictor(), cache(new_predictor)
        facts = self._short.description
        shown = without_credentials(address)
        self.version = shown if address.startswith(REGISTRY) else facts["digest"]
        self.description = {"model": shown, "model_version": self.version, **facts}

    @classmethod
    def load(cls, address: str, precision: Precision) -> Self:
        """Raises unless the model loads and can judge an article."""
        model = cls(address, partial(Predictor, open_model(address), precision))
        (answer,) = model.run(Batch("predict", False, [_TRIAL], _TRIAL.length))
        if isinstance(answer, Failure):
            raise MeanRayError(f"{without_credentials(address)} cannot be served: {answer.cause}")
        return model

    def run(self, batch: Batch) -> list[Any]:
        try:
            return self._results(batch)
        except Exception as error:
            if len(batch.items) == 1:
                return [_failure(error)]
        return [self.run(batch._replace(items=[item]))[0] for item in batch.items]

    def _results(self, batch: Batch) -> list[Any]:
        if batch.task == "read":
            return [article_from_row(row, position) for row, position in batch.items]
        predictor = self._long() if batch.is_long else self._short
        answers: list[Any] = (
            predictor.predict(batch.items)
            if batch.task == "predict"
            else [predictor.explain(article) for article in batch.items]
        )
        return [self._checked(answer) for answer in answers]

    def _checked(self, answer: dict[str, Any]) -> dict[str, Any] | Failure:
        if "error" in answer:
            return Failure(422, answer["error"])
        views = (answer, *answer["aspects"])
        if not all(math.isfinite(sum(view["probabilities"].values())) for view in views):
            return Failure(500, "the model's probabilities are not numbers")
        return answer | {"model_version": self.version}


def _failure(error: Exception) -> Failure:
    if isinstance(error, MeanRayError):
        return Failure(502, str(error))
    kind = type(error).__name__
    # The error's own message is left out, as it may quote the article.
    log.error("%s at\n%s", kind, "".join(traceback.format_tb(error.__traceback__)))
    return Failure(500, f"the model failed on an article ({kind})")
