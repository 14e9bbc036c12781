"""The one path from article to answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import Any, get_args

from mean_ray.answers import Answer, Explanation, Refusal
from mean_ray.bundle import Bundle, Pretrained
from mean_ray.config.schema import Precision
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, is_missing
from mean_ray.corpus.markup import article_from_text
from mean_ray.corpus.shards import in_groups
from mean_ray.ensemble import Ensemble, Inspection
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Annotator, Document
from mean_ray.entities.mentions import Mention
from mean_ray.errors import MeanRayError
from mean_ray.evidence.explanation import Explainer
from mean_ray.evidence.regression import RegressionJudge
from mean_ray.features.cache import FeatureCache
from mean_ray.storage import Location
from mean_ray.text.encoded import Encode
from mean_ray.text.tokens import Tokens

BATCH_ARTICLES = 64
BATCH_CHARACTERS = 150_000

ArticleLike = Article | str | Mapping[str, Any]


class Predictor:
    """`cache` is where Spotlight's answers are kept, for a model that links with it.

    `encode` stands in for the model's encoder, where its vectors are at hand, and `features`
    likewise for the measuring of a regression's features.
    """

    def __init__(
        self,
        bundle: Bundle,
        precision: Precision = "fp32",
        cache: Location | None = None,
        encode: Encode | None = None,
        features: FeatureCache | None = None,
    ) -> None:
        if precision not in get_args(Precision):
            raise MeanRayError(f"precision must be fp32, bf16 or auto, not {precision!r}")
        parts = bundle.parts
        self.labels, self.seen = bundle.labels, bundle.seen
        self.description: dict[str, Any] = {
            "labels": bundle.labels,
            "digest": bundle.digest,
            "settings": settings_of(parts.config),
            **bundle.provenance,
        }
        self._judge: Ensemble | RegressionJudge
        if isinstance(parts, Pretrained):
            self._annotate = build_annotator(parts.config, parts.aliases, cache)
            self._judge = Ensemble(bundle, precision, encode)
        else:
            self._annotate = Annotator(parts.sources.tokenizer(), _Nobody())
            self._judge = RegressionJudge(bundle, precision, features)

    def predict(self, articles: Iterable[ArticleLike] | ArticleLike) -> list[Answer]:
        """An answer for each text, dict or Article, in order. A refused one has an `error`."""
        return [answer for _, answer in self.stream(articles)]

    def stream(
        self, articles: Iterable[ArticleLike] | ArticleLike
    ) -> Iterator[tuple[Article, Answer]]:
        """Each article with its answer, holding only a batch at a time."""
        numbered = map(_as_article, _items(articles), map(str, count(1)))
        for batch in in_groups(numbered, BATCH_ARTICLES, BATCH_CHARACTERS):
            refusals = [(article, article.refusal) for article in batch]
            documents = self._annotate([article for article, refusal in refusals if not refusal])
            judged = iter(self._judge.judge(documents))
            for article, refusal in refusals:
                yield article, Refusal(id=article.id, error=refusal) if refusal else next(judged)

    def explain(self, article: ArticleLike) -> Explanation | Refusal:
        """The answer, with the sentences and words behind it."""
        article = _as_article(article, "1")
        if refusal := article.refusal:
            return Refusal(id=article.id, error=refusal)
        if isinstance(self._judge, RegressionJudge):
            return self._judge.explain(*self._annotate([article]))
        return Explainer(*self.inspect(article)).explanation()

    def inspect(self, article: Article) -> tuple[Document, Inspection]:
        """What an explanation is made from, for an article that is not refused."""
        (document,) = self._annotate([article])
        return document, self._judge.inspect(document)


class _Nobody:
    """The linker of a model that has no use for names."""

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        return [[] for _ in articles]


def _items(articles: Any) -> Iterable[Any]:
    """Iterating over a text would give its letters, and over a data frame its column names."""
    if articles is None:
        raise MeanRayError("an article must be a text, dict or Article, not None")
    if isinstance(articles, str | bytes | Mapping) or not isinstance(articles, Iterable):
        return [articles]
    return articles.to_dict("records") if hasattr(articles, "iterrows") else articles  # type: ignore[attr-defined]


def _as_article(item: ArticleLike, default_id: str) -> Article:
    if isinstance(item, Article):
        return item if item.id else replace(item, id=default_id)
    if isinstance(item, str):
        return article_from_text(item, default_id)
    if isinstance(item, Mapping):
        return article_from_row(item, default_id)
    if is_missing(item):
        return Article("", default_id)
    raise MeanRayError(f"article {default_id} must be a text, dict or Article, not {type(item)}")
