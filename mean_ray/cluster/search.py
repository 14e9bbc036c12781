"""Optuna's proposals for Ray Tune, and the record from which a sweep goes on.

Tune's own saved state is several files that are copied one by one, so a kill can leave them at
odds. Here each trial has one file, which is written whole as it starts and as it ends.
"""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import optuna
from optuna import distributions
from ray.tune.search import Searcher

from mean_ray.config.settings import Settings
from mean_ray.config.space import Range, Space
from mean_ray.storage import Location
from mean_ray.training.loop import Metrics

# Optuna's own default, ten, would leave a small sweep nearly all random.
RANDOM_TRIALS = 5


@dataclass(frozen=True)
class Outcome:
    id: str
    settings: Settings
    # Empty until it has ended well.
    history: list[Metrics] = field(default_factory=list)
    error: str | None = None


class Search(Searcher):
    """Trials that an earlier run began and did not finish come first, under their own ids."""

    def __init__(self, space: Space, seed: int, folder: Location) -> None:
        super().__init__("best_loss", "min")
        earlier = [Outcome(**file.read_json()) for file in folder.files()]
        self.finished = [outcome for outcome in earlier if outcome.history]
        self._unfinished = [outcome for outcome in earlier if not outcome.history]
        self._folder, self._space = folder, {name: _distribution(v) for name, v in space.items()}
        self._running: dict[str, tuple[optuna.Trial, Outcome]] = {}
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        # The same seed would draw the earlier trials again.
        sampler = optuna.samplers.TPESampler(
            seed=(seed + len(earlier)) % 2**32, n_startup_trials=RANDOM_TRIALS
        )
        self._study = optuna.create_study(sampler=sampler)
        for outcome in self.finished:
            self._study.tell(self._ask(outcome.settings), outcome.history[-1]["best_loss"])

    def suggest(self, trial_id: str) -> dict[str, Any]:
        begun = self._unfinished.pop() if self._unfinished else Outcome(trial_id, {})
        asked = self._ask(begun.settings)
        outcome = replace(begun, settings=asked.params)
        self._running[trial_id] = asked, outcome
        self._keep(outcome)
        return {"id": outcome.id, "settings": outcome.settings}

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        asked, outcome = self._running[trial_id]
        if result and not error:
            self._keep(replace(outcome, history=result["history"]))
            self._study.tell(asked, result["best_loss"], skip_if_finished=True)
        else:
            self._study.tell(asked, state=optuna.trial.TrialState.FAIL, skip_if_finished=True)

    def _ask(self, fixed: Settings) -> optuna.Trial:
        self._study.enqueue_trial(dict(fixed))
        return self._study.ask(self._space)

    def _keep(self, outcome: Outcome) -> None:
        (self._folder / f"{outcome.id}.json").write_json(asdict(outcome))


def _distribution(values: list[Any] | Range) -> distributions.BaseDistribution:
    if isinstance(values, list):
        return distributions.CategoricalDistribution(values)
    if isinstance(values.low, int):
        return distributions.IntDistribution(values.low, int(values.high), values.log)
    return distributions.FloatDistribution(values.low, values.high, values.log)
