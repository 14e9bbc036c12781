"""A paper's table: systems × folds × seeds on Ray, cell by cell."""

import json
from collections.abc import Iterable, Sequence
from functools import partial

import mean_ray
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import in_parallel
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.papers.cost import encoding_seconds, in_words, training_seconds
from mean_ray.papers.page import Result, markdown, plot
from mean_ray.papers.plan import Cell, Line, Plan
from mean_ray.papers.results import Outcome, accuracy, figures
from mean_ray.progress import note, stage
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run, tracked
from mean_ray.workflows.cells import Groundwork, run_cell
from mean_ray.workflows.encode import encode_articles
from mean_ray.workflows.featurize import featurize
from mean_ray.workflows.work import alone_in, work_beside


class Reproduction:
    def __init__(self, name: str, plan: Plan, lines: Sequence[Line], out: Location) -> None:
        self.name, self.table, self.lines, self.out = name, plan.table, lines, out
        self.work = work_beside(out)
        self.cells = {cell.key: cell for line in lines for cell in line.cells}

    def cost(self) -> str:
        missing = self._missing()
        if not missing:
            return f"All {len(self.cells)} trainings are done."
        training = sum(map(training_seconds, missing))
        encoding = encoding_seconds(_articles(missing), (cell.config for cell in missing))
        extra = f", after up to {in_words(encoding)} of encoding" if encoding else ""
        return (
            f"{len(missing)} of {len(self.cells)} trainings to do: "
            f"about {in_words(training)} of one CPU{extra}. All CPUs share the work."
        )

    def run(self) -> str:
        """The table as Markdown. It goes to `out` too, with its plot and its figures as JSON."""
        key = fingerprint(self.name, sorted(self.cells))
        with alone_in(self.out / self.name), tracked(f"reproduce {self.name}", key) as run:
            if missing := self._missing():
                with ray_session():
                    self._read(missing)
                    self._lay_groundwork(missing)
                    self._train(missing, run)
            files = self._files()
            run.log_files(files)
            for name, content in files.items():
                (self.out / name).write_bytes(content)
        return files[f"{self.name}.md"].decode()

    def _file(self, cell: Cell) -> Location:
        return self.work / f"cells-{mean_ray.__version__}" / f"{cell.key}.json"

    def _missing(self) -> list[Cell]:
        """The dearest first, so that the workers end together."""
        missing = (cell for cell in self.cells.values() if not self._file(cell).exists())
        return sorted(missing, key=training_seconds, reverse=True)

    def _read(self, cells: list[Cell]) -> None:
        """What depends on neither labels nor folds is worked out once, on Ray Data."""
        articles = _articles(cells)
        for config in {cell.preset: cell.config for cell in cells}.values():
            if config.system == "features":
                featurize(articles, config, self.work)
            elif config.encoder.name:
                encode_articles(articles, config, self.work)

    def _lay_groundwork(self, cells: list[Cell]) -> None:
        needed = (Groundwork(cell, self.work) for cell in cells if cell.config.system == "networks")
        calls = {f"preparing {one.folder.name}": one.lay for one in needed if not one.is_laid()}
        if calls:
            with stage("Preparing and pretraining each fold") as advance:
                for done, _ in enumerate(in_parallel(calls), start=1):
                    advance(done, len(calls), f"{done} of {len(calls)}")

    def _train(self, cells: list[Cell], run: Run) -> None:
        named = {cell.name: cell for cell in cells}
        calls = {name: partial(run_cell, cell, self.work) for name, cell in named.items()}
        with stage("Training") as advance:
            for done, (name, outcome) in enumerate(in_parallel(calls), start=1):
                _log(run, named[name], outcome)
                self._file(named[name]).write_json(outcome._asdict())
                note(f"{name}: {outcome.seconds:.0f} s")
                advance(done, len(calls), f"{done} of {len(calls)}")

    def _files(self) -> dict[str, bytes]:
        table = self.table
        outcomes = {key: Outcome(**self._file(own).read_json()) for key, own in self.cells.items()}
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


def _articles(cells: Iterable[Cell]) -> list[Article]:
    """Every fold has the same articles."""
    fold = next(iter(cells)).fold
    return [*fold.training, *fold.reported, *fold.test]


def _log(run: Run, cell: Cell, outcome: Outcome) -> None:
    child = run.child(cell.name, cell.key)
    child.log_settings(settings_of(cell.config) | {"fold": cell.fold.number})
    child.curves("train")(outcome.history)
    accuracies = {
        f"{part}/{member}_accuracy": accuracy(articles, votes)
        for part, by_member in outcome.votes.items()
        if (articles := cell.fold.test if part == "test" else cell.fold.reported)
        for member, votes in by_member.items()
    }
    child.log_metrics(accuracies | {"seconds": outcome.seconds})
    child.end("FINISHED")
