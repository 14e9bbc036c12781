"""The one path from article to answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from mean_ray.answers import Answer, AspectView, Prediction, Refusal
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Precision
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.shards import in_groups
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.storage import Location
from mean_ray.training.batching import Batcher

BATCH_ARTICLES = 64
BATCH_CHARACTERS = 150_000
CPU = torch.device("cpu")

ArticleLike = Article | str | Mapping[str, Any]


class Predictor:
    """`cache` is where Spotlight's answers are kept, for a model that links with it."""

    def __init__(
        self, bundle: Bundle, precision: Precision = "fp32", cache: Location | None = None
    ) -> None:
        parts = bundle.pretrained
        self.labels = bundle.labels
        self.description: dict[str, Any] = {
            "labels": bundle.labels,
            "digest": bundle.digest,
            "settings": settings_of(parts.config),
            **bundle.provenance,
        }
        self._precision = precision
        self._annotate = build_annotator(parts.config.linking, parts.aliases, cache)
        self._batcher = Batcher(parts.config.model, parts.words, parts.aspects)
        self._members = self._batcher.build_members(len(self.labels)).eval()
        self._members.load_state_dict(bundle.weights)

    def predict(self, articles: Iterable[ArticleLike] | ArticleLike) -> list[Answer]:
        """An answer for each text, dict or Article, in order. A refused one has an `error`."""
        if isinstance(articles, Article | str | Mapping):
            articles = [articles]
        return [answer for _, answer in self.stream(articles)]

    def stream(self, articles: Iterable[ArticleLike]) -> Iterator[tuple[Article, Answer]]:
        """Each article with its answer, holding only a batch at a time."""
        numbered = (_as_article(item, str(number)) for number, item in enumerate(articles, start=1))
        for batch in in_groups(numbered, BATCH_ARTICLES, BATCH_CHARACTERS):
            judged = iter(self.judge(self._annotate([a for a in batch if not a.refusal])))
            for article in batch:
                refusal = article.refusal
                yield article, Refusal(id=article.id, error=refusal) if refusal else next(judged)

    @torch.inference_mode()
    def judge(self, documents: Sequence[Document]) -> list[Prediction]:
        """The ensemble adds its members' probabilities; here they are scaled to sum to 1."""
        if not documents:
            return []
        views: list[list[AspectView]] = [[] for _ in documents]
        votes = []
        for name, (batch, aspects) in self._batcher(documents, self._members, CPU).items():
            with autocast(CPU, choose_dtype(self._precision, CPU)):
                scores = self._members[name](batch)
            votes.append(scores.article.softmax(dim=-1))
            for own, found, rows in zip(
                views, aspects, scores.aspects.softmax(dim=-1), strict=True
            ):
                own += [
                    AspectView(
                        name=aspect.name,
                        kind=aspect.kind,
                        mentions=aspect.mentions,
                        probabilities=self._by_label(row),
                    )
                    for aspect, row in zip(found, rows, strict=False)  # Further rows are padding.
                ]
        ensemble = torch.stack(votes).mean(dim=0)
        return [
            Prediction(
                id=document.article.id,
                label=self.labels[int(probabilities.argmax())],
                probabilities=self._by_label(probabilities),
                aspects=own,
            )
            for document, probabilities, own in zip(documents, ensemble, views, strict=True)
        ]

    def _by_label(self, probabilities: Tensor) -> dict[str, float]:
        return dict(zip(self.labels, probabilities.tolist(), strict=True))


def _as_article(item: ArticleLike, default_id: str) -> Article:
    if isinstance(item, Article):
        return item if item.id else replace(item, id=default_id)
    if isinstance(item, str):
        return Article(item, default_id)
    if isinstance(item, Mapping):
        return article_from_row(item, default_id)
    kind = type(item).__name__
    raise MeanRayError(f"article {default_id} is a {kind}; give a text, a dict or an Article")
