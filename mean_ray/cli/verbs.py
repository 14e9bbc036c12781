"""A function for each verb. Each imports what it needs, so that `--help` is instant."""

import json
import shlex
import signal
from argparse import Namespace
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import mean_ray
from mean_ray.corpus.options import Data
from mean_ray.errors import MeanRayError

if TYPE_CHECKING:
    from mean_ray.storage import Location


def fetch(arguments: Namespace) -> None:
    from mean_ray.config.presets import PRESETS, chosen_settings
    from mean_ray.config.settings import configure
    from mean_ray.resources.locate import NAMES, locate
    from mean_ray.resources.needs import fetch_needs
    from mean_ray.resources.ready import READY_MADE

    known = (*READY_MADE, "sample", *NAMES)
    files = [name for name in arguments.names if name.endswith((".yaml", ".yml"))]
    if unknown := [name for name in arguments.names if name not in (*known, *PRESETS, *files)]:
        choices = f"{', '.join(known)}, a preset or a YAML file of settings"
        raise MeanRayError(f"cannot fetch {unknown[0]!r}; choose from {choices}")
    for name in arguments.names:
        if name in (*PRESETS, *files):
            fetch_needs(configure(chosen_settings(name, [])))
        if name in READY_MADE:
            mean_ray.load(name)  # Downloads its encoder and word vectors.
        print(f"{name}: {locate(name) if name in NAMES else 'ready'}")


def prepare(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.workflows.prepare import prepare

    summary = prepare(data, out, settings, arguments.workers).summary
    print(f"Prepared {summary.articles:,} articles in {out}")


def pretrain(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.workflows.train import pretrain

    pretrain(data, out, settings, arguments.workers)
    print(f"Saved the vectors in {out}; give them to train with --pretrained")


def train(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.cli.views import show_training
    from mean_ray.workflows.train import Target, train

    target = Target(out, arguments.register, arguments.promote)
    show_training(train(data, target, settings, arguments.workers, _pretrained(arguments)), out)


def distil(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.cli.views import show_training
    from mean_ray.workflows.train import Target, distil

    target = Target(out, arguments.register, arguments.promote)
    show_training(distil(arguments.model, data, target, settings, arguments.workers), out)


def tune(arguments: Namespace) -> None:
    from mean_ray.config.presets import read_yaml
    from mean_ray.config.space import parse_space

    data, out, settings = _building(arguments)
    space = parse_space(read_yaml(arguments.space)) if arguments.space else None
    from mean_ray.cli.views import show_trials
    from mean_ray.workflows.tune import tune

    size = (arguments.trials, arguments.workers or 1)
    show_trials(tune(data, out, settings, space, *size, _pretrained(arguments)))
    reuse = ["--pretrained", arguments.pretrained] if arguments.pretrained else []
    print("Train the best with", shlex.join(["--preset", str(out / "best.yaml"), *reuse]))


def evaluate(arguments: Namespace) -> None:
    from mean_ray.cli.evaluation_view import show_evaluation, warn_of_training_articles
    from mean_ray.cli.views import counted
    from mean_ray.corpus.sources import open_corpus
    from mean_ray.evaluation.metrics import evaluate

    predictor = mean_ray.load(arguments.model, arguments.precision, arguments.knowledge)
    corpus = open_corpus(arguments.data)
    answered = counted("Evaluating", predictor.stream(corpus))
    figures = evaluate(answered, predictor.labels, predictor.seen)
    warn_of_training_articles(figures)
    if arguments.json:
        print(json.dumps(figures))
    else:
        show_evaluation(figures)


def predict(arguments: Namespace) -> None:
    from mean_ray.cli import predicting

    predicting.predict(arguments)


def explain(arguments: Namespace) -> None:
    from mean_ray.cli.explaining import print_explanations, save_explanations
    from mean_ray.corpus.sources import open_corpus
    from mean_ray.storage import Location

    articles = chain.from_iterable([open_corpus(data) for data in arguments.inputs])
    predictor = mean_ray.load(arguments.model, arguments.precision, arguments.knowledge)
    if arguments.out:
        save_explanations(predictor, articles, arguments.json, Location.of(arguments.out))
    else:
        print_explanations(predictor, articles, arguments.json)


def report(arguments: Namespace) -> None:
    from mean_ray.storage import Location
    from mean_ray.workflows.report import report

    predictor = mean_ray.load(arguments.model, arguments.precision, arguments.knowledge)
    for file in report(predictor, arguments.data, Location.of(arguments.out)):
        print(file)


def score(arguments: Namespace) -> None:
    from mean_ray.cli import predicting

    predicting.score(arguments)


def serve(arguments: Namespace) -> None:
    from mean_ray.serving.work import Limits
    from mean_ray.workflows.serve import serving

    place, size = (arguments.host, arguments.port), (arguments.min_replicas, arguments.max_replicas)
    limits = Limits(arguments.queue_seconds, arguments.timeout_seconds)
    with serving(arguments.model, *place, arguments.precision, *size, limits) as url:
        print(f"Serving at {url} (open it, or {url}/docs). Ctrl-C stops it.", flush=True)
        with suppress(KeyboardInterrupt):
            while True:
                signal.pause()


def reproduce(arguments: Namespace) -> None:
    from mean_ray.cli import reproducing

    reproducing.reproduce(arguments)


def _building(arguments: Namespace) -> tuple[Data, "Location", dict[str, Any]]:
    """Catches the commonest slips before the seconds that importing Ray and torch takes."""
    from mean_ray.config.presets import chosen_settings
    from mean_ray.corpus.sources import open_corpus
    from mean_ray.storage import Location

    settings = chosen_settings(arguments.preset, arguments.set)
    next(iter(open_corpus(arguments.data)))
    return arguments.data, Location.of(arguments.out), settings


def _pretrained(arguments: Namespace) -> "Location | None":
    from mean_ray.storage import Location

    return Location.of(arguments.pretrained) if arguments.pretrained else None
