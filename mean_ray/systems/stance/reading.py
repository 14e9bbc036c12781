"""An encoded article, arranged by sentence, by entity and by pair of opponents."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, product
from operator import attrgetter
from typing import NamedTuple, Self

import numpy as np

from mean_ray.entities.aspects import Aspect, top_entities
from mean_ray.entities.camps import CAMP_SIDES, find_camps, stated_sides
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention, Side
from mean_ray.entities.pronouns import FARTHEST, introduces_someone, likely_pronouns
from mean_ray.models.arrays import Array, means, ranges, sigmoid, softmax
from mean_ray.models.stance import Passages
from mean_ray.systems.stance.encoding import BIAS, LOGITS, OWN_VOICE, SLANT, TONE, WING, Encoding

SIGNS: dict[Side | None, int] = {"left": -1, None: 0, "right": 1}
# In words, on each side of a mention.
REACH = 24
# Only each side's most mentioned are paired, since a list of names would make thousands of pairs.
PAIRED_A_SIDE = 6
MENTION_FACTS, SENTENCE_FACTS, WORD_FACTS = 14, 7, 2
_KINDS = ("person", "organisation")
# Logits are several times as large as the other dimensions.
_SHRINK = 0.5


class References(NamedTuple):
    """Each is all that one sentence says of one entity. They go by entity, and then by sentence."""

    entities: Array
    sentences: Array
    first_words: Array
    vectors: Array  # The mean of its words'.
    # [words]: the number of the reference that it is part of, or -1.
    owners: Array


@dataclass(frozen=True)
class Reading:
    # Its mentions include groups and causes, and its sides those that the article gives.
    document: Document
    encoding: Encoding
    pronouns: list[Mention]

    @classmethod
    def of(cls, document: Document, encoding: Encoding) -> Self:
        """A table of names outranks what the article says, even by giving someone no side."""
        tokens, mentions, known = document.tokens, document.mentions, document.sides
        sides = {one.entity: known.get(one.entity, CAMP_SIDES.get(one.entity)) for one in mentions}
        sides |= stated_sides(tokens, [one for one in mentions if one.entity not in known])
        camps = find_camps(tokens, mentions, is_political=any(sides.values()))
        sides |= {one.entity: known.get(one.entity, CAMP_SIDES[one.entity]) for one in camps}
        every = sorted([*mentions, *camps], key=attrgetter("start"))
        pronouns = likely_pronouns(tokens, mentions)
        return cls(replace(document, mentions=every, sides=sides), encoding, pronouns)

    @property
    def sides(self) -> Mapping[str, Side | None]:
        return self.document.sides

    @cached_property
    def entities(self) -> list[Aspect]:
        return top_entities(self.document.mentions, len(self.document.mentions))

    @cached_property
    def signs(self) -> Array:
        return np.array([SIGNS[self.sides[one.name]] for one in self.entities], np.float32)

    @cached_property
    def references(self) -> References:
        tokens, numbers = self.document.tokens, {e.name: n for n, e in enumerate(self.entities)}
        mentions = sorted(
            (numbers[one.entity], one.start, one.end)
            for one in (*self.document.mentions, *self.pronouns)
        )
        entities, starts, ends = np.array(mentions, int).reshape(-1, 3).T
        sentences = np.asarray(tokens.sentence_bounds.searchsorted(starts, "right")) - 1
        is_first = np.ones(len(mentions), bool)
        is_first[1:] = (entities[1:] != entities[:-1]) | (sentences[1:] != sentences[:-1])
        words, owners = ranges(starts, ends - starts), np.full(len(tokens), -1)
        owners[words] = own = (is_first.cumsum() - 1).repeat(ends - starts)
        vectors = means(self.encoding.words[words], np.bincount(own))
        firsts = entities[is_first], sentences[is_first], starts[is_first]
        return References(*firsts, vectors, owners)

    @cached_property
    def counts(self) -> Array:
        """[entities]: its references."""
        return np.bincount(self.references.entities)

    @cached_property
    def pairs(self) -> list[Aspect]:
        """Someone on the left, then someone on the right, who share a sentence."""
        names = [one.name for one in self.entities]
        camps = (
            [name for name in names if self.sides[name] == side][:PAIRED_A_SIDE]
            for side in ("left", "right")
        )
        rows = self._rows
        shared = Counter({p: len(rows[p[0]].keys() & rows[p[1]].keys()) for p in product(*camps)})
        return [Aspect(pair, "relation", count) for pair, count in shared.most_common() if count]

    def sentences_of(self, aspect: Aspect) -> list[int]:
        first, last = self._rows[aspect.entities[0]], self._rows[aspect.entities[-1]]
        return [*filter(last.__contains__, first)]

    def rows_of(self, aspect: Aspect, member: int = 0) -> list[int]:
        """The references to one of its entities, in its sentences."""
        return [*map(self._rows[aspect.entities[member]].__getitem__, self.sentences_of(aspect))]

    @cached_property
    def tones(self) -> Array:
        """[references], from -1 to 1."""
        return self._shares[:, 2] - self._shares[:, 0]

    def entity_passages(self, chosen: Array) -> tuple[Passages, Array]:
        """Of the `chosen` [entities], with each of their words' places in the article."""
        rows = np.flatnonzero(chosen[self.references.entities])
        tones = (self.tones + self._afterthoughts)[rows]
        return self._passages(rows, self._mentions[rows], tones, self.counts[chosen])

    def pair_passages(self) -> tuple[Passages, Array]:
        """Each pair from the side of its right-hand member, and then each from the other's.

        Nothing in them says which side that is.
        """
        left, right = ([r for pair in self.pairs for r in self.rows_of(pair, n)] for n in (0, 1))
        own, other = np.array([right + left, left + right], int)
        mentions = np.concatenate([self._mentions[own], self._mentions[other]], 1)
        counts = np.array([pair.mentions for pair in self.pairs] * 2, int)
        return self._passages(own, mentions, (self.tones[own] - self.tones[other]) / 2, counts)

    @cached_property
    def sentence_logits(self) -> Array:
        """[sentences, LOGITS]"""
        return means(self.encoding.words[:, :LOGITS], self.document.tokens.sentence_lengths)

    @cached_property
    def wings(self) -> Array:
        """[sentences, 3]: how likely its wording is the left's, nobody's or the right's."""
        return softmax(self.sentence_logits[:, WING])

    @cached_property
    def strongest_tones(self) -> Array:
        """[sentences]: how likely it is to put someone in a good or a bad light."""
        return self._most(1 - self._shares[:, 1])

    @cached_property
    def quoted(self) -> Array:
        """[sentences]: the share of its words that lie within quotation marks."""
        tokens = self.document.tokens
        return means(tokens.is_quoted[:, None].astype(np.float32), tokens.sentence_lengths)[:, 0]

    @cached_property
    def sentence_facts(self) -> Array:
        """[sentences, SENTENCE_FACTS], from 0 to 1. None of them tells left from right."""
        has_side, (biases, slants) = (
            np.abs(self.signs)[self.references.entities],
            self._bias_and_slant.T,
        )
        judged = self._most((1 - self._shares[:, 1]) * self._own_voice * has_side)
        own_words = np.array([biases, 1 - self.wings[:, 1], judged]) * (1 - self.quoted)
        others = self._most(has_side), self.strongest_tones, self.quoted, slants
        return np.array([*own_words, *others]).T

    @cached_property
    def _rows(self) -> dict[str, dict[int, int]]:
        """For each entity and sentence, its place among the references."""
        sentences, bounds = self.references.sentences.tolist(), accumulate(self.counts.tolist())
        return {
            one.name: dict(zip(sentences[first:end], range(first, end), strict=True))
            for one, (first, end) in zip(self.entities, pairwise([0, *bounds]), strict=True)
        }

    @cached_property
    def _shares(self) -> Array:
        return softmax(self.references.vectors[:, TONE])

    @cached_property
    def _own_voice(self) -> Array:
        return sigmoid(self.references.vectors[:, OWN_VOICE])

    @cached_property
    def _bias_and_slant(self) -> Array:
        return sigmoid(self.sentence_logits[:, [BIAS, SLANT]])

    @cached_property
    def _mentions(self) -> Array:
        """[references, width + MENTION_FACTS]"""
        document, (entities, sentences, first_words, vectors, _) = self.document, self.references
        kinds = (np.array([one.kind == kind for one in self.entities]) for kind in _KINDS)
        identities = np.array([*kinds, np.abs(self.signs)], np.float32).T[entities]
        facts = [
            *self._shares.T[::2],
            self._own_voice,
            self._own_voice * self.tones,
            document.tokens.is_quoted[first_words],
            self.quoted[sentences],
            *self._bias_and_slant[sentences].T,
            document.tokens.starts[first_words] < len(document.article.title),
            1 / (1 + sentences / 4),
            self._afterthoughts,
        ]
        return np.concatenate([vectors * _SHRINK, 2 * np.array(facts, np.float32).T, identities], 1)

    @cached_property
    def _afterthoughts(self) -> Array:
        """[references]: the judgement in the next few sentences, while they refer to nobody.

        "It was shameful" is about the last person named.
        """
        sentences, shares = self.references.sentences, softmax(self.sentence_logits[:, TONE])
        named = np.bincount(sentences, minlength=len(shares))
        judged = (shares[:, 2] - shares[:, 0]) * self._bias_and_slant[:, 0] * (1 - self.quoted)
        places, turns = np.arange(len(named)), introduces_someone(self.document.tokens)
        latest = np.maximum.accumulate(places * ((named > 0) | turns))
        follows = (places > latest) & (places - latest <= FARTHEST)
        following = np.bincount(latest, judged * follows, len(named))
        return np.tanh(2 * following[sentences] / named[sentences])

    @cached_property
    def _words(self) -> Array:
        """[words, width + WORD_FACTS]. The last is left to say which word is the mention."""
        words = np.empty((len(self.encoding.words), self.encoding.words.shape[1] + WORD_FACTS), "f")
        np.multiply(self.encoding.words, _SHRINK, out=words[:, :-WORD_FACTS])
        words[:, -WORD_FACTS] = self.document.tokens.is_quoted
        return words

    def _passages(
        self, rows: Array, mentions: Array, tones: Array, counts: Array
    ) -> tuple[Passages, Array]:
        bounds, references = self.document.tokens.sentence_bounds, self.references
        sentences, first_words = references.sentences[rows], references.first_words[rows]
        starts = np.maximum(bounds[sentences], first_words - REACH)
        lengths = np.minimum(bounds[sentences + 1], first_words + REACH) - starts
        places = ranges(starts, lengths)
        words = self._words.take(places, 0)
        words[:, -1] = references.owners[places] == rows.repeat(lengths)
        return Passages(words, lengths, mentions, tones, counts), places

    def _most(self, values: Array) -> Array:
        """For each sentence, the greatest of its references' values."""
        most = np.zeros(len(self.wings), np.float32)
        np.maximum.at(most, self.references.sentences, values)
        return most
