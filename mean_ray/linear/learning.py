"""From a prepared corpus to its linear members."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mean_ray.corpus.survey import bucket_of, outlet_of
from mean_ray.entities.documents import Document
from mean_ray.linear.features import Examples, lexical_features, pooled_features
from mean_ray.linear.fitting import LinearFit
from mean_ray.linear.members import Linear, mean_vector
from mean_ray.text.ngrams import ngram_keys
from mean_ray.training.classifying import Classifying
from mean_ray.training.feed import Feed
from mean_ray.training.sampling import Sample

# For training, and again for validation.
MOST_ARTICLES = 30_000
LEAST_OUTLETS_A_LABEL = 3


class _Origin(NamedTuple):
    outlet: str
    bucket: str
    held_out: bool


class Learnt(NamedTuple):
    """They have no epoch to choose, so the ones to keep learn from the held-out articles too."""

    for_validation: Linear
    to_keep: Linear


def learn_linear(task: Classifying, members: Sequence[str]) -> Learnt:
    """The lexical member reads all outlets in full, the pooled one only the networks' sample."""
    names, labels, articles, keys, means = list(task.label_counts), [], [], [], []
    for feed in (task.training, task.validation):
        for document in thinned(replace(feed, sample=Sample()), MOST_ARTICLES):
            article, tokens = document.article, document.tokens
            labels.append(names.index(str(article.label)))
            articles.append(_Origin(outlet_of(article), bucket_of(article), feed.held_out))
            if "lexical" in members:
                keys.append(np.unique(ngram_keys(tokens)))
            if "pooled" in members:
                is_read = feed.sample.holds(article)
                means.append(mean_vector(task.batcher.word_vectors(tokens)) if is_read else None)

    def fitted(count: int) -> Linear:
        """On the first `count` articles."""
        examples = Examples.of(labels[:count], _groups(articles[:count], labels[:count]))
        features = {
            name: lexical_features(keys[:count], examples.outlets)
            if name == "lexical"
            else pooled_features(means[:count])
            for name in members
        }
        return LinearFit(examples, features, len(names), task.schedule.class_weights).result()

    return Learnt(fitted(sum(not article.held_out for article in articles)), fitted(len(labels)))


def _groups(articles: list[_Origin], labels: list[int]) -> list[str]:
    """Outlets, unless a label has so few that their words cannot be told from the label's."""
    pairs = {(article.outlet, label) for article, label in zip(articles, labels, strict=True)}
    by_outlet = min(Counter(label for _, label in pairs).values()) >= LEAST_OUTLETS_A_LABEL
    return [article.outlet if by_outlet else article.bucket for article in articles]


def thinned(feed: Feed, most: int) -> Iterator[Document]:
    """About `most` at random, where all would not fit in memory."""
    rng, share = np.random.default_rng(0), most / max(feed.label_counts().total(), 1)
    return (document for document in feed if rng.random() < share)
