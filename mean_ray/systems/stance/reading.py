"""An encoded article, arranged by sentence, by entity and by pair of opponents."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import NamedTuple, Self

import torch
from torch import Tensor

from mean_ray.entities.aspects import Aspect, top_entities
from mean_ray.entities.camps import CAMP_SIDES, find_camps, stated_sides
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention, Side
from mean_ray.models.stance import Passages
from mean_ray.systems.stance.encoder import BIAS, OWN_VOICE, TONE, WING, Encoding

SIGNS: dict[Side | None, int] = {"left": -1, None: 0, "right": 1}
# In words, on each side of a mention.
REACH = 24
# Only each side's most mentioned are paired, since a list of names would make thousands of pairs.
PAIRED_A_SIDE = 6
MENTION_FACTS, SENTENCE_FACTS, WORD_FACTS = 12, 6, 2
_KINDS = ("person", "organisation")
# Logits are several times as large as the other dimensions.
_SHRINK = 0.5


class Reference(NamedTuple):
    """All that one sentence says of one entity."""

    sentence: int
    words: list[int]


@dataclass(frozen=True)
class Reading:
    # Its mentions include groups and causes, and its sides those that the article gives.
    document: Document
    encoding: Encoding
    pronouns: Sequence[Mention]

    @classmethod
    def of(cls, document: Document, encoding: Encoding) -> Self:
        """A table of names outranks what the article says, even by giving someone no side."""
        tokens, mentions, known = document.tokens, document.mentions, document.sides
        unknown = [one for one in mentions if one.entity not in known]
        sides = {one.entity: known.get(one.entity, CAMP_SIDES.get(one.entity)) for one in mentions}
        sides |= stated_sides(tokens, unknown)
        camps = find_camps(tokens, mentions, is_political=any(sides.values()))
        sides |= {one.entity: known.get(one.entity, CAMP_SIDES[one.entity]) for one in camps}
        every = sorted([*mentions, *camps], key=lambda one: one.start)
        return cls(replace(document, mentions=every, sides=sides), encoding, document.pronouns)

    @property
    def sides(self) -> Mapping[str, Side | None]:
        return self.document.sides

    @cached_property
    def entities(self) -> list[Aspect]:
        return top_entities(self.document.mentions, len(self.document.mentions))

    @cached_property
    def signs(self) -> Tensor:
        return torch.tensor([float(SIGNS[self.sides[one.name]]) for one in self.entities])

    @cached_property
    def pairs(self) -> list[Aspect]:
        """Someone on the left, then someone on the right, who share a sentence."""
        camps = (
            [one.name for one in self.entities if self.sides[one.name] == side][:PAIRED_A_SIDE]
            for side in ("left", "right")
        )
        shared = Counter(
            {
                (left, right): len(self._rows[left].keys() & self._rows[right].keys())
                for left, right in product(*camps)
            }
        )
        return [Aspect(pair, "relation", count) for pair, count in shared.most_common() if count]

    def sentences_of(self, aspect: Aspect) -> list[int]:
        first, *others = (self._rows[name] for name in aspect.entities)
        return [sentence for sentence in first if all(sentence in own for own in others)]

    def tones_of(self, name: str, sentences: Sequence[int]) -> Tensor:
        return self._tones[[self._rows[name][sentence] for sentence in sentences]]

    def entity_passages(self) -> tuple[Passages, Tensor]:
        """With each of their words' places in the article."""
        rows = [row for one in self.entities for row in self._rows[one.name].values()]
        counts = [len(self._rows[one.name]) for one in self.entities]
        return self._passages(rows, self._mentions[rows], self._tones[rows], counts)

    def pair_passages(self, first: int) -> tuple[Passages, Tensor]:
        """From the side of each pair's `first` member. Nothing in them says which side that is."""
        own, other = (
            [self._rows[p.entities[n]][s] for p in self.pairs for s in self.sentences_of(p)]
            for n in (first, 1 - first)
        )
        mentions = torch.cat([self._mentions[own], self._mentions[other]], 1)
        tones = (self._tones[own] - self._tones[other]) / 2
        return self._passages(own, mentions, tones, [pair.mentions for pair in self.pairs])

    @cached_property
    def biases(self) -> Tensor:
        """[sentences]: how likely its own wording is to be slanted."""
        return self._sentence_logits[:, BIAS].sigmoid()

    @cached_property
    def wings(self) -> Tensor:
        """[sentences, 3]: how likely its wording is the left's, nobody's or the right's."""
        return self._sentence_logits[:, WING].softmax(1)

    @cached_property
    def strongest_tones(self) -> Tensor:
        """[sentences]: how likely it is to put someone in a good or a bad light."""
        return self._most(1 - self._shares[:, 1])

    @cached_property
    def quoted(self) -> Tensor:
        """[sentences]: the share of its words that lie within quotation marks."""
        return self._by_sentence(self._is_quoted[:, None])[:, 0]

    @cached_property
    def sentence_facts(self) -> Tensor:
        """[sentences, SENTENCE_FACTS], none of which tells left from right."""
        has_side = self._mentions[:, -1]
        judged = (1 - self._shares[:, 1]) * self._own_voice * has_side
        unquoted, winged = 1 - self.quoted, 1 - self.wings[:, 1]
        facts = self.biases * unquoted, winged * unquoted, self._most(judged) * unquoted
        return torch.stack([*facts, self._most(has_side), self.strongest_tones, self.quoted], 1)

    @cached_property
    def _references(self) -> dict[str, dict[int, list[int]]]:
        mentions = sorted([*self.document.mentions, *self.pronouns], key=lambda one: one.start)
        places = self.document.tokens.sentence_bounds.searchsorted(
            [one.start for one in mentions], "right"
        )
        found: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for one, sentence in zip(mentions, (places - 1).tolist(), strict=True):
            found[one.entity][sentence] += range(one.start, one.end)
        return found

    @cached_property
    def _listed(self) -> list[Reference]:
        return [Reference(*item) for own in self._references.values() for item in own.items()]

    @cached_property
    def _rows(self) -> dict[str, dict[int, int]]:
        """For each entity and sentence, its place in `_listed`."""
        rows = iter(range(len(self._listed)))
        return {name: dict(zip(own, rows, strict=False)) for name, own in self._references.items()}

    @cached_property
    def _sentences(self) -> Tensor:
        return torch.tensor([one.sentence for one in self._listed], dtype=torch.long)

    @cached_property
    def _vectors(self) -> Tensor:
        """[references, width]: the mean of its words'."""
        words = torch.tensor([word for one in self._listed for word in one.words], dtype=torch.long)
        sizes = torch.tensor([len(one.words) for one in self._listed], dtype=torch.long)
        return _means(self.encoding.words[words].float(), sizes)

    @cached_property
    def _shares(self) -> Tensor:
        return self._vectors[:, TONE].softmax(1)

    @cached_property
    def _tones(self) -> Tensor:
        return self._shares[:, 2] - self._shares[:, 0]

    @cached_property
    def _own_voice(self) -> Tensor:
        return self._vectors[:, OWN_VOICE].sigmoid()

    @cached_property
    def _mentions(self) -> Tensor:
        """[references, width + MENTION_FACTS]. The last says whether it has a side."""
        document, sentences = self.document, self._sentences
        kinds = {one.name: one.kind for one in self.entities}
        identities = [
            [*(kinds[name] == kind for kind in _KINDS), bool(self.sides[name])]
            for name, own in self._references.items()
            for _ in own
        ]
        is_quoted = self._is_quoted[[one.words[0] for one in self._listed]]
        openings = document.tokens.starts[document.tokens.sentence_bounds[:-1]]
        is_title = torch.from_numpy(openings < len(document.article.title))[sentences]
        facts = [
            *self._shares.T[::2],
            self._own_voice,
            self._own_voice * self._tones,
            is_quoted,
            self.quoted[sentences],
            self.biases[sentences],
            is_title,
            1 / (1 + sentences / 4),
        ]
        known = torch.tensor(identities, dtype=torch.float).view(-1, len(_KINDS) + 1)
        return torch.cat([self._vectors * _SHRINK, 2 * torch.stack(facts, 1), known], 1)

    @cached_property
    def _sentence_logits(self) -> Tensor:
        return self._by_sentence(self.encoding.words[:, : WING.stop].float())

    @cached_property
    def _is_quoted(self) -> Tensor:
        return torch.from_numpy(self.document.tokens.is_quoted).float()

    def _passages(
        self, rows: list[int], mentions: Tensor, tones: Tensor, counts: list[int]
    ) -> tuple[Passages, Tensor]:
        bounds, places, is_mention = self.document.tokens.sentence_bounds.tolist(), [], list[bool]()
        for sentence, words in map(self._listed.__getitem__, rows):
            first, end = bounds[sentence : sentence + 2]
            places.append(range(max(first, words[0] - REACH), min(end, words[0] + REACH)))
            is_mention += map(set(words[:REACH]).__contains__, places[-1])
        flat = torch.tensor([place for own in places for place in own], dtype=torch.long)
        facts = torch.stack([torch.tensor(is_mention), self._is_quoted[flat]], 1)
        vectors = torch.cat([self.encoding.words[flat] * _SHRINK, facts.half()], 1)
        lengths = torch.tensor([*map(len, places)], dtype=torch.long)
        sizes = torch.tensor(counts, dtype=torch.long)
        return Passages(vectors, lengths, mentions, tones, sizes), flat

    def _by_sentence(self, values: Tensor) -> Tensor:
        return _means(values, torch.from_numpy(self.document.tokens.sentence_lengths).long())

    def _most(self, values: Tensor) -> Tensor:
        """For each sentence, the greatest of its references' values."""
        return torch.zeros(len(self.biases)).scatter_reduce(0, self._sentences, values, "amax")


def _means(values: Tensor, sizes: Tensor) -> Tensor:
    sums = torch.zeros(len(sizes), values.shape[1])
    return sums.index_add_(0, torch.repeat_interleave(sizes), values) / sizes[:, None]
