"""Learning entity and relation vectors from text alone, by guessing masked names."""

import copy
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import PretrainConfig
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.models.arrays import under
from mean_ray.models.masks import MaskedAspects, MaskedSentences, negative_sampling_loss
from mean_ray.systems.networks.embeddings import AspectVectors, Embedder
from mean_ray.training.loop import Checkpoint, CorpusTask, Metrics

MEMBER = "masks"
TASKS = ("entity", "pair")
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


@dataclass(frozen=True)
class Pretraining(CorpusTask):
    arguments: PretrainConfig
    words: Embedder
    start: AspectVectors
    # The first entities are those of the corpus. The rest, known from elsewhere, stay as they are.
    corpus_entities: int

    @property
    def width(self) -> int:
        return self.arguments.width

    def build(self) -> nn.ModuleDict:
        numbers = [[self.start.entity_numbers[name] for name in pair] for pair in self.start.pairs]
        pairs = torch.tensor(numbers, dtype=torch.long).reshape(-1, 2)
        space = copy.deepcopy(self.start.space)
        model = MaskedAspects(space, pairs, self.words.width, self.width)
        return nn.ModuleDict({MEMBER: model})

    def result(self, checkpoint: Checkpoint) -> AspectVectors:
        space = copy.deepcopy(self.start.space)
        space.load_state_dict(under(f"{MEMBER}.space.", checkpoint.best))
        return replace(self.start, space=space)

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        model = cast(MaskedAspects, members[MEMBER])
        losses = [self._loss(model, *asked) for asked in self._questions(model, documents)]
        return {MEMBER: torch.stack(losses).sum()} if losses else {}

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """For each task: masks, loss, right guesses, and right guesses of the commonest."""
        model = cast(MaskedAspects, members[MEMBER])
        tally = torch.zeros(len(TASKS), 4, dtype=torch.float64)
        for task, queries, answers in self._questions(model, documents):
            everyone = torch.arange(self._candidates(task), device=answers.device)
            guesses = model.scores(task, queries, everyone[None]).argmax(dim=1)
            loss = self._loss(model, task, queries, answers)
            counts = [len(answers), loss, (guesses == answers).sum(), (answers == 0).sum()]
            tally[TASKS.index(task)] = torch.tensor(counts, dtype=torch.float64)
        return tally

    def metrics(self, tally: Tensor) -> Metrics:
        metrics = {f"{MEMBER}_loss": float(tally[:, 1].sum() / tally[:, 0].sum().clamp(min=1))}
        for task, (masks, _, right, commonest) in zip(TASKS, tally.tolist(), strict=True):
            if masks:
                metrics[f"{task}_accuracy"] = right / masks
                metrics[f"{task}_frequency_guess"] = commonest / masks
        return metrics

    def _questions(
        self, model: MaskedAspects, documents: list[Document]
    ) -> Iterator[tuple[str, Tensor, Tensor]]:
        """For each task with masks here: queries [masks, aspect_width] and answers [masks]."""
        device = model.pairs.device
        for size, task in enumerate(TASKS, start=1):
            masks = [mask for document in documents for mask in self._draw(document, size)]
            if masks:
                queries = model.readers[task](batch_of_masks(masks, self.words, device))
                yield task, queries, torch.tensor(list(map(self._answer, masks)), device=device)

    def _draw(self, document: Document, size: int) -> list[Mask]:
        masks = [mask for mask in masks_of(document, size) if self._answer(mask) is not None]
        return [masks[index] for index in torch.randperm(len(masks))[: self.arguments.masks]]

    def _answer(self, mask: Mask) -> int | None:
        if len(mask.entities) == 2:
            return self.start.pair_numbers.get(mask.entities)
        number = self.start.entity_numbers.get(mask.entities[0], self.corpus_entities)
        return number if number < self.corpus_entities else None

    def _candidates(self, task: str) -> int:
        return self.corpus_entities if task == "entity" else len(self.start.pairs)

    def _loss(self, model: MaskedAspects, task: str, queries: Tensor, answers: Tensor) -> Tensor:
        shape = (len(answers), self.arguments.negatives)
        negatives = torch.randint(self._candidates(task), shape, device=answers.device)
        candidates = torch.cat([answers[:, None], negatives], dim=1)
        return negative_sampling_loss(model.scores(task, queries, candidates), candidates)
