"""A sweep over settings, which ends in a preset for `train`."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import yaml

from mean_ray.cluster.search import Outcome
from mean_ray.cluster.tune import Sweep
from mean_ray.config.schema import Device
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.config.space import Range, Space, parse_space, shared_part
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.plots import sweep_plot
from mean_ray.manifest import Format, fingerprint, require_free
from mean_ray.progress import Advance, note, stage
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.job import Job
from mean_ray.training.loop import Metrics, Task
from mean_ray.training.preparation import Input
from mean_ray.training.recipe import Tunable, recipe_for
from mean_ray.work_folder import work_folder
from mean_ray.workflows.executors import executor_for

SWEEP = Format("sweep", "sweep.json", version=1)


def tune(
    data: Input,
    out: Location,
    settings: Settings,
    space: Space | None,
    trials: int,
    workers: int = 1,
    pretrained: Location | None = None,
    device: Device = "auto",
) -> list[dict[str, Any]]:
    """Returns the trials, best first."""
    require_free(out)
    work, kind = work_folder(out, data), recipe_for(config := configure(settings))
    if not issubclass(kind, Tunable):
        raise MeanRayError("this system has no epochs, and chooses its own penalty; run train")
    space = space or parse_space(kind.default_space(config))
    starts = {
        fingerprint(shared): kind(data, settings | shared | _all_members(space), pretrained)
        for shared in _shared_choices(space)
    }
    first = next(iter(starts.values()))
    first.check()
    fixed = {name: v for name, v in settings_of(first.config).items() if name not in space}
    for section in ("encoder", "bert"):
        if f"{section}.name" in space:
            fixed.pop(f"{section}.revision", None)  # It is that of the first name.
    keys = [recipe.inputs for recipe in starts.values()]
    key = fingerprint(keys, fixed, repr(space), trials, workers, str(out))

    with tracked(f"sweep {out.name}", key) as run:
        run.log_settings(fixed | {"data": first.summary.digest, "trials": trials})
        with executor_for(math.inf, workers, device) as executor:
            job = Job(executor, work, key, run.curves)
            made = {name: recipe.tasks(job) for name, recipe in starts.items()}
            sweep = Sweep(
                partial(_task, made), space, trials, workers, first.config, executor.device
            )
            with stage(f"Searching {trials} trials") as advance:
                outcomes = sweep.run(work / f"sweep-{key}", _Log(run, key, trials, advance))
        ranked = _ranked(outcomes)
        logarithmic = [name for name, v in space.items() if isinstance(v, Range) and v.log]
        best = settings_of(configure(fixed, ranked[0]["settings"]))
        files = {
            "best.yaml": yaml.safe_dump(best, sort_keys=False).encode(),
            "trials.json": json.dumps(ranked, indent=2).encode(),
            "trials.png": sweep_plot(ranked, logarithmic),
        }
        run.log_metrics({"best_loss": ranked[0]["loss"]})
        run.log_files(files)
        SWEEP.write(out, {"mlflow_run": run.id}, files)
    (work / f"sweep-{key}").remove()
    return ranked


def _shared_choices(space: Space) -> list[Settings]:
    """Each combination that needs a prepared corpus or pretrained vectors of its own."""
    shared = shared_part(space)
    return [dict(zip(shared, values, strict=True)) for values in product(*shared.values())]


def _all_members(space: Space) -> Settings:
    """What the trials share must suit every network that one of them may have."""
    choices = space.get("model.members")
    return {"model.members": ",".join(choices)} if isinstance(choices, list) else {}


def _ranked(outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    failed = [outcome for outcome in outcomes if outcome.error]
    if len(failed) == len(outcomes):
        raise MeanRayError(f"every trial failed: {failed[0].error}")
    for outcome in failed:
        note(f"Left out {outcome.settings}: {outcome.error}")
    trials = [
        {
            "id": outcome.id,
            "settings": outcome.settings,
            "loss": outcome.history[-1]["best_loss"],
            "curve": [epoch["best_loss"] for epoch in outcome.history],
        }
        for outcome in outcomes
        if not outcome.error
    ]
    return sorted(trials, key=lambda trial: trial["loss"])


def _task(made: dict[str, Callable[[Settings], Task]], settings: Settings) -> Task:
    return made[fingerprint(shared_part(settings))](settings)


@dataclass
class _Log:
    """Keeps a child run for each trial, and the progress bar."""

    parent: Run
    key: str
    trials: int
    advance: Advance
    children: dict[str, tuple[Run, Callable[[Sequence[Metrics]], None]]] = field(
        default_factory=dict
    )

    def on_epoch(self, trial: str, settings: Settings, history: list[Metrics]) -> None:
        if trial not in self.children:
            child = self.parent.child(f"trial {trial}", fingerprint(self.key, trial))
            child.log_settings(settings)
            self.children[trial] = child, child.curves("train")
        self.children[trial][1](history)

    def on_end(self, trial: str, settings: Settings, history: list[Metrics], done: int) -> None:
        """A trial that failed has no history."""
        self.on_epoch(trial, settings, history)
        self.children[trial][0].end("FINISHED" if history else "FAILED")
        self.advance(done, self.trials, f"{done} of {self.trials}")
        if history:
            note(f"Trial {done}: loss {history[-1]['best_loss']:.3f} after {len(history)} epochs")
