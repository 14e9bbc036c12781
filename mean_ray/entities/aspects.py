"""The entities and relations through which an article is read."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mean_ray.entities.mentions import Kind, Mention


class Aspect(NamedTuple):
    """One entity, or a sorted pair of them. A pair's `mentions` are the sentences naming both."""

    entities: tuple[str, ...]
    kind: Kind | Literal["relation"]
    mentions: int

    @property
    def name(self) -> str:
        return " & ".join(self.entities)


def top_entities(mentions: Sequence[Mention], limit: int) -> list[Aspect]:
    """The most mentioned first; among equals, the one that the article names first."""
    kinds = {mention.entity: mention.kind for mention in reversed(mentions)}
    counts = Counter(mention.entity for mention in mentions)
    return [Aspect((entity,), kinds[entity], count) for entity, count in counts.most_common(limit)]


def top_relations(
    mentions: Sequence[Mention], sentence_lengths: ArrayLike, limit: int
) -> list[Aspect]:
    """The pairs that share the most sentences; among equals, the one that comes first."""
    starts = [mention.start for mention in mentions]
    sentences = np.searchsorted(np.cumsum(sentence_lengths), starts, side="right")
    named: dict[int, dict[str, int]] = defaultdict(dict)
    for sentence, mention in zip(sentences.tolist(), mentions, strict=True):
        named[sentence].setdefault(mention.entity, mention.start)
    best = heapq.nsmallest(limit, _ranked_pairs(named.values(), limit))
    return [Aspect(pair, "relation", -count) for count, _, pair in best]


def _ranked_pairs(
    sentences: Iterable[dict[str, int]], limit: int
) -> Iterator[tuple[int, list[int], tuple[str, str]]]:
    """Each entity's best pairs, after their negated count and where they first meet.

    An entity at a time, since lists of names make millions of pairs. A sentence gives the place of
    each entity in it.
    """
    sentences_of = defaultdict(list)
    for sentence in sentences:
        if len(sentence) > 1:
            for entity in sentence:
                sentences_of[entity].append(sentence)
    for entity, own in sentences_of.items():
        for other, count in Counter(chain.from_iterable(own)).most_common()[: limit + 1]:
            if entity < other:
                first = next(sentence for sentence in own if other in sentence)
                yield -count, sorted((first[entity], first[other])), (entity, other)


def sentences_naming(
    aspect: Aspect, mentions: Sequence[Mention], sentence_lengths: ArrayLike
) -> NDArray[np.bool_]:
    """For each sentence, whether it names the entity, or both of the pair."""
    ends = np.cumsum(sentence_lengths)
    names = np.zeros((len(aspect.entities), len(ends)), bool)
    for own, entity in zip(names, aspect.entities, strict=True):
        starts = [mention.start for mention in mentions if mention.entity == entity]
        own[np.searchsorted(ends, starts, side="right")] = True
    return np.logical_and.reduce(names)
