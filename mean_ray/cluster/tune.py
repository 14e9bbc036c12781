"""Ray Tune: Optuna proposes settings, and ASHA stops the trials that fall behind."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Protocol

import ray
import torch
from optuna import logging as optuna_logging
from optuna.samplers import TPESampler
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler
from ray.tune.search.optuna import OptunaSearch
from ray.util.placement_group import PlacementGroup, remove_placement_group

from mean_ray.cluster.capacity import Workers, plan_workers, total_cpus, total_gpus
from mean_ray.cluster.session import plain, silence
from mean_ray.cluster.train import RESTARTS, fit, work
from mean_ray.config.schema import Config, Device
from mean_ray.config.settings import Settings, settings_of
from mean_ray.config.space import Range, Space
from mean_ray.storage import Location
from mean_ray.training.executor import News
from mean_ray.training.loop import Metrics, ProcessGroup, Task

# Optuna's own default, ten, would leave a small sweep nearly all random.
RANDOM_TRIALS = 5
GRACE_EPOCHS = 3


class Listener(Protocol):
    def on_epoch(self, trial: str, settings: Settings, history: list[Metrics]) -> None: ...

    def on_end(self, trial: str, settings: Settings, history: list[Metrics], done: int) -> None: ...


@dataclass(frozen=True)
class Outcome:
    id: str
    settings: Settings
    history: list[Metrics]
    error: str | None


@dataclass(frozen=True)
class Sweep:
    task_for: Callable[[Settings], Task]
    space: Space
    trials: int
    workers: int
    base: Config
    device: Device

    def run(self, folder: Location, listener: Listener) -> list[Outcome]:
        """Run the trials, going on from any state in `folder`, whose name identifies the sweep."""
        silence("ray.tune")
        optuna_logging.set_verbosity(optuna_logging.ERROR)
        room = total_gpus() if self.device == "cuda" else total_cpus()
        at_once = min(self.trials, max(1, room // self.workers))
        workers = plan_workers(self.workers, self._largest("model.width"), at_once, self.device)
        trainable = tune.with_resources(
            tune.with_parameters(_trial, task_for=self.task_for, workers=workers, folder=folder),
            _trial_resources(workers),
        )
        _Relay.listener = listener
        if tune.Tuner.can_restore(folder.path, folder.filesystem):
            tuner = tune.Tuner.restore(
                folder.path, trainable, resume_errored=True, storage_filesystem=folder.filesystem
            )
        else:
            tuner = self._tuner(trainable, folder, at_once)
        with redirect_stdout(io.StringIO()):  # Tune prints a banner at any verbosity.
            results = tuner.fit()
        return [_outcome(results[number]) for number in range(len(results))]

    def _largest(self, setting: str) -> int:
        values = self.space.get(setting, [settings_of(self.base)[setting]])
        return int(values.high if isinstance(values, Range) else max(values))

    def _tuner(self, trainable: Any, folder: Location, at_once: int) -> tune.Tuner:
        most_epochs = self._largest("train.epochs")
        sampler = TPESampler(seed=self.base.seed, n_startup_trials=RANDOM_TRIALS)
        return tune.Tuner(
            trainable,
            param_space={name: _domain(values) for name, values in self.space.items()},
            tune_config=tune.TuneConfig(
                metric="best_loss",
                mode="min",
                search_alg=OptunaSearch(sampler=sampler),
                scheduler=ASHAScheduler(
                    time_attr="epoch",
                    max_t=most_epochs,
                    grace_period=min(GRACE_EPOCHS, most_epochs),
                    reduction_factor=2,
                ),
                num_samples=self.trials,
                max_concurrent_trials=at_once,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=folder.name,
                storage_path=folder.parent.path,
                storage_filesystem=folder.filesystem,
                failure_config=tune.FailureConfig(max_failures=RESTARTS),
                checkpoint_config=tune.CheckpointConfig(num_to_keep=1),
                callbacks=[_Relay()],
                verbose=0,
            ),
        )


def _domain(values: list[Any] | Range) -> Any:
    if isinstance(values, list):
        return tune.choice(values)
    if isinstance(values.low, int):
        draw = tune.lograndint if values.log else tune.randint
        return draw(values.low, int(values.high) + 1)
    return (tune.loguniform if values.log else tune.uniform)(values.low, values.high)


def _trial_resources(workers: Workers) -> dict[str, float]:
    """A lone worker is the trial's own process. Several are a group that Ray Train reserves."""
    if workers.count > 1:
        return {"memory": 1}
    return {"cpu": workers.cpus, "gpu": int(workers.gpu)}


def _trial(
    settings: Settings, task_for: Callable[[Settings], Task], workers: Workers, folder: Location
) -> None:
    task = task_for(settings)
    if workers.count == 1:
        _train_here(task, workers)
    else:
        _train_on_workers(task, workers, folder / "workers" / tune.get_context().get_trial_id())


def _train_here(task: Task, workers: Workers) -> None:
    def report(history: list[Metrics], folder: str | None) -> None:
        checkpoint = tune.Checkpoint.from_directory(folder) if folder else None
        tune.report({**history[-1], "history": history}, checkpoint=checkpoint)

    group = ProcessGroup(device=torch.device("cuda" if workers.gpu else "cpu"))
    work(task, group, workers.cpus, tune.get_checkpoint(), report)


def _train_on_workers(task: Task, workers: Workers, folder: Location) -> None:
    groups: list[str] = []
    reported = 0

    def on_news(news: News) -> None:
        nonlocal reported
        while reported < len(news.history):
            reported += 1
            history = news.history[:reported]
            tune.report({**history[-1], "history": history, "placement_groups": groups})

    fit(task, workers, folder, on_news, groups.append)


def _outcome(result: tune.Result) -> Outcome:
    metrics = result.metrics or {}
    error = str(plain(result.error, "a trial")) if result.error else None
    return Outcome(
        metrics.get("trial_id", ""), result.config or {}, metrics.get("history", []), error
    )


class _Relay(tune.Callback):
    """Tune pickles its callbacks, so the listener, with its live connections, stays outside."""

    listener: Listener

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **_: Any
    ) -> None:
        self.listener.on_epoch(trial.trial_id, trial.config, result["history"])

    def on_trial_complete(
        self, iteration: int, trials: list[Trial], trial: Trial, **_: Any
    ) -> None:
        self._end(trial, trials, trial.last_result.get("history", []))

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **_: Any) -> None:
        self._end(trial, trials, history=[])

    def _end(self, trial: Trial, trials: list[Trial], history: list[Metrics]) -> None:
        # Without the dashboard, Ray Train never frees the workers of a trial that was stopped.
        for group in set(trial.last_result.get("placement_groups", [])):
            remove_placement_group(PlacementGroup(ray.PlacementGroupID.from_hex(group)))
        done = sum(other is trial or other.is_finished() for other in trials)
        self.listener.on_end(trial.trial_id, trial.config, history, done)
