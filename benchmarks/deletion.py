"""What a model answers once sentences are taken out of an article."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.intervals import Column
from mean_ray.answers import Prediction, Sentence
from mean_ray.corpus.article import Article


def without(article: Article, sentences: Sequence[Sentence]) -> Article:
    text = article.text
    for sentence in sorted(sentences, key=lambda one: -one["start"]):
        text = text[: sentence["start"]] + text[sentence["end"] :].lstrip(" ")
    return replace(article, text=text)


def change(before: Prediction, after: Prediction) -> Column:
    """How far the first verdict's probability falls, and its log-odds."""
    label = before["label"]
    return np.array(
        [
            before["probabilities"][label] - after["probabilities"][label],
            _log_odds(before, label) - _log_odds(after, label),
        ]
    )


def _log_odds(prediction: Prediction, label: str) -> float:
    rest = sum(share for name, share in prediction["probabilities"].items() if name != label)
    return float(np.log(prediction["probabilities"][label] / rest))
