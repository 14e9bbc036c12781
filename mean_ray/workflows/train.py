"""Everything from articles to a registered model."""

from functools import partial

from mean_ray.bundle import Bundle, Pretrained
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import on_a_worker
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.linear.learning import Learnt, learn_linear
from mean_ray.models.members import TITLES
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.batching import Batcher
from mean_ray.training.classifying import Classifying
from mean_ray.training.contextual import Contextual
from mean_ray.training.feed import feeds_of
from mean_ray.workflows.encode import contextual_for
from mean_ray.workflows.fitting import fit_in_view
from mean_ray.workflows.inputs import (
    Inputs,
    gather,
    require_classes,
    require_no_understudy,
    require_sampled,
)
from mean_ray.workflows.pretrain import pretrained_for
from mean_ray.workflows.regress import FeatureInputs
from mean_ray.workflows.saving import Trained, require_savable, save
from mean_ray.workflows.validating import validated
from mean_ray.workflows.work import alone_in, work_folder


def train(
    data: Data,
    out: Location,
    settings: Settings,
    workers: int = 1,
    pretrained: Location | None = None,
    register_as: str | None = None,
    promote: bool = False,
) -> Trained:
    require_savable(out, register_as)
    work = work_folder(out, data)
    inputs: Inputs | FeatureInputs
    if configure(settings).system == "features" and not pretrained:
        inputs = FeatureInputs.gather(data, settings, work)
    else:
        inputs = gather(data, settings, pretrained)
    config, summary = inputs.config, inputs.summary
    require_no_understudy(config)
    require_classes(summary)
    start = inputs.pretraining_key if isinstance(inputs, Inputs) else summary.key
    key = fingerprint(start, settings_of(config), str(out))
    checkpoints = work / f"training-{key}"

    with alone_in(out), tracked(out.name, key) as run:
        require_free(out)
        run.log_settings(settings_of(config) | {"data": summary.digest})
        if isinstance(inputs, Inputs):
            bundle = _networks(inputs, work, workers, checkpoints, run)
        else:
            bundle = inputs.trained(work, run)
        trained = save(bundle, out, work, run, register_as, promote)
    checkpoints.remove()
    return trained


def _networks(
    inputs: Inputs, work: Location, workers: int, checkpoints: Location, run: Run
) -> Bundle:
    config = inputs.config
    with ray_session():
        corpus = inputs.prepared(work)
        parts = pretrained_for(inputs, corpus, work, workers, run)
        task = classifying_task(corpus, parts, contextual_for(corpus, config, work))
        title = f"Training {' and '.join(TITLES[name] for name in config.model.members)}"
        fitted = fit_in_view(title, task, workers, checkpoints, run.curves("train"))
        linear = _linear_members(task, config.linear.members)
    with stage("Validating"):
        return validated(parts, corpus, task, fitted, linear, run)


def classifying_task(
    corpus: PreparedCorpus, parts: Pretrained, contextual: Contextual | None = None
) -> Classifying:
    config = parts.config
    training, validation = feeds_of(corpus, config.corpus.per_outlet, labelled_only=True)
    counts = training.label_counts()
    require_sampled(corpus.summary, counts)
    return Classifying(
        training=training,
        validation=validation,
        schedule=config.train,
        seed=config.seed,
        batcher=Batcher(config.model, parts.words, parts.aspects, contextual, config.bert),
        label_counts={label: counts[label] for label in corpus.summary.training},
    )


def _linear_members(task: Classifying, members: tuple[str, ...]) -> Learnt | None:
    if not members:
        return None
    with stage(f"Fitting linear members: {', '.join(members)}"):
        return on_a_worker(partial(learn_linear, task, members), "fitting the linear members")
