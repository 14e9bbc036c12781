"""One training of a reproduced table, on one worker, by the recipe that `train` uses."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress, islice
from typing import NamedTuple

import pyarrow as pa

from mean_ray.config.schema import Device
from mean_ray.config.settings import settings_of
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import in_groups, in_shards, table_of
from mean_ray.corpus.sources import Corpus
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Document, documents_of
from mean_ray.manifest import fingerprint
from mean_ray.papers.outcomes import WHOLE, Labels, Outcome
from mean_ray.papers.plan import Training
from mean_ray.papers.results import accuracy
from mean_ray.papers.tables import Part
from mean_ray.predictor import BATCH_ARTICLES, BATCH_CHARACTERS
from mean_ray.storage import Location
from mean_ray.systems import System
from mean_ray.training.executor import InProcess
from mean_ray.training.job import Job
from mean_ray.training.loop import Metrics
from mean_ray.training.networks.recipe import NetworksRecipe
from mean_ray.training.preparation import Preparation, aliases_of
from mean_ray.training.recipe import Recipe, recipe_for
from mean_ray.work_folder import alone_in


class Linked(NamedTuple):
    """A fold, tokenised and linked once for all its networks."""

    training: PreparedCorpus
    # The reported and the test articles, without those that are refused.
    scored: Location


def link(training: Training, work: Location) -> Linked:
    config, fold = training.config, training.fold
    prepared = Preparation.plan(_corpus(training), config).prepared(Job(InProcess("cpu"), work))
    file = work / f"scored-{fingerprint(prepared.summary.key, fold.key)}.parquet"
    if not file.exists():
        annotator = build_annotator(config, aliases_of(prepared), work)
        shards = map(table_of, in_shards(one for one in fold.scored if not one.refusal))
        file.write_table(pa.concat_tables(map(annotator.annotate_table, shards)))
    return Linked(prepared, file)


def pretrain(training: Training, linked: Linked, work: Location, device: Device = "auto") -> None:
    _recipe(training, linked).precompute(Job(InProcess(device), work))


def model_folder(training: Training, work: Location) -> Location:
    """Only a model with aspect vectors is kept, so that those can be examined."""
    return work / "models" / training.file_name


def run(
    training: Training, linked: Linked | None, work: Location, device: Device = "auto"
) -> Outcome:
    """One training serves both protocols. It goes on from its last epoch in the work folder."""
    started, fold, recipe = time.process_time(), training.fold, _recipe(training, linked)
    histories: dict[str, Sequence[Metrics]] = {}
    usable = [not article.refusal for article in fold.scored]
    documents = documents_of(linked.scored.read_table()) if linked else []

    def labels_of(system: System, part: Part) -> Labels:
        cut = len(fold.reported)
        asked = slice(cut, None) if part == "test" else slice(cut)
        found = slice(sum(usable[:cut]), None) if part == "test" else slice(sum(usable[:cut]))
        answers = _labels(system, documents[found])
        return [next(answers) if is_usable else None for is_usable in usable[asked]]

    def answers(system: System, part: Part) -> dict[str, Labels]:
        systems = {WHOLE: system, **recipe.members(system)}
        return {name: labels_of(own, part) for name, own in systems.items()}

    def peek(system: System) -> float:
        return accuracy(fold.reported, labels_of(system, "fold"))

    def curves(name: str) -> partial[None]:
        return partial(histories.__setitem__, name)

    key = fingerprint(fold.key, settings_of(training.config), training.files, recipe.inputs)
    job = Job(InProcess(device), work, key, curves)
    with alone_in(job.checkpoints):
        fitted = recipe.fit(replace(job, peek=peek) if linked and training.peeks else job)
        bundle, system, peeked = fitted.bundle, fitted.bundle.system, fitted.peeked
        if not linked:
            documents = system.annotator(None, ())([*compress(fold.scored, usable)])
        labels: dict[Part, dict[str, Labels]] = {
            "fold": answers(system, "fold"),
            "test": answers(system, "test"),
        }
        labels["fold_at_its_best"] = answers(peeked, "fold") if peeked else labels["fold"]
        if training.pretraining_key:
            model_folder(training, work).remove()
            bundle.save(model_folder(training, work))
        job.checkpoints.remove()
    history, seconds = [*histories.get("train", ())], time.process_time() - started
    return Outcome(labels, history, seconds, bundle.provenance.get("pretraining", {}))


def _corpus(training: Training) -> Corpus:
    """A recipe knows nothing but the fold's training articles."""
    articles = [article for article in training.fold.training if not article.refusal]
    return Corpus(f"fold {training.fold.number}", partial(iter, articles))


def _recipe(training: Training, linked: Linked | None) -> Recipe:
    settings = settings_of(training.config)
    if linked:
        return NetworksRecipe(linked.training, settings)
    return recipe_for(training.config)(_corpus(training), settings)


def _labels(system: System, documents: list[Document]) -> Iterator[str]:
    loaded, left = system.loaded("fp32"), iter(documents)
    for batch in in_groups((one.article for one in documents), BATCH_ARTICLES, BATCH_CHARACTERS):
        yield from (answer["label"] for answer in loaded.predict([*islice(left, len(batch))]))
