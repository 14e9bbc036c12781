"""Ray Tune: Optuna proposes settings, and ASHA stops the trials that fall behind."""

import io
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any, Protocol

import ray
import torch
from ray import tune
from ray.tune.experiment import Trial
from ray.tune.schedulers import ASHAScheduler
from ray.util.placement_group import PlacementGroup, remove_placement_group

from mean_ray.cluster.capacity import Workers, plan_workers, total_cpus, total_gpus
from mean_ray.cluster.search import Outcome, Search
from mean_ray.cluster.session import plain, silence
from mean_ray.cluster.train import RESTARTS, fit
from mean_ray.config.schema import Config, Device
from mean_ray.config.settings import Settings, settings_of
from mean_ray.config.space import Range, Space
from mean_ray.storage import Location
from mean_ray.training.executor import InProcess, News
from mean_ray.training.loop import Metrics, Task

GRACE_EPOCHS = 3


class Listener(Protocol):
    def on_epoch(self, trial: str, settings: Settings, history: list[Metrics]) -> None: ...

    def on_end(self, trial: str, settings: Settings, history: list[Metrics], done: int) -> None: ...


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
        search = Search(self.space, self.base.seed, folder / "trials")
        if len(search.finished) == self.trials:
            return search.finished
        room = total_gpus() if self.device == "cuda" else total_cpus()
        at_once = min(self.trials, max(1, room // self.workers))
        workers = plan_workers(self.workers, self._largest("model.width"), at_once, self.device)
        trainable = tune.with_resources(
            tune.with_parameters(_trial, task_for=self.task_for, workers=workers, folder=folder),
            _trial_resources(workers),
        )
        _Relay.listener, _Relay.finished_before = listener, len(search.finished)
        (folder / "tune").remove()
        with redirect_stdout(io.StringIO()):  # Tune prints a banner at any verbosity.
            results = self._tuner(trainable, search, folder / "tune", at_once).fit()
        return [*search.finished, *(_outcome(results[number]) for number in range(len(results)))]

    def _largest(self, setting: str) -> int:
        values = self.space.get(setting, [settings_of(self.base)[setting]])
        return int(values.high if isinstance(values, Range) else max(values))

    def _tuner(self, trainable: Any, search: Search, folder: Location, at_once: int) -> tune.Tuner:
        most_epochs = self._largest("train.epochs")
        return tune.Tuner(
            trainable,
            tune_config=tune.TuneConfig(
                metric="best_loss",
                mode="min",
                search_alg=search,
                scheduler=ASHAScheduler(
                    time_attr="epoch",
                    max_t=most_epochs,
                    grace_period=min(GRACE_EPOCHS, most_epochs),
                    reduction_factor=2,
                ),
                num_samples=self.trials - len(search.finished),
                max_concurrent_trials=at_once,
                trial_dirname_creator=lambda trial: trial.trial_id,
            ),
            run_config=tune.RunConfig(
                name=folder.name,
                storage_path=folder.parent.path,
                storage_filesystem=folder.filesystem,
                failure_config=tune.FailureConfig(max_failures=RESTARTS),
                callbacks=[_Relay()],
                verbose=0,
            ),
        )


def _trial_resources(workers: Workers) -> dict[str, float]:
    """A lone worker is the trial's own process. Several are a group that Ray Train reserves."""
    if workers.count > 1:
        return {"memory": 1}
    return {"cpu": workers.cpus, "gpu": int(workers.gpu)}


def _trial(
    config: dict[str, Any], task_for: Callable[[Settings], Task], workers: Workers, folder: Location
) -> None:
    """It goes on from its last epoch, and reports the earlier ones again."""
    task, checkpoints = task_for(config["settings"]), folder / "checkpoints" / config["id"]
    groups: list[str] = []
    reported = 0

    def on_news(news: News) -> None:
        nonlocal reported
        while reported < len(news.history):
            reported += 1
            history = news.history[:reported]
            tune.report({**history[-1], "history": history, "placement_groups": groups})

    if workers.count > 1:
        fit(task, workers, checkpoints, on_news, groups.append)
    else:
        torch.set_num_threads(max(1, int(workers.cpus)))
        InProcess("cuda" if workers.gpu else "cpu").fit(task, checkpoints, on_news)


def _outcome(result: tune.Result) -> Outcome:
    config, metrics = result.config or {}, result.metrics or {}
    error = str(plain(result.error, "a trial")) if result.error else None
    return Outcome(
        config.get("id", ""), config.get("settings", {}), metrics.get("history", []), error
    )


class _Relay(tune.Callback):
    """Tune pickles its callbacks, so the listener, with its live connections, stays outside."""

    listener: Listener
    finished_before: int

    def on_trial_result(
        self, iteration: int, trials: list[Trial], trial: Trial, result: dict[str, Any], **_: Any
    ) -> None:
        self.listener.on_epoch(trial.config["id"], trial.config["settings"], result["history"])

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
        done = self.finished_before + sum(other is trial or other.is_finished() for other in trials)
        self.listener.on_end(trial.config["id"], trial.config["settings"], history, done)
