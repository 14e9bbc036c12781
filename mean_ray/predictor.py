"""The one path from article to answer."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from typing import TYPE_CHECKING, Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from mean_ray.answers import Answer, Explanation, Refusal, answer_columns, measures_of, names_beside
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Device, Precision
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row, is_missing, is_text_column
from mean_ray.corpus.markup import article_from_text, as_plain_text
from mean_ray.corpus.shards import in_groups
from mean_ray.entities.knowledge import read_knowledge
from mean_ray.errors import MeanRayError
from mean_ray.explain.explanation import Explainer
from mean_ray.manifest import fingerprint
from mean_ray.storage import Location
from mean_ray.systems import Placeable, uses_gpu
from mean_ray.systems.attribution import Attribution
from mean_ray.text.cleaning import TEXT_RULES

if TYPE_CHECKING:
    import pandas as pd

BATCH_ARTICLES = 64
BATCH_CHARACTERS = 150_000

ArticleLike = Article | str | Mapping[str, Any]
# One article or several. A data frame holds several, and one of its rows is one.
Articles = ArticleLike | Iterable[Any]


class Predictor:
    """A loaded model, for one thread at a time. `mean_ray.load` makes one."""

    def __init__(
        self,
        bundle: Bundle,
        precision: Precision = "fp32",
        cache: Location | None = None,
        knowledge: Sequence[str] = (),
        device: Device = "cpu",
    ) -> None:
        if precision not in get_args(Precision):
            raise MeanRayError(f"precision must be fp32, bf16 or auto, not {precision!r}")
        self._annotate = bundle.system.annotator(cache, knowledge)
        self.profile = bundle.system.profile(bundle.system.config)
        self.on_gpu = uses_gpu(self.profile, device)
        self._system = system = (
            cast(Placeable, bundle.system).loaded(precision, on_cpu=False)
            if self.on_gpu
            else bundle.system.loaded(precision)
        )
        self.labels, self.seen = system.labels, bundle.seen
        arithmetic = "half" if self.on_gpu else precision
        # Changes with all that an answer depends on, so that no stored one outlives its cause.
        self.key = fingerprint(
            bundle.digest, arithmetic, TEXT_RULES, read_knowledge(knowledge).digest
        )
        self.description: dict[str, Any] = {
            "labels": system.labels,
            "digest": bundle.digest,
            "settings": settings_of(system.config),
            **bundle.provenance,
        }

    def __repr__(self) -> str:
        facts = [self.profile.title, f"labels {', '.join(self.labels)}"]
        if data := self.description.get("data"):
            facts.append(f"{data['articles']:,} training articles from {data['source']}")
        return f"<mean-ray model: {'; '.join(facts)}>"

    def predict(self, articles: Articles) -> list[Answer]:
        """An answer for each text, dict, Article or row, in order. A refused one has an `error`."""
        return [answer for _, answer in self.stream(articles)]

    def predict_frame(self, articles: Articles) -> "pd.DataFrame":
        """The columns that `predict --out` adds, under the input's index if it has one."""
        import pandas as pd

        labels, measures = self.labels, measures_of(self.labels, self.profile.learns_tone)
        rows = [answer_columns(answer, labels, measures) for _, answer in self.stream(articles)]
        index, own = None, []
        if isinstance(articles, pd.DataFrame):
            index, own = articles.index, [*articles.columns]
        elif isinstance(articles, pd.Series):
            index = articles.index
            if _is_row(articles):
                index, own = [articles.name], [*articles.index]
        columns = list(answer_columns({}, labels, measures))
        numbers = [*measures, *(f"probability_{label}" for label in labels), "unread"]
        frame = pd.DataFrame(rows, index, columns).astype(dict.fromkeys(numbers, float))
        return frame.set_axis(names_beside(own, columns), axis="columns")

    def predict_proba(self, articles: Articles) -> NDArray[np.float64]:
        """[articles, labels], in the order of `labels`. A refused article's row is NaN."""
        rows = [
            [np.nan] * len(self.labels)
            if "error" in answer
            else [*answer["probabilities"].values()]
            for _, answer in self.stream(articles)
        ]
        return np.array(rows).reshape(-1, len(self.labels))

    def stream(self, articles: Articles) -> Iterator[tuple[Article, Answer]]:
        """Each article with its answer, holding only a batch at a time."""
        for batch in in_groups(as_articles(articles), BATCH_ARTICLES, BATCH_CHARACTERS):
            refusals = [(article, article.refusal) for article in batch]
            documents = self._annotate([article for article, refusal in refusals if not refusal])
            answers = iter(self._system.predict(documents))
            for article, refusal in refusals:
                yield article, Refusal(id=article.id, error=refusal) if refusal else next(answers)

    def explain(self, article: Articles) -> Explanation | Refusal:
        """One article's answer, with the sentences, words and entities behind it."""
        if len(given := list(as_articles(article))) != 1:
            raise MeanRayError(f"explain takes one article, not {len(given):,}")
        if refusal := given[0].refusal:
            return Refusal(id=given[0].id, error=refusal)
        return Explainer(self.attribute(given[0])).explanation()

    def attribute(self, article: Article) -> Attribution:
        """What an explanation is made from, for an article that is not refused."""
        return self._system.attribute(*self._annotate([article]))


def as_articles(articles: Any) -> Iterator[Article]:
    """Iterating over a text would give its letters, and over a data frame its column names."""
    if articles is None:
        raise MeanRayError("an article must be a text, dict or Article, not None")
    if hasattr(articles, "iterrows"):
        articles = articles.to_dict("records")
    elif (
        isinstance(articles, str | bytes | Mapping)
        or _is_row(articles)
        or not isinstance(articles, Iterable)
    ):
        articles = [articles]
    return map(_as_article, articles, map(str, count(1)))


def _is_row(item: Any) -> bool:
    """A named tuple, or a Series across a frame's columns and not down one of them."""
    if hasattr(item, "_asdict"):
        return True
    if not hasattr(item, "iloc") or item.ndim != 1 or not len(item):
        return False
    if isinstance(item.name, str) and is_text_column(item.name):
        return False
    names = [name for name in item.index if isinstance(name, str)]
    return any(map(is_text_column, names)) or (
        bool(names) and not isinstance(item.name, str | None)
    )


def _as_article(item: Any, default_id: str) -> Article:
    if isinstance(item, Article):
        return as_plain_text(item if item.id else replace(item, id=default_id))
    if isinstance(item, str):
        return article_from_text(item, default_id)
    if isinstance(item, Mapping) or _is_row(item):
        return article_from_row(
            item._asdict() if hasattr(item, "_asdict") else dict(item), default_id
        )
    if is_missing(item):
        return Article("", default_id)
    raise MeanRayError(f"article {default_id} must be a text, dict or Article, not {type(item)}")
