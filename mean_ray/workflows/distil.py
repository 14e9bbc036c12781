"""A fast model over static vectors, from an accurate one and text that needs no labels."""

from dataclasses import replace
from functools import partial
from typing import Any

import safetensors.torch

from mean_ray.bundle import PRETRAINED, Bundle
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import on_a_worker
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.ensemble import Ensemble, batcher_of
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.linear.imitating import imitate_linear
from mean_ray.linear.members import Lexical
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint, require_free
from mean_ray.storage import Location
from mean_ray.text.encoded import Encoded
from mean_ray.tracking.address import open_model
from mean_ray.tracking.runs import tracked
from mean_ray.training.feed import Feed, feeds_of
from mean_ray.training.imitating import Imitating
from mean_ray.training.passages import Verdicts, key_of
from mean_ray.workflows.encode import encode_tables
from mean_ray.workflows.fitting import fit_in_view
from mean_ray.workflows.inputs import Inputs, gather
from mean_ray.workflows.prepare import aliases_of
from mean_ray.workflows.saving import Trained, require_savable, save
from mean_ray.workflows.teaching import verdicts_of
from mean_ray.workflows.understudying import understudying_task, with_understudy
from mean_ray.workflows.validating import answered, recorded
from mean_ray.workflows.work import alone_in, work_folder


def distil(
    model: str,
    data: Data,
    out: Location,
    settings: Settings,
    workers: int = 1,
    register_as: str | None = None,
    promote: bool = False,
) -> Trained:
    require_savable(out, register_as)
    work, teacher = work_folder(out, data), open_model(model)
    inputs = _inputs(teacher, data, settings, work)
    config = inputs.config
    key = fingerprint(inputs.pretraining_key, teacher.digest, settings_of(config), str(out))
    checkpoints = work / f"training-{key}"

    with alone_in(out), tracked(out.name, key) as run:
        require_free(out)
        run.log_settings(
            settings_of(config) | {"data": inputs.summary.digest, "teacher": teacher.digest}
        )
        with ray_session():
            corpus = inputs.prepared(work)
            parts = replace(teacher.pretrained, config=config, aliases=aliases_of(corpus))
            feeds, encoded = _feeds(corpus, config), _encodings(teacher, corpus, work)
            verdicts = verdicts_of(teacher, corpus, work, encoded)
            student = Bundle(parts, teacher.labels, {}, {})
            if encoded and config.understudy.width:
                # It takes longest, so students that differ only in later steps share it.
                own = settings_of(config, "seed", "corpus", "understudy")
                kept = work / f"understudy-{fingerprint(corpus.summary.key, teacher.digest, own)}"
                if not kept.exists():
                    lesson = understudying_task(feeds, config, teacher, encoded)
                    title, curves = "Learning the encoder's vectors", run.curves("understudy")
                    learnt = fit_in_view(title, lesson, workers, checkpoints / "understudy", curves)
                    kept.write_bytes(safetensors.torch.save(learnt.best))
                weights = safetensors.torch.load(kept.read_bytes())
                student = with_understudy(student, weights, feeds[0])
            task = imitating_task(feeds, student, verdicts)
            fitted = fit_in_view(
                "Imitating", task, workers, checkpoints / "networks", run.curves("train")
            )
            student = trial = replace(student, weights=fitted.best)
            if members := config.linear.members:
                with stage(f"Fitting linear members: {', '.join(members)}"):
                    call = partial(imitate_linear, task, members, lexical_part(teacher))
                    linear = on_a_worker(call, "fitting the linear members")
                trial, student = (replace(student, linear=one) for one in linear)
        with stage("Validating"):
            # A model that is handed on needn't tell where its owner keeps things.
            summary = replace(corpus.summary, source=corpus.summary.source.rpartition("/")[2])
            student = replace(student, provenance={"teacher": teacher.digest})
            student = recorded(student, agreement(trial, task), summary, corpus.articles(), run)
        student = replace(student, seen=student.seen | teacher.seen)
        trained = save(student, out, work, run, register_as, promote)
    checkpoints.remove()
    return trained


def imitating_task(feeds: tuple[Feed, Feed], student: Bundle, verdicts: Verdicts) -> Imitating:
    config = student.parts.config
    return Imitating(*feeds, config.train, config.seed, batcher_of(student), verdicts)


def lexical_part(teacher: Bundle) -> Lexical | None:
    """What the teacher's lexical member adds to its logits. That is fast already."""
    member = teacher.linear.members.get("lexical") if teacher.linear else None
    if not isinstance(member, Lexical):
        return None
    return replace(member, weights=member.weights * teacher.parts.config.linear.share)


def agreement(student: Bundle, task: Imitating) -> dict[str, Any]:
    """The validation figures, with the teacher's answers as the truth."""
    labels = (student.labels[task.verdicts[key_of(one)][0].argmax()] for one in task.validation)
    pairs = zip(answered(Ensemble(student), task.validation), labels, strict=True)
    told = ((replace(article, label=label), answer) for (article, answer), label in pairs)
    return evaluate(told, student.labels)


def _inputs(teacher: Bundle, data: Data, settings: Settings, work: Location) -> Inputs:
    """The student keeps the teacher's names, entity vectors and static word vectors."""
    asked = configure(settings)
    if asked.encoder.name or asked.system != "networks":
        raise MeanRayError(
            "a student is networks over static vectors; name no encoder or regression"
        )
    if asked.understudy.width and not teacher.parts.config.encoder.name:
        raise MeanRayError("the teacher has no encoder to understudy; use the preset fast")
    folder = work / f"pretrained-{teacher.digest}"
    with alone_in(folder):
        if not PRETRAINED.holds(folder):
            teacher.pretrained.save(folder, {"data": teacher.provenance["data"]})
    without_encoder = settings_of(Config(), "encoder") | {"corpus.per_outlet": 0}
    return gather(data, without_encoder | settings, folder)


def _encodings(teacher: Bundle, corpus: PreparedCorpus, work: Location) -> Encoded | None:
    config, tables = teacher.parts.config, map(Location.read_table, corpus.shards())
    return encode_tables(tables, config, work) if config.encoder.name else None


def _feeds(corpus: PreparedCorpus, config: Config) -> tuple[Feed, Feed]:
    feeds = feeds_of(corpus, config.corpus.per_outlet, labelled_only=False)
    if not all(feed.label_counts().total() for feed in feeds):
        raise MeanRayError(f"{corpus.summary.source} has too few articles to hold some out")
    return feeds
