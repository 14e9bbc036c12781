"""Whether articles on one story are grouped together, and how the time grows with their number."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.metrics.cluster import pair_confusion_matrix

from benchmarks.measuring_sets import rated
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.explain.report.stories import THRESHOLD, Terms, group_stories, terms_of
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

THRESHOLDS = [step / 100 for step in range(18, 26)]
SIZES = (5_000, 15_000, 50_000)
# In a copy of the corpus, the terms of fewer articles than this are new: its stories are others.
COMMON_TERM = 30
FEED_STORIES, LARGEST_STORY = 60, 50


def measure() -> dict[str, Any]:
    """No dates are given: they would make the stories of BASIL and SEESAW too easy to tell."""
    terms, stories = _read("stories-2025")
    return {
        "choice": choose_threshold(),
        "stories-2025": {"articles": len(terms), **_pairwise(terms, stories, THRESHOLD)},
        "cpu_seconds": {size: _seconds(_copies(terms, size)) for size in SIZES},
    }


def choose_threshold() -> dict[str, Any]:
    basil = sorted(open_corpus("basil"), key=lambda one: one.date or "")
    sets = [_read("seesaw"), (_terms(basil), [one.id.partition("_")[0] for one in basil])]
    sets += [_as_a_feed(*own) for own in sets]
    f1 = {one: [_pairwise(*own, one)["f1"] for own in sets] for one in THRESHOLDS}
    best = max(f1, key=lambda threshold: sum(f1[threshold]))
    names = ("seesaw", "basil", "seesaw_as_a_feed", "basil_as_a_feed")
    return {"best": best, "in_use": THRESHOLD, "f1": dict(zip(names, f1[THRESHOLD], strict=True))}


def _as_a_feed(terms: list[Terms], stories: list[str]) -> tuple[list[Terms], list[str]]:
    """The latest stories, many related, grown to uneven sizes by edited copies as of a wire."""
    random, feed, told = np.random.default_rng(0), list[Terms](), list[str]()
    for story in [*dict.fromkeys(stories)][-FEED_STORIES:]:
        own = [one for one, its in zip(terms, stories, strict=True) if its == story]
        size = int(np.clip(random.lognormal(2.2, 0.7), len(own), LARGEST_STORY))
        copied = random.choice(len(own), size - len(own), p=random.dirichlet([2] * len(own)))
        feed += own + [
            own[n][random.random(len(own[n])) < random.uniform(0.65, 0.95)] for n in copied
        ]
        told += [story] * size
    return feed, told


def _read(name: str) -> tuple[list[Terms], list[str]]:
    articles = [one for one in rated(name) if not one.article.refusal]
    articles.sort(key=lambda one: one.row.get("date", ""))
    return _terms([one.article for one in articles]), [one.row["story"] for one in articles]


def _terms(articles: Sequence[Article]) -> list[Terms]:
    tokenize = Cleaner(Tokenizer())
    return [terms_of(tokenize(article.content)) for article in articles]


def _pairwise(terms: list[Terms], stories: list[str], threshold: float) -> dict[str, float]:
    found = group_stories(terms, [None] * len(terms), threshold)
    (_, wrong), (missed, right) = pair_confusion_matrix(stories, found).tolist()
    return {
        "precision": round(right / max(right + wrong, 1), 3),
        "recall": round(right / (right + missed), 3),
        "f1": round(2 * right / (2 * right + wrong + missed), 3),
    }


def _copies(terms: list[Terms], size: int) -> list[Terms]:
    is_rare = np.bincount(np.concatenate([*map(np.unique, terms)])) < COMMON_TERM
    places = (divmod(number, len(terms)) for number in range(size))
    return [np.where(is_rare[terms[n]], terms[n] ^ copy, terms[n]) for copy, n in places]


def _seconds(terms: list[Terms]) -> float:
    start = time.process_time()
    group_stories(terms, [None] * len(terms))
    return round(time.process_time() - start, 1)
