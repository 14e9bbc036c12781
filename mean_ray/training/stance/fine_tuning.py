"""Fine-tuning the encoder on labelled sentences."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import safetensors.numpy
import safetensors.torch
import torch
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.config.schema import Config
from mean_ray.config.settings import settings_of
from mean_ray.manifest import fingerprint
from mean_ray.models.arrays import Arrays
from mean_ray.models.batch import Weights
from mean_ray.models.int8 import input_statistics
from mean_ray.models.trainable import as_arrays
from mean_ray.progress import note, stage
from mean_ray.resources.hub import locate_encoder
from mean_ray.systems import profile_of
from mean_ray.systems.networks.contextual import principal_directions
from mean_ray.systems.stance.encoder import SubwordSplitter, Tagger
from mean_ray.systems.stance.encoding import LOGITS
from mean_ray.text.cleaning import TEXT_RULES
from mean_ray.training.job import Job
from mean_ray.training.loop import Metrics, Task
from mean_ray.training.stance.annotations import SENTENCES, Annotations
from mean_ray.training.stance.examples import LOGITS_OF, Example, Examples, labelled_examples

LOSS_WEIGHTS = {"tone": 1.0, "own_voice": 0.4, "bias": 0.6, "wing": 0.7, "slant": 1.0}
SMOOTHING = 0.04
# A source's offsets must travel further than an adapter's weights, at the same learning rate.
OFFSET_PACE = 8.0
# oneDNN builds and keeps its kernels for every number of rows that it meets.
ROWS_MULTIPLE = 32
CALIBRATION_SENTENCES = 640
# How many times as long it then takes.
WITH_A_TEACHER = 4

Taught = Callable[[SubwordSplitter], Sequence[Example]]


@dataclass(frozen=True)
class FineTuning(Task[Example]):
    config: Config
    sources: int

    @property
    def width(self) -> int:
        return 768

    def build(self) -> nn.ModuleDict:
        tagger = Tagger(self.config)
        tagger.roberta.multiple = ROWS_MULTIPLE
        tagger.offsets = nn.Parameter(torch.zeros(self.sources, LOGITS))
        return nn.ModuleDict({"tagger": tagger})

    def losses(self, members: dict[str, nn.Module], examples: list[Example]) -> dict[str, Tensor]:
        losses = [
            LOSS_WEIGHTS[head]
            * functional.cross_entropy(logits, truth, reduction="sum", label_smoothing=SMOOTHING)
            for head, logits, truth in _answers(members["tagger"], examples)
        ]
        return {"tagger": torch.stack(losses).sum()}

    def tally(self, members: nn.ModuleDict, examples: list[Example]) -> Tensor:
        """For each head: its labels, right answers, and Brier score."""
        tally = torch.zeros(len(LOGITS_OF), 3, dtype=torch.float64)
        for head, logits, truth in _answers(members["tagger"], examples) if examples else ():
            errors, is_right = logits.softmax(1) - truth, logits.argmax(1) == truth.argmax(1)
            counts = len(truth), is_right.sum(), errors.square().sum()
            tally[list(LOGITS_OF).index(head)] = torch.tensor(counts)
        return tally

    def metrics(self, tally: Tensor) -> Metrics:
        """Log loss would stop it early, since it grows too sure while it is still improving."""
        shares = (tally[:, 1] / tally[:, 0].clamp(min=1)).tolist()
        metrics = {f"{head}_accuracy": share for head, share in zip(LOGITS_OF, shares, strict=True)}
        return metrics | {"tagger_loss": float(tally[:, 2].sum() / tally[:, 0].sum())}


def _answers(
    tagger: nn.Module, examples: Sequence[Example]
) -> Iterator[tuple[str, Tensor, Tensor]]:
    """For each head that has labels here: its logits, and the truth."""
    logits = tagger([run for example in examples for run in example.runs])[0]
    sizes = [sum(len(run.counts) for run in example.runs) for example in examples]
    offsets = functional.pad(tagger.get_parameter("offsets") * OFFSET_PACE, (0, 0, 1, 0))
    for head, columns in LOGITS_OF.items():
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


def fine_tuning_task(annotations: Annotations, config: Config, taught: Taught) -> FineTuning:
    split = SubwordSplitter(locate_encoder(config.encoder.name, config.encoder.revision)[0])
    with stage("Reading the labelled sentences"):
        sentences = annotations.sentences()
        sources = sorted({"", *(sentence.source for sentence in sentences)})
        training, validation = (
            [*labelled_examples([one for one in sentences if one.held_out is side], sources, split)]
            for side in (False, True)
        )
    loaders = Examples(training, taught(split), config.stance.epochs), Examples(validation)
    return FineTuning(*loaders, config.stance, config.seed, config, len(sources) - 1)


def fine_tuning_seconds(annotations: Annotations, config: Config) -> float:
    """On one core. With the weights frozen, a backward pass costs little more than a forward."""
    characters = sum(len(sentence.text) for sentence in annotations.sentences())
    passes = 4 * config.stance.epochs * (WITH_A_TEACHER if config.stance.teacher else 1)
    return passes * profile_of(config).predicting_seconds(characters)


def fine_tuned(
    annotations: Annotations,
    config: Config,
    job: Job,
    taught: Taught = lambda _: (),
    taught_key: str = "",
) -> Arrays:
    """It takes longest, so trainings share it. `taught_key` changes with what is `taught`."""
    own = settings_of(config, "seed", "stance") | {"layers": config.encoder.layers}
    for name in ("annotations", "int8", "refit"):
        del own[f"stance.{name}"]
    key = fingerprint(
        annotations.digest(SENTENCES), taught_key, config.encoder.revision, own, TEXT_RULES
    )
    learnt = job.work / f"fine-tuned-{key}.safetensors"
    kept = job.work / f"fine-tuned-{key}-{config.encoder.width}.safetensors"
    if kept.exists():
        note(f"Reusing the fine-tuned encoder in {kept}.")
        return safetensors.numpy.load(kept.read_bytes())
    task = fine_tuning_task(annotations, config, taught)
    sample = next(task.training.shares(CALIBRATION_SENTENCES, [0])).examples
    if not learnt.exists():
        shared = replace(job, key=key)
        best = shared.fit("fine-tune", f"Fine-tuning {config.encoder.name}", task).best
        halves = {name: own.half() for name, own in best.items() if name != "tagger.offsets"}
        learnt.write_bytes(safetensors.torch.save(halves))
        shared.checkpoints.remove()
    weights = safetensors.torch.load(learnt.read_bytes())
    with stage("Measuring the encoder's states"):
        weights |= job.executor.call(partial(_statistics, config, weights, sample), "measuring")
    kept.write_bytes(safetensors.torch.save(weights))
    return as_arrays(weights)


@torch.no_grad()
def _statistics(config: Config, weights: Weights, sample: list[Example]) -> Weights:
    """Those of each matrix's inputs, for quantising, and the projection of word vectors."""
    tagger = Tagger.trained(config, weights)
    batches = (sample[start : start + 16] for start in range(0, len(sample), 16))
    with input_statistics(tagger.roberta) as inputs:
        words = torch.cat([tagger([run for one in own for run in one.runs])[1] for own in batches])
    directions = principal_directions(words, words, config.encoder.width)
    directions /= (words @ directions).std(0).mean().clamp(min=1e-3)
    return {f"inputs.{name}": own for name, own in inputs.items()} | {
        "projection": torch.cat([directions, -words.mean(0, keepdim=True) @ directions])
    }
