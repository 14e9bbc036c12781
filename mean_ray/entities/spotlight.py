"""Link people and organisations with a DBpedia Spotlight service, as the MEAN paper does."""

import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from threading import Event

import numpy as np
from numpy.typing import NDArray

from mean_ray.entities.mentions import Mention
from mean_ray.entities.spotlight_answer import Annotation
from mean_ray.entities.spotlight_client import SpotlightClient
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens

# A longer article goes in several requests, so that one time-out suits every article.
REQUEST_CHARACTERS = 20_000
# Spotlight builds its answer as XML, which cannot hold these.
_UNSENDABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class SpotlightLinker:
    """Sends text to `url` and nowhere else. A failing service raises MeanRayError."""

    def __init__(
        self,
        url: str,
        confidence: float = 0.35,
        timeout: float = 30.0,
        concurrency: int = 4,
        retries: int = 4,
        cache: Location | None = None,
    ) -> None:
        self._client = SpotlightClient(url, confidence, timeout, retries, cache)
        self._concurrency = concurrency

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        passages = [_passages(tokens) for tokens in articles]
        answers = self._annotate(text for article in passages for text in article.values())
        return [
            _mentions(tokens, _shifted(article, answers))
            for tokens, article in zip(articles, passages, strict=True)
        ]

    def _annotate(self, texts: Iterable[str]) -> dict[str, list[Annotation]]:
        distinct = list(dict.fromkeys(texts))
        abandoned = Event()
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                answers = pool.map(partial(self._client.annotate, abandoned=abandoned), distinct)
                return dict(zip(distinct, answers, strict=True))
            finally:
                abandoned.set()


def _sentence_firsts(tokens: Tokens) -> NDArray[np.int64]:
    return np.cumsum(tokens.sentence_lengths) - tokens.sentence_lengths


def _passages(tokens: Tokens) -> dict[int, str]:
    """Runs of whole sentences, by offset; never a blank one, which Spotlight refuses."""
    if not len(tokens):
        return {}
    cuts = [0]
    sentence_starts = tokens.starts[_sentence_firsts(tokens)].tolist()
    for start, end in pairwise([*sentence_starts[1:], len(tokens.text)]):
        if end - cuts[-1] > REQUEST_CHARACTERS:
            cuts.append(start)
    text = _UNSENDABLE.sub(" ", tokens.text)
    passages = {start: text[start:end] for start, end in pairwise([*cuts, len(text)])}
    return {start: passage for start, passage in passages.items() if passage.strip()}


def _shifted(passages: dict[int, str], answers: dict[str, list[Annotation]]) -> list[Annotation]:
    return [
        found._replace(start=offset + found.start, end=offset + found.end)
        for offset, text in passages.items()
        for found in answers[text]
    ]


def _mentions(tokens: Tokens, annotations: list[Annotation]) -> list[Mention]:
    """Widens each annotation to whole tokens; one that crosses sentences keeps its last part."""
    sentence_first = np.repeat(_sentence_firsts(tokens), tokens.sentence_lengths)
    mentions: list[Mention] = []
    for found in annotations:
        start = int(np.searchsorted(tokens.ends, np.int32(found.start), side="right"))
        end = int(np.searchsorted(tokens.starts, np.int32(found.end)))
        start = max(start, int(sentence_first[end - 1]), mentions[-1].end if mentions else 0)
        if start < end:
            mentions.append(Mention(found.entity, found.kind, start, end))
    return mentions
