"""From an attribution to an explanation, with offsets into the text."""

import re
from dataclasses import dataclass
from functools import cached_property
from html import escape
from typing import Any, cast

import numpy as np

from mean_ray.answers import (
    AspectEvidence,
    AspectSentence,
    AspectView,
    Entity,
    Explanation,
    Sentence,
    Span,
    Word,
)
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.documents import Document
from mean_ray.explain.parts import parts_of
from mean_ray.models.arrays import Array
from mean_ray.systems.attribution import Attribution
from mean_ray.text.spacy_rules import STOP_WORDS
from mean_ray.text.tokens import INVISIBLE

WORDS_A_SENTENCE = 3
_UNPADDED = re.compile(r"\S(?:.*\S)?", re.S)


class _Drawn(dict[str, Any]):
    """An explanation that a notebook shows as the page does."""

    def _repr_html_(self) -> str:
        from mean_ray.explain.documents import explanation_file

        page = escape(explanation_file([cast(Explanation, self)]))
        style = "width: 100%; height: 44rem; border: 0; resize: vertical"
        frame = f'title="Explanation" sandbox="allow-scripts" style="{style}" srcdoc="{page}"'
        return f"<iframe {frame}></iframe>"


@dataclass(frozen=True)
class Explainer:
    attribution: Attribution

    @property
    def document(self) -> Document:
        return self.attribution.document

    def explanation(self) -> Explanation:
        attribution, article = self.attribution, self.document.article
        prediction = attribution.prediction
        # Two networks may each read through the same aspect.
        named = {aspect.name: aspect for aspect in attribution.aspect_word_weights}
        entities = (aspect for aspect in attribution.tones if aspect.kind != "relation")
        parts = {"parts": parts_of(attribution)} if attribution.parts else {}
        evidence = {
            "aspects": [self._aspect(named[view["name"]], view) for view in prediction["aspects"]],
            "entities": [*map(self._entity, entities)],
            "title": article.title,
            "text": article.text,
            "title_weight": float(attribution.sentence_weights[: self._first].sum()),
            "sentences": self.sentences(),
            "features": attribution.features,
        }
        return cast(Explanation, _Drawn({**prediction, **parts, **evidence}))

    @cached_property
    def _spans(self) -> dict[str, list[Span]]:
        """Each entity's mentions below the title."""
        spans: dict[str, list[Span]] = {mention.entity: [] for mention in self.document.mentions}
        for mention in self.document.mentions:
            if (span := self._span(mention.start, mention.end))["start"] >= 0:
                spans[mention.entity].append(span)
        return spans

    @cached_property
    def _shift(self) -> int:
        """Where the text starts in what the model read."""
        return len(self.document.article.content) - len(self.document.article.text)

    @cached_property
    def _first(self) -> int:
        """The number of sentences in the title."""
        return sum(start < self._shift for start, _ in self.document.tokens.sentence_spans)

    def sentences(self) -> list[Sentence]:
        attribution = self.attribution
        labels, effects = list(attribution.prediction["probabilities"]), attribution.word_effects
        weights, favoured = attribution.sentence_weights, attribution.favoured_labels
        bounds, sentences = self.document.tokens.sentence_bounds, []
        for index in range(self._first, len(weights)):
            span = self._span(bounds[index], bounds[index + 1])
            sentences.append(
                Sentence(
                    text=self._text(span),
                    **span,
                    weight=float(weights[index]),
                    favours=labels[favoured[index]],
                    words=self._words(index, effects[:, favoured[index]]),
                )
            )
            if attribution.biases is not None:
                sentences[-1]["bias"] = float(attribution.biases[index])
            if unread := self._unread(bounds[index], bounds[index + 1]):
                sentences[-1]["unread"] = unread
        return sentences

    def _unread(self, first: int, end: int) -> list[Span]:
        """What shows between these tokens, such as a link or a photographer's credit."""
        tokens, text = self.document.tokens, self.document.article.text
        gaps = np.stack([tokens.ends[first : end - 1], tokens.starts[first + 1 : end]], 1)
        return [
            Span(start=shown.start(), end=shown.end())
            for start, stop in (gaps - self._shift).tolist()
            if (shown := _UNPADDED.search(text, start, stop))
            and INVISIBLE.sub("", shown[0]).strip()
        ]

    def _entity(self, entity: Aspect) -> Entity:
        tone = self.attribution.tones[entity]
        return Entity(
            name=entity.name,
            kind=entity.kind,
            mentions=entity.mentions,
            side=self.document.sides.get(entity.name),
            tone=tone.label,
            tone_score=tone.score,
            spans=self._spans[entity.name],
        )

    def _aspect(self, aspect: Aspect, view: AspectView) -> AspectEvidence:
        tone = self.attribution.tones[aspect]
        weights = self.attribution.aspect_sentence_weights(aspect)
        spans = (span for entity in aspect.entities for span in self._spans[entity])
        return AspectEvidence(
            **view,
            tone=tone.label,
            tone_score=tone.score,
            spans=sorted(spans, key=lambda span: span["start"]),
            evidence=[
                AspectSentence(
                    sentence=index - self._first,
                    weight=float(weights[index]),
                    tone_score=tone.sentences.get(index, 0.0),
                    words=self._words(index, self.attribution.aspect_word_weights[aspect]),
                )
                for index in np.argsort(-weights, kind="stable").tolist()
                if weights[index] > 0 and index >= self._first
            ],
        )

    def _words(self, sentence: int, scores: Array) -> list[Word]:
        """The sentence's highest-scoring words, each with its share of the sentence's score."""
        tokens = self.document.tokens
        first, end = tokens.sentence_bounds[sentence : sentence + 2].tolist()
        own = {
            token: float(scores[token])
            for token in range(first, end)
            if scores[token] > 0 and _is_content(tokens.words[token])
        }
        total, words = sum(own.values()), []
        for token in sorted(own, key=own.__getitem__, reverse=True)[:WORDS_A_SENTENCE]:
            span = self._span(token, token + 1)
            words.append(Word(text=self._text(span), **span, weight=own[token] / total))
        return words

    def _span(self, first: int, end: int) -> Span:
        tokens = self.document.tokens
        start, stop = int(tokens.starts[first]), int(tokens.ends[end - 1])
        return Span(start=start - self._shift, end=stop - self._shift)

    def _text(self, span: Span) -> str:
        return self.document.article.text[span["start"] : span["end"]]


def _is_content(word: str) -> bool:
    """A word's vector carries its context, so "the" can score high, and would tell nobody why."""
    return word[0].isalnum() and word.lower() not in STOP_WORDS
