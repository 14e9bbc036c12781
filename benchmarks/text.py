"""The time that an article takes before any model sees it, step by step."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import in_groups
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.aspects import top_entities
from mean_ray.entities.camps import find_camps, stated_sides
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Annotator, Document
from mean_ray.predictor import BATCH_ARTICLES, BATCH_CHARACTERS, as_articles
from mean_ray.resources.ready import FOLDER
from mean_ray.storage import Location
from mean_ray.systems.stance.stand_ins import anonymous_pieces
from mean_ray.text.ngrams import ngram_keys

_POOL, _WARM_UP, _TIMED = 3000, 200, 300
_STEPS: dict[str, Callable[[Document], object]] = {
    "keys": lambda one: ngram_keys(one.tokens),
    "cases": lambda one: one.tokens.cases,
    "quoted": lambda one: one.tokens.is_quoted,
    "unread": lambda one: one.tokens.unread,
    "pronouns": lambda one: one.pronouns,
    "camps": lambda one: find_camps(one.tokens, one.mentions, True),
    "sides": lambda one: stated_sides(one.tokens, one.mentions),
    "top_entities": lambda one: top_entities(one.mentions, 8),
    "stand_ins": lambda one: anonymous_pieces(one.tokens, one.mentions),
}


def measure() -> dict[str, Any]:
    articles = random.Random(0).sample([*islice(open_corpus("allsides"), _POOL)], _WARM_UP + _TIMED)
    aliases = AliasTable.from_table(Location.of(FOLDER / "leaning/aliases.parquet").read_table())
    milliseconds = partial(_milliseconds, build_annotator(Config(), aliases, None))
    return {
        "method": (
            f"Milliseconds of CPU time an article, on the first {_WARM_UP} AllSides training "
            f"articles that a process meets, and on the next {_TIMED}."
        ),
        "first": milliseconds(articles[:_WARM_UP]),
        "next": milliseconds(articles[_WARM_UP:]),
    }


def _milliseconds(annotate: Annotator, articles: Sequence[Article]) -> dict[str, float]:
    spent: Counter[str] = Counter()

    def timed(name: str, step: Callable[[Any], Any], batch: Any) -> list[Any]:
        start = time.process_time_ns()
        results = list(step(batch))
        spent[name] += time.process_time_ns() - start
        return results

    for batch in in_groups(articles, BATCH_ARTICLES, BATCH_CHARACTERS):
        judged = timed(
            "checking", lambda own: (a for a in as_articles(own) if not a.refusal), batch
        )
        documents = timed("annotating", annotate, judged)
        for name, step in _STEPS.items():
            timed(name, partial(map, step), documents)
    spent["all"] = spent.total()
    return {name: round(total / len(articles) / 1e6, 3) for name, total in spent.items()}
