"""A BASIL article as a model explains it, with other ways to rank its sentences."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.basil_spans import Annotated, Span, linked_entity
from benchmarks.intervals import Column, Rows
from mean_ray.answers import Explanation
from mean_ray.explain.explanation import Explainer
from mean_ray.systems.attribution import Attribution

_vader = cache(SentimentIntensityAnalyzer)


@dataclass(frozen=True)
class Case:
    """Every column has a value for each sentence below the title, as an explanation has."""

    annotated: Annotated
    attribution: Attribution

    @cached_property
    def explanation(self) -> Explanation:
        return Explainer(self.attribution).explanation()

    @cached_property
    def rankings(self) -> Rows:
        sentences, tokens = self.explanation["sentences"], self.attribution.document.tokens
        weights = np.array([one["weight"] for one in sentences])
        texts = tokens.sentences[self._first :]
        return {
            "weight": weights,
            "length": tokens.sentence_lengths[self._first :],
            "vader": np.abs([_vader().polarity_scores(text)["compound"] for text in texts]),
            "chance": np.zeros(len(sentences)),
        }

    @cached_property
    def entity_rankings(self) -> dict[str, Rows]:
        """By the name of each row that is not a pair's."""
        return {
            aspect["name"]: self._rankings_for(number)
            for number, aspect in enumerate(self.explanation["aspects"])
            if aspect["kind"] != "relation"
        }

    def holding(self, spans: Sequence[Span]) -> Column:
        """Whether each sentence overlaps one of the spans."""
        below = [span for span in spans if not span.in_title]
        return np.array(
            [
                any(one["start"] < span.end and span.start < one["end"] for span in below)
                for one in self.explanation["sentences"]
            ]
        )

    def targets(self) -> Iterator[tuple[str, list[Span]]]:
        """Each entity that has a row, with the spans aimed at it."""
        spans = self.annotated.spans
        aims = [linked_entity(span.target, self.entity_rankings) for span in spans]
        for name in self.entity_rankings:
            yield name, [span for span, aim in zip(spans, aims, strict=True) if aim == name]

    def _rankings_for(self, number: int) -> Rows:
        weights = np.zeros(len(self.explanation["sentences"]))
        for one in self.explanation["aspects"][number]["evidence"]:
            weights[one["sentence"]] = one["weight"]
        return {
            "evidence": weights,
            "naming": np.sign(weights),
            "naming_by_length": np.sign(weights) * self.rankings["length"],
            **{name: self.rankings[name] for name in ("length", "vader", "chance")},
        }

    @cached_property
    def _first(self) -> int:
        return len(self.attribution.document.tokens.sentence_lengths) - len(
            self.explanation["sentences"]
        )
