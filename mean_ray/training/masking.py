"""Sentences with an entity, or a pair of them, hidden behind [MASK]."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch

from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.models.masks import MaskedSentences
from mean_ray.training.words import Embedder

# No token is empty, so this can never be a word of the text.
MASK = ""


class Mask(NamedTuple):
    """The sentence from token `start` up to `end`, with every mention of `entities` hidden."""

    document: Document
    start: int
    end: int
    entities: tuple[str, ...]
    mentions: list[Mention]

    def words(self) -> list[str]:
        words, position, shown = self.document.tokens.words, self.start, []
        for mention in self.mentions:
            if mention.entity in self.entities:
                shown += [*words[position : mention.start], MASK]
                position = mention.end
        return shown + words[position : self.end]


def masks_of(document: Document, size: int) -> Iterator[Mask]:
    """Every way to hide `size` different entities of one sentence."""
    bounds = np.cumsum([0, *document.tokens.sentence_lengths])
    owners = np.searchsorted(bounds, [mention.start for mention in document.mentions], "right")
    by_sentence = defaultdict(list)
    for owner, mention in zip(owners.tolist(), document.mentions, strict=True):
        by_sentence[int(bounds[owner - 1]), int(bounds[owner])].append(mention)
    for (start, end), mentions in by_sentence.items():
        for entities in combinations(sorted({mention.entity for mention in mentions}), size):
            yield Mask(document, start, end, entities, mentions)


def batch_of_masks(masks: Sequence[Mask], embed: Embedder, device: torch.device) -> MaskedSentences:
    sentences = [mask.words() for mask in masks]
    words = [word for sentence in sentences for word in sentence]
    return MaskedSentences(
        words=embed(words).to(device),
        masked=torch.tensor([word == MASK for word in words], device=device),
        lengths=torch.tensor([len(sentence) for sentence in sentences]),
    )
