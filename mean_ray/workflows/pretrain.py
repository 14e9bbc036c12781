"""Entity and relation vectors for a corpus, from its training side. Needs no labels."""

from dataclasses import asdict, replace

import torch

from mean_ray.bundle import PRETRAINED, Pretrained
from mean_ray.cluster.session import ray_session
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.entities.wikipedia2vec import read_entity_vectors
from mean_ray.errors import MeanRayError
from mean_ray.models.members import ASPECT_KINDS
from mean_ray.progress import note, stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.checkpoint import Metrics
from mean_ray.training.feed import feeds_of
from mean_ray.training.loop import best_epoch
from mean_ray.training.pretraining import MEMBER, TASKS, Pretraining
from mean_ray.training.vocabulary import choose_vocabulary, initial_vectors
from mean_ray.training.words import Embedder
from mean_ray.workflows.fitting import fit_in_view, library_versions
from mean_ray.workflows.inputs import Inputs, gather
from mean_ray.workflows.prepare import aliases_of
from mean_ray.workflows.work import alone_in, work_folder


def pretrain(data: Data, out: Location, settings: Settings, workers: int = 1) -> None:
    require_free(out)
    work, inputs = work_folder(out, data), gather(data, settings)
    logged = settings_of(inputs.config, "seed", "vectors", "corpus", "linking", "pretrain")
    key = fingerprint(inputs.pretraining_key, logged, str(out))
    with tracked(f"pretrain {out.name}", key) as run, ray_session():
        run.log_settings(logged)
        _pretrain(inputs, inputs.prepared(work), work, workers, run, out)


def pretrained_for(
    inputs: Inputs, corpus: PreparedCorpus, work: Location, workers: int, run: Run
) -> Pretrained:
    """The vectors that the user gave, those of an earlier run on the same input, or new ones.

    Networks that use no aspect get them untrained.
    """
    if inputs.pretrained:
        return replace(inputs.pretrained, config=inputs.config, aliases=aliases_of(corpus))
    if ASPECT_KINDS.keys().isdisjoint(inputs.config.model.members):
        task = pretraining_task(inputs, corpus)
        return Pretrained(inputs.config, aliases_of(corpus), task.words, task.start)
    folder = work / f"pretrained-{inputs.pretraining_key}"
    with alone_in(folder):
        if not PRETRAINED.holds(folder):
            return _pretrain(inputs, corpus, work, workers, run, folder)
    note(f"Reusing the pretrained vectors in {folder}.")
    return replace(Pretrained.load(folder), config=inputs.config)


def _pretrain(
    inputs: Inputs, corpus: PreparedCorpus, work: Location, workers: int, run: Run, out: Location
) -> Pretrained:
    config = inputs.config
    checkpoints = work / f"pretraining-{fingerprint(inputs.pretraining_key, str(out))}"
    task, metrics = pretraining_task(inputs, corpus), {}
    aspects = task.start
    if task.corpus_entities:
        title = f"Pretraining {task.corpus_entities:,} entities, {len(aspects.pairs):,} pairs"
        checkpoint = fit_in_view(title, task, workers, checkpoints, run.curves("pretrain"))
        aspects = task.result(checkpoint)
        metrics = checkpoint.history[best_epoch(checkpoint.history, MEMBER) - 1]
        _note_guesses(metrics)
    else:
        note("No person or organisation is mentioned twice, so there is nothing to pretrain.")
    pretrained = Pretrained(config, aliases_of(corpus), task.words, aspects)
    provenance = {"data": asdict(corpus.summary), "versions": library_versions()}
    pretrained.save(out, provenance | {"validation": metrics})
    checkpoints.remove()
    return pretrained


def pretraining_task(inputs: Inputs, corpus: PreparedCorpus) -> Pretraining:
    config = inputs.config
    training, validation = feeds_of(corpus, config.corpus.per_outlet, labelled_only=False)
    with stage("Counting words, entities and pairs"):
        mentioned, pairs = choose_vocabulary(training, config.pretrain.vocabulary)
        words = Embedder.fit(inputs.words, training)
    descriptions = corpus.descriptions_file.read_json()
    entities = list(dict.fromkeys([*mentioned, *descriptions]))
    wikipedia = {}
    if path := config.pretrain.wikipedia2vec:
        with stage("Reading Wikipedia2Vec"):
            wikipedia = read_entity_vectors(path, entities)
        if not wikipedia:
            raise MeanRayError(f"{path} has none of this corpus's {len(mentioned):,} entities")
        covered = len(wikipedia.keys() & set(mentioned))
        note(f"Wikipedia2Vec covers {covered:,} of the corpus's {len(mentioned):,} entities.")
    torch.manual_seed(config.seed)
    width = config.pretrain.aspect_width
    start = initial_vectors(entities, pairs, words, descriptions, wikipedia, width)
    return Pretraining(
        training, validation, config.pretrain, config.seed, words, start, len(mentioned)
    )


def _note_guesses(metrics: Metrics) -> None:
    for task in TASKS:
        if f"{task}_accuracy" in metrics:
            right, commonest = metrics[f"{task}_accuracy"], metrics[f"{task}_frequency_guess"]
            note(f"Held-out {task} masks: {right:.0%} guessed; by frequency, {commonest:.0%}.")
