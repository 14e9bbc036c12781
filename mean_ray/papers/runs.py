"""One training of a reproduced table, on one worker, by the recipe that `train` uses."""

import time
from collections.abc import Sequence
from functools import partial

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Device
from mean_ray.config.settings import settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import Corpus
from mean_ray.papers.plan import Training
from mean_ray.papers.results import WHOLE, Labels, Outcome, accuracy
from mean_ray.papers.tables import Part
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.systems import System
from mean_ray.training.executor import InProcess
from mean_ray.training.job import Job
from mean_ray.training.loop import Metrics
from mean_ray.training.recipe import Recipe, recipe_for


def precompute(trainings: Sequence[Training], work: Location, device: Device = "auto") -> None:
    for training in trainings:
        _recipe(training).precompute(Job(InProcess(device, keeps_checkpoints=False), work))


def run(training: Training, work: Location, device: Device = "auto") -> Outcome:
    """One training serves both protocols: the fold is scored at every epoch, but steers nothing."""
    started, fold, recipe = time.process_time(), training.fold, _recipe(training)
    histories: dict[str, Sequence[Metrics]] = {}

    def peek(system: System) -> float:
        return accuracy(fold.reported, _labels(system, fold.reported))

    def curves(name: str) -> partial[None]:
        return partial(histories.__setitem__, name)

    fitted = recipe.fit(
        Job(
            InProcess(device, keeps_checkpoints=False),
            work,
            training.key,
            curves,
            peek if fold.reported else None,
        )
    )

    def answers(system: System, articles: list[Article]) -> dict[str, Labels]:
        systems = {WHOLE: system, **recipe.members(system)}
        return {name: _labels(own, articles) for name, own in systems.items()}

    system = fitted.bundle.system
    labels: dict[Part, dict[str, Labels]] = {
        "fold": answers(system, fold.reported),
        "test": answers(system, fold.test),
    }
    peeked = fitted.peeked
    labels["fold_at_its_best"] = answers(peeked, fold.reported) if peeked else labels["fold"]
    return Outcome(labels, [*histories.get("train", ())], time.process_time() - started)


def _recipe(training: Training) -> Recipe:
    """It knows nothing but the fold's training articles."""
    articles = [article for article in training.fold.training if not article.refusal]
    corpus = Corpus(f"fold {training.fold.number}", partial(iter, articles))
    return recipe_for(training.config)(corpus, settings_of(training.config))


def _labels(system: System, articles: list[Article]) -> Labels:
    answers = Predictor(Bundle(system)).predict(articles) if articles else []
    return [None if "error" in answer else answer["label"] for answer in answers]
