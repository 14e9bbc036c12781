"""Which entities and pairs get a vector of their own, and where each vector starts."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mean_ray.entities.aspects import top_relations
from mean_ray.entities.documents import Document
from mean_ray.models.aspects import AspectSpace
from mean_ray.systems.networks.embeddings import SPREAD, AspectVectors, Embedder, phrase_vectors

LEAST_MENTIONS = 2
PAIRS_AN_ARTICLE = 20
RIDGE = 0.1

Name = TypeVar("Name", str, tuple[str, ...])


def choose_vocabulary(
    documents: Iterable[Document], limit: int
) -> tuple[list[str], list[tuple[str, ...]]]:
    """The entities and pairs to pretrain, commonest first."""
    entity_counts: Counter[str] = Counter()
    pair_counts: Counter[tuple[str, ...]] = Counter()
    for document in documents:
        entity_counts.update(mention.entity for mention in document.mentions)
        lengths = document.tokens.sentence_lengths
        for relation in top_relations(document.mentions, lengths, PAIRS_AN_ARTICLE):
            pair_counts[relation.entities] += relation.mentions
        entity_counts, pair_counts = _bounded(entity_counts, limit), _bounded(pair_counts, limit)
    entities = _commonest(entity_counts, limit)
    known = set(entities)
    among_known = Counter({pair: n for pair, n in pair_counts.items() if known.issuperset(pair)})
    return entities, _commonest(among_known, limit)


def _bounded(counts: Counter[Name], limit: int) -> Counter[Name]:
    """Forgets the rarest now and then, so that memory doesn't grow with the corpus."""
    return Counter(dict(counts.most_common(10 * limit))) if len(counts) > 20 * limit else counts


def _commonest(counts: Counter[Name], limit: int) -> list[Name]:
    return [name for name, count in counts.most_common(limit) if count >= LEAST_MENTIONS]


def initial_vectors(
    entities: list[str],
    pairs: list[tuple[str, ...]],
    words: Embedder,
    descriptions: Mapping[str, str],
    wikipedia: Mapping[str, NDArray[np.float32]],
    width: int,
) -> AspectVectors:
    """From Wikipedia2Vec (section 3.1.1), which then sets the width; else name and description."""
    phrases = phrase_vectors([f"{name} {descriptions.get(name, '')}" for name in entities], words)
    covered = [number for number, name in enumerate(entities) if name in wikipedia]
    if covered:
        targets = torch.from_numpy(np.stack([wikipedia[entities[number]] for number in covered]))
        projection = _fitted_projection(phrases[covered], targets)
    else:
        # A phrase gets a word's length. At length 1, pretraining soon overwrites what it tells.
        projection = _random_projection(words.width, width) * SPREAD * words.width**0.5
    space = AspectSpace(len(entities), len(pairs), *projection.shape)
    with torch.no_grad():
        space.name_projection.copy_(projection)
        space.entities.copy_(phrases @ projection)
        if covered:
            space.entities[covered] = targets
    return AspectVectors(entities, pairs, space)


def _random_projection(word_width: int, width: int) -> Tensor:
    return torch.nn.init.orthogonal_(torch.empty(word_width, width))


def _fitted_projection(phrases: Tensor, targets: Tensor) -> Tensor:
    """Ridge regression from word vectors into Wikipedia2Vec's space.

    It shrinks towards a random projection, so that names stay apart however few are covered.
    """
    prior = _random_projection(phrases.shape[1], targets.shape[1]) * targets.square().mean().sqrt()
    gram = phrases.T @ phrases + RIDGE * torch.eye(phrases.shape[1])
    return prior + torch.linalg.solve(gram, phrases.T @ (targets - phrases @ prior))
