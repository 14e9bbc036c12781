"""The most attended sentiment lemmas for each entity and pair: table 5 of the paper."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import compress, count

from mean_ray.entities.documents import Document
from mean_ray.entities.tone import sentiment_of
from mean_ray.systems.attribution import Attribution
from mean_ray.text.memo import Memo

# Every lemma starts with this many unattended uses, so that one lucky use cannot lead a list.
PRIOR_USES = 2

# An ending, and what may stand in its place in the lemma. The first that gives a word is taken.
_ENDINGS = [
    (re.compile(f"(?<=..){ending}$"), instead)
    for ending, instead in (
        ("ie[sd]", "y"),
        ("(?<!s)s", ""),
        ("(?<=[sxzho])es", ""),
        (r"(?<=[^aeiou])([aeiou])([^aeiou])\2(ed|ing)", r"\1\2"),
        ("(ed|ing)", "e"),
        ("(ed|ing)", ""),
    )
]

Uses = dict[str, list[tuple[str, float]]]
"""By an aspect's name: each lemma in the sentences that name it, with its attention."""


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


def uses_in(attribution: Attribution) -> Uses:
    if not attribution.aspect_word_weights:
        return {}
    document, bounds = attribution.document, attribution.document.tokens.sentence_bounds
    naming, starts = defaultdict(set), [one.start for one in document.mentions]
    sentences = (bounds.searchsorted(starts, "right") - 1).tolist()
    for mention, sentence in zip(document.mentions, sentences, strict=True):
        naming[mention.entity].add(sentence)
    near = {
        aspect: sorted(set.intersection(*map(naming.__getitem__, aspect.entities)))
        for aspect in attribution.aspect_word_weights
    }
    found = _sentiment_words(document, set().union(*near.values()))
    return {
        aspect.name: [
            (lemma, weights.item(token) * len(weights))
            for sentence in near[aspect]
            for token, lemma in found[sentence]
        ]
        for aspect, weights in attribution.aspect_word_weights.items()
    }


def rankings(articles: Iterable[tuple[str, Uses]], names: Collection[str]) -> Rankings:
    """`articles` come with their predicted labels."""
    tallies: dict[tuple[str, str], dict[str, Attended]] = defaultdict(dict)
    for label, uses in articles:
        for name in filter(names.__contains__, uses):
            own, met = tallies[name, label], set()
            for lemma, attention in uses[name]:
                attended = own.get(lemma) or own.setdefault(lemma, Attended(lemma))
                attended.articles += lemma not in met
                attended.uses += 1
                attended.total += attention
                met.add(lemma)
    return {
        key: sorted(own.values(), key=lambda one: (-one.score, one.lemma))
        for key, own in tallies.items()
    }


def lemma_of(word: str) -> str:
    """Empty for a word without feeling. A lemma keeps that feeling: "caring" is not "care"."""
    if not (sentiment := sentiment_of(word := word.lower())):
        return ""
    shortened = (ending.sub(instead, word) for ending, instead in _ENDINGS)
    return next(
        (one for one in shortened if one != word and sentiment_of(one) * sentiment > 0), word
    )


_LEMMAS = Memo(lemma_of)


def _sentiment_words(document: Document, sentences: set[int]) -> dict[int, list[tuple[int, str]]]:
    """Not those in names. A capital inside a sentence of the text marks one: "Freedom Caucus"."""
    tokens, words, found = document.tokens, document.tokens.words, {}
    bounds = tokens.sentence_bounds.tolist()
    in_title = int(tokens.starts.searchsorted(len(document.article.title)))
    named = {token for one in document.mentions for token in range(one.start, one.end)}
    for sentence in sentences:
        first, end = bounds[sentence : sentence + 2]
        found[sentence] = [
            (token, _LEMMAS[words[token]])
            for token in compress(count(first), map(_LEMMAS.__getitem__, words[first:end]))
            if token not in named
            and (not words[token].istitle() or token == first or token < in_title)
        ]
    return found
