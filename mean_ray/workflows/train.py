"""Everything from articles to a registered model."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from mean_ray.bundle import Pretrained
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import on_a_worker
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.card import CARD, model_card
from mean_ray.linear.learning import Learnt, learn_linear
from mean_ray.models.members import TITLES
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.tracking.registry import log_bundle, register, require_model_name
from mean_ray.tracking.runs import tracked
from mean_ray.training.batching import Batcher
from mean_ray.training.classifying import Classifying
from mean_ray.training.contextual import Contextual
from mean_ray.training.feed import feeds_of
from mean_ray.workflows.encode import contextual_for
from mean_ray.workflows.fitting import fit_in_view
from mean_ray.workflows.inputs import gather
from mean_ray.workflows.pretrain import pretrained_for
from mean_ray.workflows.validating import validated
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
            title = f"Training {' and '.join(TITLES[name] for name in config.model.members)}"
            fitted = fit_in_view(title, task, workers, checkpoints, run.curves("train"))
            linear = _linear_members(task, config.linear.members)

        with stage("Validating and saving"):
            bundle = validated(parts, corpus, task, fitted, linear, run)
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
