"""Everything from articles to a registered model."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from mean_ray.answers import Answer
from mean_ray.bundle import Bundle, Pretrained
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import on_a_worker
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.seen import Seen
from mean_ray.ensemble import Ensemble
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.card import CARD, model_card
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.plots import confusion_plot
from mean_ray.linear.learning import Learnt, learn_linear
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.tracking.registry import log_bundle, register, require_model_name
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.batching import Batcher
from mean_ray.training.checkpoint import Checkpoint
from mean_ray.training.classifying import Classifying
from mean_ray.training.contextual import Contextual
from mean_ray.training.feed import Feed, feeds_of
from mean_ray.training.loop import VALIDATION_BATCH, best_epoch
from mean_ray.workflows.encode import contextual_for
from mean_ray.workflows.fitting import fit_in_view, library_versions
from mean_ray.workflows.inputs import gather
from mean_ray.workflows.pretrain import pretrained_for
from mean_ray.workflows.work import alone_in, work_folder


@dataclass(frozen=True)
class Trained:
    validation: dict[str, Any]
    split_by: str
    work: Location
    run_id: str
    registered_as: str | None


def train(
    data: Data,
    out: Location,
    settings: Settings,
    workers: int = 1,
    pretrained: Location | None = None,
    register_as: str | None = None,
    promote: bool = False,
) -> Trained:
    require_free(out)
    if register_as is not None:
        require_model_name(register_as)
    work, inputs = work_folder(out, data), gather(data, settings, pretrained)
    inputs.require_classes()
    config, summary = inputs.config, inputs.summary
    key = fingerprint(inputs.pretraining_key, settings_of(config), str(out))
    checkpoints = work / f"training-{key}"

    with alone_in(out), tracked(out.name, key) as run:
        require_free(out)
        run.log_settings(settings_of(config) | {"data": summary.digest})
        with ray_session():
            corpus = inputs.prepared(work)
            parts = pretrained_for(inputs, corpus, work, workers, run)
            task = classifying_task(corpus, parts, contextual_for(corpus, config, work))
            title = f"Training {' and '.join(f'MEAN_{m.upper()}' for m in config.model.members)}"
            fitted = fit_in_view(title, task, workers, checkpoints, run.curves("train"))
            linear = _linear_members(task, config.linear.members)

        with stage("Validating and saving"):
            bundle = _validated(parts, corpus, task, fitted, linear, run)
            model_uri = log_bundle(run, bundle)
            address = register(run, model_uri, register_as, promote) if register_as else None
            bundle.save(out)  # Last, as the same command can resume until `out` exists.
            (out / CARD).write_bytes(model_card(out.name, bundle).encode())
    checkpoints.remove()
    return Trained(bundle.provenance["validation"], summary.split_by, work, run.id, address)


def classifying_task(
    corpus: PreparedCorpus, parts: Pretrained, contextual: Contextual | None = None
) -> Classifying:
    config = parts.config
    training, validation = feeds_of(corpus, config.corpus.per_outlet, labelled_only=True)
    counts = training.label_counts()
    if lost := [label for label in corpus.summary.training if not counts[label]]:
        raise MeanRayError(
            f"the sample has no article labelled {lost[0]!r}; raise corpus.per_outlet"
        )
    return Classifying(
        training=training,
        validation=validation,
        schedule=config.train,
        seed=config.seed,
        batcher=Batcher(config.model, parts.words, parts.aspects, contextual),
        label_counts={label: counts[label] for label in corpus.summary.training},
    )


def _linear_members(task: Classifying, members: tuple[str, ...]) -> Learnt | None:
    if not members:
        return None
    with stage(f"Fitting linear members: {', '.join(members)}"):
        return on_a_worker(partial(learn_linear, task, members), "fitting the linear members")


def _validated(
    parts: Pretrained,
    corpus: PreparedCorpus,
    task: Classifying,
    fitted: Checkpoint,
    linear: Learnt | None,
    run: Run,
) -> Bundle:
    encode, projection = task.batcher.contextual or (None, None)
    bundle = Bundle(parts, list(task.label_counts), task.result(fitted), {}, projection=projection)
    on_trial = replace(bundle, linear=linear.for_validation if linear else None)
    ensemble = Ensemble(on_trial, encode=encode)
    validation = evaluate(_answered(ensemble, task.validation), bundle.labels)
    _log_validation(run, validation)
    provenance = {
        "data": asdict(corpus.summary),
        # A model that is handed on shouldn't list its owner's sources.
        "validation": {name: own for name, own in validation.items() if name != "by_outlet"},
        "best_epochs": {m: best_epoch(fitted.history, m) for m in parts.config.model.members},
        "versions": library_versions(),
        "mlflow_run": run.id,
    }
    kept = linear.to_keep if linear else None
    return replace(bundle, provenance=provenance, seen=Seen.of(corpus.articles()), linear=kept)


def _answered(ensemble: Ensemble, feed: Feed) -> Iterator[tuple[Article, Answer]]:
    documents = iter(feed)
    while batch := list(islice(documents, VALIDATION_BATCH)):
        yield from zip((document.article for document in batch), ensemble.judge(batch), strict=True)


def _log_validation(run: Run, figures: dict[str, Any]) -> None:
    run.log_metrics({f"validation/{name}": figures[name] for name in ("accuracy", "macro_f1")})
    plot = confusion_plot(figures["labels"], figures["confusion_matrix"])
    details = json.dumps(figures, indent=2).encode()
    run.log_files({"confusion_matrix.png": plot, "validation.json": details})
