"""Fine-tuning the encoder on labelled sentences."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.config.schema import Config, CorpusConfig, LinkingConfig
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Document
from mean_ray.manifest import fingerprint
from mean_ray.models.arrays import Arrays, under
from mean_ray.models.batch import Weights
from mean_ray.models.int8 import input_statistics
from mean_ray.models.trainable import as_arrays
from mean_ray.progress import note, stage
from mean_ray.resources.hub import locate_encoder
from mean_ray.systems import profile_of
from mean_ray.systems.networks.contextual import principal_directions
from mean_ray.systems.stance.encoder import Subwords, SubwordSplitter, Tagger
from mean_ray.systems.stance.encoding import BIAS, LOGITS, OWN_VOICE, SLANT, TONE, WING
from mean_ray.text.cleaning import TEXT_RULES
from mean_ray.training.data_loader import ListLoader
from mean_ray.training.job import Job
from mean_ray.training.loop import Metrics, Task
from mean_ray.training.stance.annotations import SENTENCES, Annotations, LabelledSentence

# Each head's logits, and the weight of its loss.
HEADS: dict[str, tuple[slice | int, float]] = {
    "tone": (TONE, 1.0),
    "own_voice": (OWN_VOICE, 0.4),
    "bias": (BIAS, 0.6),
    "wing": (WING, 0.7),
    "slant": (SLANT, 1.0),
}
SMOOTHING = 0.04
# A source's offsets must travel further than an adapter's weights, at the same learning rate.
OFFSET_PACE = 8.0
# oneDNN builds and keeps its kernels for every number of rows that it meets.
ROWS_MULTIPLE = 32
CALIBRATION_SENTENCES = 640


class Label(NamedTuple):
    head: str
    words: list[int]
    # Of each class.
    shares: tuple[float, ...]


class Example(NamedTuple):
    runs: list[Subwords]
    labels: list[Label]
    source: int


@dataclass(frozen=True)
class FineTuning(Task[Example]):
    config: Config
    sources: int

    @property
    def width(self) -> int:
        return 768

    def build(self) -> nn.ModuleDict:
        tagger = _tagger(self.config)
        tagger.roberta.multiple = ROWS_MULTIPLE
        tagger.offsets = nn.Parameter(torch.zeros(self.sources, LOGITS))
        return nn.ModuleDict({"tagger": tagger})

    def losses(self, members: dict[str, nn.Module], examples: list[Example]) -> dict[str, Tensor]:
        losses = [
            HEADS[head][1]
            * functional.cross_entropy(logits, truth, reduction="sum", label_smoothing=SMOOTHING)
            for head, logits, truth in _answers(members["tagger"], examples)
        ]
        return {"tagger": torch.stack(losses).sum()}

    def tally(self, members: nn.ModuleDict, examples: list[Example]) -> Tensor:
        """For each head: its labels, right answers, and Brier score."""
        tally = torch.zeros(len(HEADS), 3, dtype=torch.float64)
        for head, logits, truth in _answers(members["tagger"], examples) if examples else ():
            errors, is_right = logits.softmax(1) - truth, logits.argmax(1) == truth.argmax(1)
            counts = len(truth), is_right.sum(), errors.square().sum()
            tally[list(HEADS).index(head)] = torch.tensor(counts)
        return tally

    def metrics(self, tally: Tensor) -> Metrics:
        """Log loss would stop it early, since it grows too sure while it is still improving."""
        shares = (tally[:, 1] / tally[:, 0].clamp(min=1)).tolist()
        metrics = {f"{head}_accuracy": share for head, share in zip(HEADS, shares, strict=True)}
        return metrics | {"tagger_loss": float(tally[:, 2].sum() / tally[:, 0].sum())}


def _answers(
    tagger: nn.Module, examples: Sequence[Example]
) -> Iterator[tuple[str, Tensor, Tensor]]:
    """For each head that has labels here: its logits, and the truth."""
    logits = tagger([run for example in examples for run in example.runs])[0]
    sizes = [sum(len(run.counts) for run in example.runs) for example in examples]
    offsets = functional.pad(tagger.get_parameter("offsets") * OFFSET_PACE, (0, 0, 1, 0))
    for head, (columns, _) in HEADS.items():
        pairs = [
            (own[label.words, columns].mean(0) + offsets[example.source, columns], label.shares)
            for own, example in zip(logits.split(sizes), examples, strict=True)
            for label in example.labels
            if label.head == head
        ]
        if pairs:
            means, truth = torch.stack([mean for mean, _ in pairs]), [value for _, value in pairs]
            means = means if means.ndim == 2 else functional.pad(means[:, None], (1, 0))
            yield head, means, torch.tensor(truth, device=means.device)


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


def fine_tuning_task(sentences: Sequence[LabelledSentence], config: Config) -> FineTuning:
    split = SubwordSplitter(locate_encoder(config.encoder.name, config.encoder.revision)[0])
    sides: tuple[list[Example], list[Example]] = ([], [])
    documents = documents_of_sentences(sentence.text for sentence in sentences)
    sources = sorted({"", *(sentence.source for sentence in sentences)})
    for sentence, document in zip(sentences, documents, strict=True):
        if labels := list(_labels(sentence, document)):
            example = Example(split(document), labels, sources.index(sentence.source))
            sides[sentence.held_out].append(example)
    training, validation = (
        ListLoader(side, [sum(len(run.ids) for run in example.runs) for example in side])
        for side in sides
    )
    return FineTuning(training, validation, config.stance, config.seed, config, len(sources) - 1)


def fine_tuning_seconds(annotations: Annotations, config: Config) -> float:
    """On one core. With the weights frozen, a backward pass costs little more than a forward."""
    characters = sum(len(sentence.text) for sentence in annotations.sentences())
    return 4 * config.stance.epochs * profile_of(config).predicting_seconds(characters)


def fine_tuned(annotations: Annotations, config: Config, job: Job) -> Arrays:
    """It takes longest, so all trainings on the same sentences share it."""
    own = settings_of(config, "seed", "stance")
    for name in ("annotations", "int8", "refit"):
        del own[f"stance.{name}"]
    key = fingerprint(annotations.digest(SENTENCES), config.encoder.revision, own, TEXT_RULES)
    learnt = job.work / f"fine-tuned-{key}.safetensors"
    kept = job.work / f"fine-tuned-{key}-{config.encoder.width}.safetensors"
    if kept.exists():
        note(f"Reusing the fine-tuned encoder in {kept}.")
        return safetensors.numpy.load(kept.read_bytes())
    with stage("Reading the labelled sentences"):
        task = fine_tuning_task(annotations.sentences(), config)
    if not learnt.exists():
        shared = replace(job, key=key)
        best = shared.fit("fine-tune", f"Fine-tuning {config.encoder.name}", task).best
        halves = {name: own.half() for name, own in best.items() if name != "tagger.offsets"}
        learnt.write_bytes(safetensors.torch.save(halves))
        shared.checkpoints.remove()
    weights = safetensors.torch.load(learnt.read_bytes())
    with stage("Measuring the encoder's states"):
        weights |= job.executor.call(partial(_statistics, task, weights), "measuring")
    kept.write_bytes(safetensors.torch.save(weights))
    return as_arrays(weights)


@torch.no_grad()
def _statistics(task: FineTuning, weights: Weights) -> Weights:
    """Those of each matrix's inputs, for quantising, and the projection of word vectors."""
    tagger = _tagger(task.config)
    tagger.load_state_dict(under("tagger.", weights))
    sample, parts = next(task.training.shares(CALIBRATION_SENTENCES, [0])).examples, []
    with input_statistics(tagger.roberta) as inputs:
        for start in range(0, len(sample), 16):
            runs = [run for example in sample[start : start + 16] for run in example.runs]
            parts.append(tagger(runs)[1])
    words = torch.cat(parts)
    directions = principal_directions(words, words, task.config.encoder.width)
    directions /= (words @ directions).std(0).mean().clamp(min=1e-3)
    return {f"inputs.{name}": own for name, own in inputs.items()} | {
        "projection": torch.cat([directions, -words.mean(0, keepdim=True) @ directions])
    }


def _tagger(config: Config) -> Tagger:
    folder = locate_encoder(config.encoder.name, config.encoder.revision)[0]
    return Tagger(folder, config.stance.rank)
