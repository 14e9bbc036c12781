"""Everything from articles to a registered model."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from typing import Any

from mean_ray.answers import Answer
from mean_ray.bundle import Bundle, Pretrained
from mean_ray.cluster.session import ray_session
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.ensemble import Ensemble
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.plots import confusion_plot
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.tracking.registry import log_bundle, register, require_model_name
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.batching import Batcher
from mean_ray.training.classifying import Classifying
from mean_ray.training.feed import Feed
from mean_ray.training.loop import VALIDATION_BATCH, best_epoch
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
    data: str,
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
            task = classifying_task(corpus, parts)
            title = f"Training {' and '.join(f'MEAN_{m.upper()}' for m in config.model.members)}"
            articles = sum(summary.training.values())
            fitted = fit_in_view(title, task, articles, workers, checkpoints, run.curves("train"))

        with stage("Validating and saving"):
            bundle = Bundle(parts, list(summary.training), task.result(fitted), provenance={})
            validation = evaluate(_answered(Ensemble(bundle), task.validation), bundle.labels)
            provenance = {
                "data": asdict(summary),
                "validation": validation,
                "best_epochs": {m: best_epoch(fitted.history, m) for m in config.model.members},
                "versions": library_versions(),
                "mlflow_run": run.id,
            }
            bundle = replace(bundle, provenance=provenance)
            _log_validation(run, validation)
            model_uri = log_bundle(run, bundle)
            address = register(run, model_uri, register_as, promote) if register_as else None
            bundle.save(out)  # Last, as the same command can resume until `out` exists.
    checkpoints.remove()
    return Trained(validation, summary.split_by, work, run.id, address)


def classifying_task(corpus: PreparedCorpus, parts: Pretrained) -> Classifying:
    config, shards = parts.config, corpus.shards()
    return Classifying(
        training=Feed(shards, held_out=False, labelled_only=True),
        validation=Feed(shards, held_out=True, labelled_only=True),
        schedule=config.train,
        seed=config.seed,
        batcher=Batcher(config.model, parts.words, parts.aspects),
        label_counts=corpus.summary.training,
    )


def _answered(ensemble: Ensemble, feed: Feed) -> Iterator[tuple[Article, Answer]]:
    documents = iter(feed)
    while batch := list(islice(documents, VALIDATION_BATCH)):
        yield from zip((document.article for document in batch), ensemble.judge(batch), strict=True)


def _log_validation(run: Run, figures: dict[str, Any]) -> None:
    run.log_metrics({f"validation/{name}": figures[name] for name in ("accuracy", "macro_f1")})
    plot = confusion_plot(figures["labels"], figures["confusion_matrix"])
    details = json.dumps(figures, indent=2).encode()
    run.log_files({"confusion_matrix.png": plot, "validation.json": details})
