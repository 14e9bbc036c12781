"""The papers' tables: systems × folds × seeds, training by training."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import groupby, takewhile
from typing import NamedTuple

from mean_ray.config.schema import Device
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.manifest import fingerprint
from mean_ray.papers import runs
from mean_ray.papers.budgets import BUDGETS, ORDER
from mean_ray.papers.cost import seconds_of_each
from mean_ray.papers.outcomes import Outcome
from mean_ray.papers.plan import Line, Plan, Training
from mean_ray.papers.results import accuracy, differences, result
from mean_ray.papers.tables import TABLES, Row, Table
from mean_ray.papers.views import as_json, markdown, plot
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.systems import profile_of
from mean_ray.tracking.runs import Run, tracked
from mean_ray.training.executor import Executor, Result
from mean_ray.training.job import Job
from mean_ray.training.recipe import recipe_for
from mean_ray.work_folder import alone_in, work_beside
from mean_ray.workflows.executors import executor_for

_ENDINGS = ("md", "png", "json")
_TRAININGS = "trainings"


class Sheet(NamedTuple):
    """A table under a budget, with the rows that were asked for."""

    name: str
    table: Table
    lines: list[Line]
    # Not to be trained, but shown if an earlier run has trained them.
    others: Sequence[Line] = ()


def sheets_of(
    rows: Mapping[str, list[Row]],
    budget: str,
    changes: Settings,
    folds: int,
    seeds: int,
    out: Location,
) -> list[Sheet]:
    """`rows` are by the table's name."""
    read, sheets = cache(lambda name: list(open_corpus(name))), []
    for name, own in rows.items():
        table = TABLES[name]
        corpus, test = read(table.corpus), read(f"{table.corpus}:test")
        plan = Plan(table, BUDGETS[budget][table.corpus], corpus, test, changes, folds, seeds)
        others = _earlier_lines(plan, [row for row in table.rows if row not in own], out)
        sheets.append(Sheet(f"{name}-{budget}", table, [*map(plan.line, own)], [*others]))
    return sheets


def _earlier_lines(plan: Plan, rows: Iterable[Row], out: Location) -> Iterator[Line]:
    """Planning a row fetches its encoder, so only those with some training in `out` are planned."""
    # A name ends in the fold, the seed and the key.
    trained = {file.name.rsplit("-", 3)[0] for file in (out / _TRAININGS).files()}
    for row in rows:
        if f"{plan.table.corpus}-{row.preset}" in trained:
            with suppress(MeanRayError):  # An encoder that is out of reach must stop no other row.
                yield plan.line(row)


