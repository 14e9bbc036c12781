"""A paper's table: systems × folds × seeds, training by training."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial

import mean_ray
from mean_ray.config.schema import Device
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.manifest import fingerprint
from mean_ray.papers import runs
from mean_ray.papers.plan import Line, Plan, Training, characters
from mean_ray.papers.results import Outcome, Result, accuracy, figures, markdown, plot
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.systems import CHARACTERS_A_TOKEN, profile_of
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.executor import Executor
from mean_ray.training.job import Job
from mean_ray.training.recipe import recipe_for
from mean_ray.work_folder import alone_in, work_beside
from mean_ray.workflows.executors import executor_for


class Reproduction:
    def __init__(self, name: str, plan: Plan, lines: Sequence[Line], out: Location) -> None:
        self.name, self.table, self.lines, self.out = name, plan.table, lines, out
        self.work = work_beside(out)
        self.trainings = {training.key: training for line in lines for training in line.trainings}

    def cost(self) -> str:
        missing = self._missing()
        if not missing:
            return f"All {len(self.trainings)} trainings are done."
        fitting, encoding = _seconds(missing)
        extra = f", after up to {_in_words(encoding)} of encoding" if encoding else ""
        return (
            f"{len(missing)} of {len(self.trainings)} trainings to do: "
            f"about {_in_words(fitting)} of one CPU{extra}. All CPUs share the work."
        )

    def run(self, device: Device = "auto") -> str:
        """The table as Markdown. It goes to `out` too, with its plot and its figures as JSON."""
        key = fingerprint(self.name, sorted(self.trainings))
        with alone_in(self.out / self.name), tracked(f"reproduce {self.name}", key) as run:
            if missing := self._missing():
                with executor_for(sum(_seconds(missing)), None, device) as executor:
                    self._precompute(missing, executor)
                    self._train(missing, executor, run)
            files = self._files()
            run.log_files(files)
            for name, content in files.items():
                (self.out / name).write_bytes(content)
        return files[f"{self.name}.md"].decode()

    def _file(self, training: Training) -> Location:
        return self.work / f"trainings-{mean_ray.__version__}" / f"{training.key}.json"

    def _missing(self) -> list[Training]:
        """The dearest first, so that the workers end together."""
        missing = (
            training for training in self.trainings.values() if not self._file(training).exists()
        )
        return sorted(missing, key=lambda training: training.seconds, reverse=True)

    def _precompute(self, trainings: list[Training], executor: Executor) -> None:
        """What several trainings share is worked out first, so that none waits for another."""
        for config in {training.preset: training.config for training in trainings}.values():
            recipe_for(config).read_ahead(_articles(trainings), config, Job(executor, self.work))
        alike = defaultdict(list)
        for training in trainings:
            alike[f"preparing fold {training.fold.number}, seed {training.config.seed}"].append(
                training
            )
        calls = {
            name: partial(runs.precompute, own, self.work, executor.device)
            for name, own in alike.items()
        }
        with stage("Preparing and pretraining each fold") as advance:
            for done, _ in enumerate(executor.map(calls), start=1):
                advance(done, len(calls), f"{done} of {len(calls)}")

    def _train(self, trainings: list[Training], executor: Executor, run: Run) -> None:
        named = {training.name: training for training in trainings}
        calls = {
            name: partial(runs.run, training, self.work, executor.device)
            for name, training in named.items()
        }
        with stage("Training") as advance:
            for done, (name, outcome) in enumerate(executor.map(calls), start=1):
                _log(run, named[name], outcome)
                self._file(named[name]).write_json(outcome._asdict())
                note(f"{name}: {outcome.seconds:.0f} s")
                advance(done, len(calls), f"{done} of {len(calls)}")

    def _files(self) -> dict[str, bytes]:
        table = self.table
        outcomes = {
            key: Outcome(**self._file(own).read_json()) for key, own in self.trainings.items()
        }
        results = [Result(line, figures(line, table.columns, outcomes)) for line in self.lines]
        rows = [
            {
                "system": line.row.title,
                "preset": line.row.preset,
                "paper": line.row.paper,
                "ours": [
                    {"articles": column.part, "measure": column.measure, **figure._asdict()}
                    for column, figure in zip(table.columns, own, strict=True)
                ],
                "setting": line.notes,
            }
            for line, own in results
        ]
        return {
            f"{self.name}.md": markdown(table, results).encode(),
            f"{self.name}.png": plot(table, results),
            f"{self.name}.json": json.dumps(rows, indent=2).encode(),
        }


def _seconds(trainings: Sequence[Training]) -> tuple[float, float]:
    """Of training, and of encoding. Each encoder reads each article once, for all trainings."""
    rates = {}
    for training in trainings:
        profile, settings = profile_of(training.config), settings_of(training.config)
        rates[*(settings[name] for name in profile.transformers),] = profile.encoding_seconds
    tokens = characters(_articles(trainings)) / CHARACTERS_A_TOKEN
    return sum(training.seconds for training in trainings), tokens * sum(rates.values())


def _in_words(seconds: float) -> str:
    return (
        f"{seconds / 3600:.0f} hours" if seconds > 7200 else f"{max(seconds / 60, 2):.0f} minutes"
    )


def _articles(trainings: Iterable[Training]) -> list[Article]:
    """Every fold has the same articles."""
    fold = next(iter(trainings)).fold
    return [*fold.training, *fold.reported, *fold.test]


def _log(run: Run, training: Training, outcome: Outcome) -> None:
    child = run.child(training.name, training.key)
    child.log_settings(settings_of(training.config) | {"fold": training.fold.number})
    child.curves("train")(outcome.history)
    accuracies = {
        f"{part}/{member}_accuracy": accuracy(articles, labels)
        for part, by_member in outcome.labels.items()
        if (articles := training.fold.test if part == "test" else training.fold.reported)
        for member, labels in by_member.items()
    }
    child.log_metrics(accuracies | {"seconds": outcome.seconds})
    child.end("FINISHED")
