"""What a model answers once sentences are taken out of an article."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from benchmarks.intervals import Column
from mean_ray.answers import Prediction, Sentence
from mean_ray.corpus.article import Article
from mean_ray.entities.documents import Document
from mean_ray.systems.networks.system import Networks
from mean_ray.text.tokens import Tokens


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


class Occluder:
    """Runs the whole model on fewer sentences, whose words keep the vectors that they had."""

    def __init__(self, system: Networks) -> None:
        self._system = system

    def __call__(self, document: Document, choices: Sequence[Column]) -> list[Prediction]:
        """A prediction for each choice of sentences to leave out."""
        tokens, vectors, documents = (
            document.tokens,
            self._system.collator.word_vectors(document.tokens),
            [],
        )
        kept_vectors = []
        lengths = tokens.sentence_lengths
        for choice in choices:
            stays = ~np.isin(np.arange(len(lengths)), choice)
            kept = stays.repeat(lengths)
            gone = np.cumsum(~kept).tolist()
            fewer = Tokens(tokens.text, tokens.starts[kept], tokens.ends[kept], lengths[stays])
            mentions = [
                one._replace(start=one.start - gone[one.start], end=one.end - gone[one.start])
                for one in document.mentions
                if kept[one.start]
            ]
            kept_vectors.append(vectors[torch.from_numpy(kept)])
            documents.append(Document(document.article, fewer, mentions))
        return self._system.predict(documents, kept_vectors)
