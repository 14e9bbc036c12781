"""The most attended sentiment lemmas for each entity and pair: table 5 of the paper."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import IO

import spacy
from spacy.language import Language

from mean_ray.entities.aspects import sentences_naming
from mean_ray.entities.documents import Document
from mean_ray.entities.tone import sentiment_of
from mean_ray.resources.locate import locate
from mean_ray.systems.attribution import Attribution

# Every lemma starts with this many unattended uses, so that one lucky use cannot lead a list.
PRIOR_USES = 2


@dataclass
class Attended:
    """Attention is in multiples of an even share, since a short article has more for each word."""

    lemma: str
    articles: int = 0
    uses: int = 0
    total: float = 0.0

    @property
    def sentiment(self) -> float:
        return sentiment_of(self.lemma)

    @property
    def score(self) -> float:
        return self.total / (self.uses + PRIOR_USES)


Rankings = dict[tuple[str, str], list[Attended]]
"""By the aspect's name and the articles' predicted label; the most attended first."""


class Lemmas:
    """Words wait on disk until it is known which aspects are the most discussed."""

    def __init__(self, spool: IO[str]) -> None:
        self._spool = spool
        self.lemma_of = cache(self._lemma_of)

    @cached_property
    def _pipeline(self) -> Language:
        return spacy.load(locate("en_core_web_sm"), exclude=("parser", "senter", "ner"))

    def add(self, attribution: Attribution) -> None:
        document = attribution.document
        if not attribution.aspect_word_weights:
            return
        # Not sooner, as some models have no aspects; not later, as the download can fail.
        _ = self._pipeline
        lengths, found = document.tokens.sentence_lengths, dict(_sentiment_words(document))
        by_aspect = {}
        for aspect, weights in attribution.aspect_word_weights.items():
            is_near = sentences_naming(aspect, document.mentions, lengths).repeat(lengths)
            by_aspect[aspect.name] = [
                (word, float(weights[token] * len(weights)))
                for token, word in found.items()
                if is_near[token]
            ]
        print(json.dumps([attribution.prediction["label"], by_aspect]), file=self._spool)

    def rankings(self, names: Collection[str]) -> Rankings:
        tallies: dict[tuple[str, str], dict[str, Attended]] = defaultdict(dict)
        self._spool.seek(0)
        for label, by_aspect in map(json.loads, self._spool):
            for name in filter(names.__contains__, by_aspect):
                own, met = tallies[name, label], set()
                for word, attention in by_aspect[name]:
                    lemma = self.lemma_of(word)
                    attended = own.setdefault(lemma, Attended(lemma))
                    attended.articles += lemma not in met
                    attended.uses += 1
                    attended.total += attention
                    met.add(lemma)
        return {
            key: sorted(own.values(), key=lambda one: (-one.score, one.lemma))
            for key, own in tallies.items()
        }

    def _lemma_of(self, word: str) -> str:
        """The word itself, where its lemma lacks its feeling: "caring" is not "care"."""
        lemma = self._pipeline(word)[0].lemma_.lower()
        return lemma if sentiment_of(lemma) * sentiment_of(word) > 0 else word


def _sentiment_words(document: Document) -> Iterator[tuple[int, str]]:
    """Not those in names. A capital inside a sentence of the text marks one: "Freedom Caucus"."""
    tokens, title_length = document.tokens, len(document.article.title)
    named = {token for one in document.mentions for token in range(one.start, one.end)}
    firsts = set(tokens.sentence_bounds.tolist())
    for token, word in enumerate(tokens.words):
        if token in named or not sentiment_of(word):
            continue
        if not word.istitle() or token in firsts or tokens.starts[token] < title_length:
            yield token, word.lower()
