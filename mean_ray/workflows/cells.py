"""One training of a reproduced table, on one worker, through the code that `train` uses."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import torch

import mean_ray
from mean_ray.answers import Answer
from mean_ray.bundle import PRETRAINED, Bundle, Pretrained
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.shards import table_of
from mean_ray.features.cache import FeatureCache
from mean_ray.papers.plan import Cell
from mean_ray.papers.results import Outcome, Votes, accuracy
from mean_ray.papers.tables import Part
from mean_ray.predictor import Predictor
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location
from mean_ray.text.encoded import Encoded
from mean_ray.training.checkpoint import Checkpoint, Weights
from mean_ray.training.classifying import Classifying
from mean_ray.training.loop import Loop, Task
from mean_ray.training.team import Team
from mean_ray.workflows.encode import projected
from mean_ray.workflows.inputs import gather
from mean_ray.workflows.prepare import Preparation, aliases_of
from mean_ray.workflows.pretrain import pretraining_task
from mean_ray.workflows.train import classifying_task
from mean_ray.workflows.work import alone_in


@dataclass(frozen=True)
class Groundwork:
    """A fold's names and pretrained vectors, from its training articles alone. Cells share it."""

    cell: Cell
    work: Location

    @property
    def _settings(self) -> Settings:
        return settings_of(self.cell.config, "seed", "vectors", "corpus", "linking", "pretrain")

    @property
    def folder(self) -> Location:
        key = fingerprint(self.cell.fold.key, self._settings, self.cell.files)
        return self.work / f"folds-{mean_ray.__version__}" / key

    def is_laid(self) -> bool:
        return PRETRAINED.holds(self.folder / "pretrained")

    def lay(self) -> None:
        with alone_in(self.folder):
            if not self.is_laid():
                self._lay()

    def _lay(self) -> None:
        articles = self.folder / "articles.parquet"
        articles.write_table(table_of([one for one in self.cell.fold.training if not one.refusal]))
        inputs = gather(str(articles), self._settings)
        assert isinstance(inputs.source, Preparation)
        corpus = inputs.source.run_here(self.folder / "corpus", self.work)
        task = pretraining_task(inputs, corpus)
        aspects = task.result(list(_epochs(task))[-1]) if task.corpus_entities else task.start
        parts = Pretrained(inputs.config, aliases_of(corpus), task.words, aspects)
        parts.save(self.folder / "pretrained", {})


def run_cell(cell: Cell, work: Location) -> Outcome:
    started = time.process_time()
    outcome = (_features if cell.config.system == "features" else _networks)(cell, work)
    return outcome._replace(seconds=time.process_time() - started)


def _features(cell: Cell, work: Location) -> Outcome:
    cache = FeatureCache(work, cell.config)
    predictor = Predictor(Bundle.of_features(cell.fold.training, cache), features=cache)
    fold, test = (
        {"regression": _votes(predictor.predict(articles))}
        for articles in (cell.fold.reported, cell.fold.test)
    )
    return Outcome({"fold_at_its_best": fold, "fold": fold, "test": test}, [], 0)


def _networks(cell: Cell, work: Location) -> Outcome:
    """One training serves both protocols: the fold is scored at every epoch, but steers nothing."""
    config, fold, folder = cell.config, cell.fold, Groundwork(cell, work).folder
    corpus = PreparedCorpus.open(folder / "corpus")
    parts = replace(Pretrained.load(folder / "pretrained"), config=config)
    contextual = None
    if config.encoder.name:
        contextual = projected(corpus, config, Encoded.within(work, config.encoder))
    task, members = classifying_task(corpus, parts, contextual), config.model.members

    by_epoch: dict[str, list[Votes]] = {member: [] for member in members}
    for checkpoint in _epochs(task):
        for member in members:
            by_epoch[member].append(_ask(task, parts, checkpoint.weights, member, fold.reported))
    chosen = task.result(checkpoint)
    votes: dict[Part, dict[str, Votes]] = {
        "fold_at_its_best": {
            member: max(own, key=lambda epoch: accuracy(fold.reported, epoch))
            for member, own in by_epoch.items()
        },
        "fold": {member: _ask(task, parts, chosen, member, fold.reported) for member in members},
        "test": {member: _ask(task, parts, chosen, member, fold.test) for member in members},
    }
    return Outcome(votes, checkpoint.history, 0)


def _ask(
    task: Classifying, parts: Pretrained, weights: Weights, member: str, articles: list[Article]
) -> Votes:
    """One member's answers, as a model of its own."""
    config = configure(settings_of(parts.config), {"model.members": member})
    own = {name: tensor for name, tensor in weights.items() if name.startswith(f"{member}.")}
    encode, projection = task.batcher.contextual or (None, None)
    labels = list(task.label_counts)
    bundle = Bundle(replace(parts, config=config), labels, own, {}, projection=projection)
    return _votes(Predictor(bundle, encode=encode).predict(articles))


def _votes(answers: Iterable[Answer]) -> Votes:
    return [None if "error" in answer else answer["probabilities"] for answer in answers]


def _epochs(task: Task) -> Iterator[Checkpoint]:
    # Ray shows a worker only the GPU that it was given.
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    return Loop(task, Team(device=device)).epochs()
