"""An article cut into passages, each of which a teacher judges as if it were an article."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mean_ray.entities.documents import Document
from mean_ray.sealed import fingerprint
from mean_ray.text.tokens import Tokens

# In sentences. Short passages show which words a verdict comes from, as whole articles cannot.
LONG, SHORT = 8, 2

# For each article's key, the teacher's centred logits: [passages, labels].
Verdicts = dict[str, NDArray[np.float32]]


class Passage(NamedTuple):
    document: Document
    span: slice  # its tokens in the whole article

    @classmethod
    def whole(cls, document: Document) -> Self:
        return cls(document, slice(0, len(document.tokens)))

    @classmethod
    def of(cls, whole: Document, first: int, end: int) -> Self:
        tokens = whole.tokens
        span = slice(*tokens.sentence_bounds[[first, end]].tolist())
        starts, ends = tokens.starts[span], tokens.ends[span]
        text, shift = tokens.text[starts[0] : ends[-1]], starts[0]
        own = Tokens(text, starts - shift, ends - shift, tokens.sentence_lengths[first:end])
        mentions = [
            one._replace(start=one.start - span.start, end=one.end - span.start)
            for one in whole.mentions
            if span.start <= one.start < span.stop
        ]
        return cls(Document(whole.article, own, mentions), span)


def key_of(document: Document) -> str:
    return fingerprint(document.tokens.text)


def cut(document: Document, size: int) -> Iterator[Passage]:
    """Into nearly equal runs of about `size` sentences."""
    count = len(document.tokens.sentence_lengths)
    bounds = np.linspace(0, count, max(round(count / size), 1) + 1).astype(int).tolist()
    return (Passage.of(document, first, end) for first, end in pairwise(bounds))


def passages(document: Document) -> list[Passage]:
    """In the order of the verdicts: the whole article, its long passages, its short ones."""
    return [Passage.whole(document), *cut(document, LONG), *cut(document, SHORT)]
