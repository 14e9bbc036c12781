"""A ready-made model on its test set, beside TF-IDF. It writes the model's card."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, cast

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from benchmarks.mastheads import dressed, mastheads
from benchmarks.measuring_sets import remembering
from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.evaluation.card import CARD, model_card, with_interval
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.paired import paired_difference
from mean_ray.predictor import Predictor
from mean_ray.resources.ready import FOLDER

DRESSED_ARTICLES = 400
# A line in more training articles than this is left out of the baseline's.
MOST_REPEATS = 2

_FIGURES = (
    "Figures are in per cent, with 95% intervals over outlets; the difference is paired. "
    "A refused article counts as wrong."
)
_TFIDF = (
    "TF-IDF is words and word pairs with sublinear counts and a class-weighted linear SVM, trained "
    "on that corpus's training articles without their repeated lines."
)
_BYLINES = (
    f"The byline check takes {DRESSED_ARTICLES} evenly spaced test articles. Each gets a made-up "
    "reporter's byline, and the opening and closing lines that an AllSides training outlet with "
    "another label repeats most. The cleaning rules were written with those outlets in view."
)
METHOD = f"{_FIGURES} {_TFIDF} {_BYLINES}"


@dataclass(frozen=True)
class ReadyMade:
    name: str
    corpus: str
    headline: str
    about: str
    limits: Sequence[str]

    def measure(self, sections: Mapping[str, str] | None = None) -> dict[str, Any]:
        """`sections` go into the card, before this test's."""
        bundle = remembering(self.name)
        predictor, articles = Predictor(bundle), list(open_corpus(f"{self.corpus}:test"))
        ours, theirs = predictor.predict(articles), tfidf_answers(self.corpus, articles)
        figures = evaluate(zip(articles, ours, strict=True), predictor.labels, bundle.seen)
        triples = zip(articles, ours, theirs, strict=True)
        result = {
            "ratio": figures[self.headline],
            "method": METHOD,
            "model": figures,
            "tfidf": evaluate(zip(articles, theirs, strict=True), predictor.labels),
            "difference": paired_difference(triples, predictor.labels),
            "changed_by_bylines": _changed_by_bylines(predictor, articles),
        }
        for system in ("model", "tfidf"):
            del result[system]["by_outlet"]
        every = {**(sections or {}), "Test": self._test(result)}
        card = model_card(self.name, bundle, self.about, every, self.limits)
        (FOLDER / self.name / CARD).write_text(card)
        return result

    def _test(self, result: dict[str, Any]) -> str:
        ours = result["model"]
        return "\n".join(
            [
                f"`python -m benchmarks {self.name}` scores the {ours['n']:,} articles of "
                f"`{self.corpus}:test`. Of them, {ours['unseen_outlets']['n']:,} are from outlets "
                f"that the model has not seen. Repeats of a training text: {ours['in_training']}. "
                f"Refused: {ours['refused']}.\n",
                comparison(result),
                "- Labels changed by another outlet's byline and footer: "
                f"{result['changed_by_bylines']:.1%}",
                f"\n{METHOD}",
            ]
        )


def comparison(result: Mapping[str, Any]) -> str:
    """A table of the model beside TF-IDF, and the start of a list."""

    def row(title: str, key: str, sign: str = "") -> str:
        own = result[key]
        cells = (with_interval(own[m], own["intervals"][m], sign) for m in ("accuracy", "macro_f1"))
        return f"| {title} | {' | '.join(cells)} |"

    def by_label(measure: str) -> str:
        classes = result["model"]["per_class"].items()
        return ", ".join(f"`{name}` {own[measure]:.1%}" for name, own in classes)

    calibration = result["model"]["calibration"]
    low, high = calibration["ece_interval"]
    return "\n".join(
        [
            "| | Accuracy | Macro F1 |\n|---|---|---|",
            row("This model", "model"),
            row("TF-IDF", "tfidf"),
            row("Difference", "difference", "+"),
            f"\n- Recall: {by_label('recall')}",
            f"- F1: {by_label('f1')}",
            f"- Expected calibration error: {calibration['ece']:.3f} ({low:.3f} to {high:.3f})",
        ]
    )


def tfidf_answers(corpus: str, articles: Sequence[Article]) -> list[Answer]:
    """Its `score` is the margin of `right` over `left`."""
    content, model = _tfidf(corpus)
    texts, answers = list(map(content, articles)), []
    for label, margins in zip(model.predict(texts), model.decision_function(texts), strict=True):
        by_label = dict(zip(model.classes_, np.atleast_1d(margins), strict=False))
        score = by_label.get("right", 0) - by_label.get("left", 0)
        answers.append(cast(Answer, {"label": label, "score": score}))
    return answers


@cache
def _tfidf(corpus: str) -> tuple[Callable[[Article], str], Pipeline]:
    training = [article for article in open_corpus(corpus) if article.label]
    repeats = Counter(line for article in training for line in set(article.text.splitlines()))

    def content(article: Article) -> str:
        lines = (line for line in article.text.splitlines() if repeats[line] <= MOST_REPEATS)
        return replace(article, text="\n".join(lines)).content

    model = make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=3),
        LinearSVC(class_weight="balanced", random_state=0),
    )
    return content, model.fit(list(map(content, training)), [one.label for one in training])


def _changed_by_bylines(predictor: Predictor, articles: Sequence[Article]) -> float:
    chosen = [articles[n * len(articles) // DRESSED_ARTICLES] for n in range(DRESSED_ARTICLES)]
    before = predictor.predict(chosen)
    after = predictor.predict(dressed(chosen, mastheads(open_corpus("allsides"))))
    pairs = zip(before, after, strict=True)
    return sum(old.get("label") != new.get("label") for old, new in pairs) / len(chosen)
