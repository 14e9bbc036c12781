"""The entities and relations through which an article is read."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mean_ray.entities.mentions import Mention


class Aspect(NamedTuple):
    """One entity, or a sorted pair of them. A pair's `mentions` are the sentences naming both."""

    entities: tuple[str, ...]
    kind: Literal["person", "organisation", "relation"]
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
    named: dict[int, dict[str, None]] = {}
    for sentence, mention in zip(sentences.tolist(), mentions, strict=True):
        named.setdefault(sentence, {})[mention.entity] = None
    counts = Counter(
        tuple(sorted(pair)) for entities in named.values() for pair in combinations(entities, 2)
    )
    return [Aspect(pair, "relation", count) for pair, count in counts.most_common(limit)]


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
