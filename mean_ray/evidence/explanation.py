"""From what the ensemble made of each token to an explanation, with offsets into the text."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from spacy.lang.en.stop_words import STOP_WORDS

from mean_ray.answers import (
    AspectEvidence,
    AspectSentence,
    Explanation,
    Feature,
    Sentence,
    Span,
    Word,
)
from mean_ray.ensemble import Inspection
from mean_ray.entities.documents import Document
from mean_ray.evidence.ranking import Array, aspect_weights, favoured_labels, sentence_weights
from mean_ray.evidence.tone import Tones

WORDS_A_SENTENCE = 3


@dataclass(frozen=True)
class Explainer:
    document: Document
    inspection: Inspection
    features: list[Feature] = field(default_factory=list)

    def explanation(self) -> Explanation:
        prediction, article = self.inspection.prediction, self.document.article
        weights, tones = sentence_weights(self.inspection, self.document), Tones(self.document)
        return Explanation(
            id=prediction["id"],
            label=prediction["label"],
            probabilities=prediction["probabilities"],
            aspects=[self._aspect(number, tones) for number in range(len(prediction["aspects"]))],
            title=article.title,
            text=article.text,
            title_weight=float(weights[: self._first].sum()),
            sentences=self._sentences(weights),
            features=self.features,
        )

    @cached_property
    def _shift(self) -> int:
        """Where the text starts in what the model read."""
        return len(self.document.article.content) - len(self.document.article.text)

    @cached_property
    def _first(self) -> int:
        """The number of sentences in the title."""
        return sum(start < self._shift for start, _ in self.document.tokens.sentence_spans)

    def _sentences(self, weights: Array) -> list[Sentence]:
        labels, effects = list(self.inspection.prediction["probabilities"]), self.inspection.effects
        favoured = favoured_labels(self.inspection, self.document)
        bounds, sentences = self.document.tokens.sentence_bounds, []
        for index in range(self._first, len(weights)):
            span = self._span(bounds[index], bounds[index + 1])
            sentences.append(
                Sentence(
                    text=self._text(span),
                    **span,
                    weight=float(weights[index]),
                    favours=labels[favoured[index]],
                    words=self._words(index, effects[:, favoured[index]].numpy()),
                )
            )
        return sentences

    def _aspect(self, number: int, tones: Tones) -> AspectEvidence:
        aspect = self.inspection.aspects[number]
        tone = tones.toward(aspect)
        weights = aspect_weights(self.inspection, self.document, number)
        attention = self.inspection.aspect_attention[:, number].numpy()
        mentions = (one for one in self.document.mentions if one.entity in aspect.entities)
        spans = (self._span(one.start, one.end) for one in mentions)
        return AspectEvidence(
            **self.inspection.prediction["aspects"][number],
            tone=tone.label,
            tone_score=tone.score,
            spans=[span for span in spans if span["start"] >= 0],
            evidence=[
                AspectSentence(
                    sentence=index - self._first,
                    weight=float(weights[index]),
                    tone_score=tone.sentences.get(index, 0.0),
                    words=self._words(index, attention),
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
