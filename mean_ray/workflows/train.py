"""`pretrain`, `train` and `distil`: a recipe, run under an MLflow run, and saved."""

import json
from dataclasses import dataclass, replace
from pkgutil import resolve_name

from mean_ray.address import open_model
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Device
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.card import CARD, model_card
from mean_ray.evaluation.plots import confusion_plot
from mean_ray.manifest import fingerprint, require_free
from mean_ray.progress import stage
from mean_ray.storage import Location
from mean_ray.systems import entry_for
from mean_ray.tracking.registry import log_bundle, register, require_model_name
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.job import Job
from mean_ray.training.networks.recipe import NetworksRecipe
from mean_ray.training.preparation import Input
from mean_ray.training.recipe import Fitted, Recipe, library_versions, recipe_for
from mean_ray.work_folder import alone_in, work_folder
from mean_ray.workflows.executors import executor_for


@dataclass(frozen=True)
class Target:
    """Where a model goes. Making one refuses what saving would refuse after all the work."""

    out: Location
    register_as: str | None = None
    promote: bool = False

    def __post_init__(self) -> None:
        if self.promote and not self.register_as:
            raise MeanRayError("--promote needs --register NAME")
        require_free(self.out)
        if self.register_as is not None:
            require_model_name(self.register_as)


@dataclass(frozen=True)
class Trained:
    bundle: Bundle
    work: Location
    run_id: str
    registered_as: str | None


def train(
    data: Input,
    target: Target,
    settings: Settings,
    workers: int | None = None,
    pretrained: Location | None = None,
    device: Device = "auto",
) -> Trained:
    work = work_folder(target.out, data)
    recipe = recipe_for(configure(settings))(data, settings, pretrained)
    return _run(recipe, target, work, workers, device)


def adapt(
    model: str,
    data: Input,
    target: Target,
    settings: Settings,
    workers: int | None = None,
    device: Device = "auto",
) -> Trained:
    work, base = work_folder(target.out, data), open_model(model)
    if not (recipe := entry_for(base.system.config).adaptation):
        raise MeanRayError("only a ready-made model, or one like them, can be adapted")
    return _run(resolve_name(recipe)(base, data, settings), target, work, workers, device)


def distil(
    model: str,
    data: Input,
    target: Target,
    settings: Settings,
    workers: int | None = None,
    device: Device = "auto",
) -> Trained:
    work, teacher = work_folder(target.out, data), open_model(model)
    if not (recipe := entry_for(teacher.system.config).distillation):
        raise MeanRayError("only a model of networks can be distilled")
    return _run(resolve_name(recipe)(teacher, data, settings), target, work, workers, device)


def pretrain(
    data: Input,
    out: Location,
    settings: Settings,
    workers: int | None = None,
    device: Device = "auto",
) -> None:
    require_free(out)
    if not issubclass(kind := recipe_for(configure(settings)), NetworksRecipe):
        raise MeanRayError("this system has no vectors to pretrain; run train")
    work, recipe = work_folder(out, data), kind(data, settings)
    logged = settings_of(recipe.config, "seed", "vectors", "corpus", "linking", "pretrain")
    key = fingerprint(recipe.inputs, logged, str(out))
    with (
        tracked(f"pretrain {out.name}", key) as run,
        executor_for(recipe.seconds, workers, device) as on,
    ):
        run.log_settings(logged)
        job = Job(on, work, key, run.curves)
        recipe.pretrain(recipe.source.prepared(job), job, out)


def _run(
    recipe: Recipe, target: Target, work: Location, workers: int | None, device: Device
) -> Trained:
    recipe.check()
    out, logged = target.out, settings_of(recipe.config) | recipe.inputs
    key = fingerprint(logged, str(out))
    with alone_in(out), tracked(out.name, key) as run:
        require_free(out)
        run.log_settings(logged)
        with executor_for(recipe.seconds, workers, device) as executor:
            job = Job(executor, work, key, run.curves)
            fitted = recipe.fit(job)
            with stage("Validating"):
                bundle = _recorded(fitted, recipe, run)
        with stage("Saving"):
            model_uri, name = log_bundle(run, bundle), target.register_as
            bundle.save(out)  # The same command can resume until `out` exists.
            (out / CARD).write_bytes(model_card(out.name, Bundle.load(out)).encode())
            # Last, so that a run that fails promotes nothing.
            address = register(run, model_uri, name, target.promote) if name else None
    job.checkpoints.remove()
    return Trained(bundle, work, run.id, address)


def _recorded(fitted: Fitted, recipe: Recipe, run: Run) -> Bundle:
    """Logs the validation figures, and adds them to the bundle with all else about its making."""
    figures = fitted.validate()
    run.log_metrics({f"validation/{name}": figures[name] for name in ("accuracy", "macro_f1")})
    plot = confusion_plot(figures["labels"], figures["confusion_matrix"])
    details = json.dumps(figures, indent=2).encode()
    run.log_files({"confusion_matrix.png": plot, "validation.json": details})
    provenance = {
        "data": recipe.summary.to_share(),
        # A model that is handed on shouldn't list its owner's outlets.
        "validation": {name: own for name, own in figures.items() if name != "by_outlet"},
        **fitted.bundle.provenance,
        "versions": library_versions(),
        "mlflow_run": run.id,
    }
    return replace(fitted.bundle, provenance=provenance)
