"""What the encoder is fine-tuned on: labelled sentences, and those that a teacher has read."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mean_ray.config.schema import Config, CorpusConfig, LinkingConfig
from mean_ray.corpus.article import Article
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Document
from mean_ray.models.arrays import Array, sigmoid, softmax
from mean_ray.systems.stance.encoder import Subwords, SubwordSplitter
from mean_ray.systems.stance.encoding import BIAS, OWN_VOICE, SLANT, TONE, WING
from mean_ray.systems.stance.reading import Reading
from mean_ray.training.data_loader import ListLoader, Share
from mean_ray.training.stance.annotations import LabelledSentence

LOGITS_OF: dict[str, slice | int] = {
    "tone": TONE,
    "own_voice": OWN_VOICE,
    "bias": BIAS,
    "wing": WING,
    "slant": SLANT,
}


class Label(NamedTuple):
    head: str
    words: list[int]
    # Of each class.
    shares: tuple[float, ...]


class Example(NamedTuple):
    runs: list[Subwords]
    labels: list[Label]
    source: int = 0


@dataclass(frozen=True)
class Examples:
    """Each epoch has all that is `labelled`, and its own part of what is `taught`."""

    labelled: Sequence[Example]
    taught: Sequence[Example] = ()
    epochs: int = 1

    def count(self) -> int:
        return len(self.labelled) + len(self.taught) // self.epochs

    def shares(
        self, batch_size: int, seed: Sequence[int], rank: int = 0, workers: int = 1
    ) -> Iterator[Share[Example]]:
        """The `seed` ends with the epoch."""
        part = self.taught[seed[-1] % self.epochs :: self.epochs]
        examples = [*self.labelled, *part][: self.count()]
        sizes = [sum(len(run.ids) for run in one.runs) for one in examples]
        return ListLoader(examples, sizes).shares(batch_size, seed, rank, workers)


def labelled_examples(
    sentences: Sequence[LabelledSentence], sources: list[str], split: SubwordSplitter
) -> Iterator[Example]:
    documents = documents_of_sentences(sentence.text for sentence in sentences)
    for sentence, document in zip(sentences, documents, strict=True):
        if labels := list(_labels(sentence, document)):
            yield Example(split(document), labels, sources.index(sentence.source))


def taught_examples(
    document: Document, reading: Reading, split: SubwordSplitter
) -> Iterator[Example]:
    """The sentences that refer to someone, with a teacher's reading of them as their labels."""
    references = replace(reading, pronouns=document.pronouns).references  # Only the sure ones.
    bounds = document.tokens.sentence_bounds
    runs, first = defaultdict(list), 0
    labels: dict[int, list[Label]] = defaultdict(list)
    for run in split(document):
        runs[int(bounds.searchsorted(first, "right")) - 1].append(run)
        first += len(run.counts)
    for number, sentence in enumerate(references.sentences.tolist()):
        own = references.owners[bounds[sentence] : bounds[sentence + 1]] == number
        if words := np.flatnonzero(own).tolist():
            labels[sentence] += _soft(("tone", "own_voice"), words, references.vectors[number])
    for sentence, of_mentions in labels.items():
        whole = [*range(bounds[sentence + 1] - bounds[sentence])]
        of_whole = _soft(("bias", "wing", "slant"), whole, reading.sentence_logits[sentence])
        yield Example(runs[sentence], of_mentions + of_whole)


def _soft(heads: Iterable[str], words: list[int], logits: Array) -> list[Label]:
    def shares(own: Array) -> tuple[float, ...]:
        return tuple(softmax(own[None])[0].tolist()) if own.ndim else _binary(float(sigmoid(own)))

    return [Label(head, words, shares(logits[LOGITS_OF[head]])) for head in heads]


def documents_of_sentences(texts: Iterable[str]) -> list[Document]:
    """Each as one sentence, uncleaned, with only the shared names."""
    plain = Config(corpus=CorpusConfig(clean=False), linking=LinkingConfig())
    documents = build_annotator(plain, AliasTable(), None)([Article(text) for text in texts])
    return [
        replace(one, tokens=replace(one.tokens, sentence_lengths=np.array([len(one.tokens)], "i4")))
        for one in documents
    ]


def words_in(document: Document, spans: Iterable[tuple[int, int]]) -> list[int]:
    starts, ends = document.tokens.starts, document.tokens.ends
    ranges = (range(ends.searchsorted(a, "right"), starts.searchsorted(b)) for a, b in spans)
    return sorted({word for own in ranges for word in own})


def _labels(sentence: LabelledSentence, document: Document) -> Iterator[Label]:
    for target in sentence.targets:
        if words := words_in(document, target.spans):
            yield Label("tone", words, _signed(target.tone))
            if target.own_voice is not None:
                yield Label("own_voice", words, _binary(target.own_voice))
    whole = list(range(len(document.tokens)))
    if sentence.biased is not None:
        yield Label("bias", whole, _binary(sentence.biased))
    if sentence.wing is not None:
        yield Label("wing", whole, _signed(sentence.wing))
    if sentence.slant is not None:
        yield Label("slant", whole, _binary(sentence.slant))


def _signed(sign: int) -> tuple[float, ...]:
    return tuple(float(sign == own) for own in (-1, 0, 1))


def _binary(share: float) -> tuple[float, ...]:
    return 1.0 - share, float(share)