class Reproduction:
    """All that a later run needs of a finished training is in `out`, and not in the work folder."""

    def __init__(self, name: str, sheets: Sequence[Sheet], out: Location) -> None:
        self.name, self.sheets, self.out, self.work = name, sheets, out, work_beside(out)
        lines = (line for sheet in sheets for line in sheet.lines)
        self.trainings = {training.key: training for line in lines for training in line.trainings}
        self._linked: dict[str | None, runs.Linked] = {}
        self._outcomes = self._stored()

    def cost(self) -> str:
        missing = self._missing()
        if not missing:
            return "Every training is done."
        by_preset: dict[str, float] = defaultdict(float)
        for training, seconds in zip(missing, seconds_of_each(missing), strict=True):
            by_preset[f"{training.preset} on {training.corpus}"] += seconds
        total = _in_words(sum(by_preset.values()))
        return (
            f"{len(missing)} of {len(self.trainings)} trainings to do: about {total} of one CPU. "
            "All CPUs share the work, in this order:"
        ) + "".join(f"\n  {name}: {_in_words(seconds)}" for name, seconds in by_preset.items())

    def run(self, device: Device = "auto") -> str:
        """The tables as Markdown. They go to `out` too, anew whenever a row is finished."""
        key = fingerprint(self.name, sorted(self.trainings))
        with alone_in(self.out / self.name), tracked(f"reproduce {self.name}", key) as run:
            self._outcomes = self._stored()  # Another run may have ended since.
            for sheet in self.sheets:
                self._write(sheet)
            if missing := self._missing():
                with executor_for(sum(seconds_of_each(missing)), None, device) as executor:
                    # No row waits for an encoder that only later rows need.
                    for _, alike in groupby(missing, lambda t: profile_of(t.config).transformers):
                        self._finish([*alike], executor, run)
            files = [self.out / f"{s.name}.{end}" for s in self.sheets for end in _ENDINGS]
            run.log_files({file.name: file.read_bytes() for file in files})
        return "\n".join(file.read_bytes().decode() for file in files if file.name.endswith(".md"))

    def _file(self, training: Training) -> Location:
        return self.out / _TRAININGS / f"{training.file_name}.json"

    def _stored(self) -> dict[str, Outcome]:
        return {
            training.key: Outcome.load(file, training)
            for sheet in self.sheets
            for line in (*sheet.lines, *sheet.others)
            for training in line.trainings
            if (file := self._file(training)).exists()
        }

    def _missing(self) -> list[Training]:
        """Within a preset the larger corpus goes first, so that the workers end together."""

        def turn(training: Training) -> tuple[int, int]:
            place = ORDER.index(training.preset) if training.preset in ORDER else len(ORDER)
            return place, -len(training.fold.training)

        return sorted((t for t in self.trainings.values() if t.key not in self._outcomes), key=turn)

    def _finish(self, trainings: list[Training], executor: Executor, run: Run) -> None:
        """What several trainings share is worked out before them, and once."""
        for one in _first_of_each(trainings, lambda t: f"{t.corpus} {t.preset}"):
            articles = [*one.fold.training, *one.fold.scored]  # The same in every fold.
            recipe_for(one.config).read_ahead(articles, one.config, Job(executor, self.work))
        self._link(trainings, executor)
        pretrainings = {
            f"pretraining for {_title(one)}": partial(
                runs.pretrain, one, self._linked[one.linking_key], self.work, executor.device
            )
            for one in _first_of_each(trainings, lambda t: t.pretraining_key)
        }
        # The first rows need no pretrained vectors, so they keep the other workers busy meanwhile.
        early = [*takewhile(lambda t: not t.pretraining_key, trainings)]
        self._train(early, executor, run, pretrainings)
        self._train(trainings[len(early) :], executor, run, {})

    def _link(self, trainings: list[Training], executor: Executor) -> None:
        unlinked = (one for one in trainings if one.linking_key not in self._linked)
        named = {
            f"linking for {_title(t)}": t for t in _first_of_each(unlinked, lambda t: t.linking_key)
        }
        calls = {name: partial(runs.link, one, self.work) for name, one in named.items()}
        for name, linked in _mapped("Linking each fold", calls, executor):
            self._linked[named[name].linking_key] = linked

    def _train(
        self,
        trainings: list[Training],
        executor: Executor,
        run: Run,
        pretrainings: Mapping[str, Callable[[], None]],
    ) -> None:
        named = {_title(training): training for training in trainings}
        calls: dict[str, Callable[[], Outcome | None]] = {**pretrainings}
        for name, one in named.items():
            linked = self._linked.get(one.linking_key)
            calls[name] = partial(runs.run, one, linked, self.work, executor.device)
        titles = {"Pretraining": pretrainings, "training": trainings}
        title = " and ".join(filter(titles.get, titles)).capitalize()
        for name, outcome in _mapped(title, calls, executor):
            if outcome:
                self._keep(named[name], outcome)
                _log(run, named[name], outcome)

    def _keep(self, training: Training, outcome: Outcome) -> None:
        outcome.save(self._file(training), training)
        self._outcomes[training.key] = outcome
        note(f"{_title(training)}: {outcome.seconds:.0f} s")
        for sheet in self.sheets:
            rows = ({one.key for one in line.trainings} for line in sheet.lines)
            if any(training.key in keys and keys <= self._outcomes.keys() for keys in rows):
                self._write(sheet)

    def _write(self, sheet: Sheet) -> None:
        name, table, asked, others = sheet
        trained = (one for one in others if any(t.key in self._outcomes for t in one.trainings))
        lines = sorted([*asked, *trained], key=lambda line: table.rows.index(line.row))
        results = [result(line, table.columns, self._outcomes) for line in lines]
        if not any(own.figures for own in results):
            return
        paired = differences(table, lines, self._outcomes)
        (self.out / f"{name}.md").write_bytes(markdown(table, results, paired).encode())
        (self.out / f"{name}.json").write_bytes(as_json(table, results, paired).encode())
        (self.out / f"{name}.png").write_bytes(plot(table, results))


def _first_of_each(
    trainings: Iterable[Training], kind: Callable[[Training], str | None]
) -> list[Training]:
    firsts: dict[str, Training] = {}
    for training in trainings:
        if own := kind(training):
            firsts.setdefault(own, training)
    return [*firsts.values()]


def _mapped(
    title: str, calls: Mapping[str, Callable[[], Result]], executor: Executor
) -> Iterator[tuple[str, Result]]:
    if not calls:
        return
    with stage(title) as advance:
        for done, ended in enumerate(executor.map(calls), start=1):
            yield ended
            advance(done, len(calls), f"{done} of {len(calls)}")


def _title(training: Training) -> str:
    return f"{training.corpus}, {training.name}"


def _in_words(seconds: float) -> str:
    if seconds > 7200:
        return f"{seconds / 3600:.1f} hours"
    return f"{seconds / 60:.0f} minutes" if seconds > 120 else f"{seconds:.0f} s"


def _log(run: Run, training: Training, outcome: Outcome) -> None:
    child = run.child(training.name, training.key)
    place = {"articles": training.corpus, "fold": training.fold.number}
    child.log_settings(settings_of(training.config) | place)
    child.curves("train")(outcome.history)
    accuracies = {
        f"{part}/{member}_accuracy": accuracy(articles, labels)
        for part, by_member in outcome.labels.items()
        if (articles := training.fold.of(part))
        for member, labels in by_member.items()
    }
    child.log_metrics(accuracies | {"seconds": outcome.seconds})
    child.end("FINISHED")
