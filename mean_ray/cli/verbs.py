"""A function for each verb. Each imports torch, Ray or MLflow only when it needs them."""

import json
import shlex
import signal
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import TYPE_CHECKING, Any

import mean_ray
from mean_ray.config.presets import PRESETS, chosen_settings, read_yaml
from mean_ray.corpus.options import Data
from mean_ray.corpus.readers import Record
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

if TYPE_CHECKING:
    from mean_ray.predictor import Predictor


def fetch(arguments: Namespace) -> None:
    from mean_ray.config.settings import configure
    from mean_ray.resources.locate import NAMES, locate
    from mean_ray.resources.ready import READY_MADE
    from mean_ray.systems import pinned, profile_of

    known = (*READY_MADE, "sample", *NAMES)
    files = [name for name in arguments.names if name.endswith((".yaml", ".yml"))]
    if unknown := [name for name in arguments.names if name not in (*known, *PRESETS, *files)]:
        choices = f"{', '.join(known)}, a preset or a YAML file of settings"
        raise MeanRayError(f"cannot fetch {unknown[0]!r}; choose from {choices}")
    for name in arguments.names:
        if name in (*PRESETS, *files):
            config = pinned(configure(chosen_settings(name, [])))  # Downloads its transformers.
            for resource in {*profile_of(config).resources} & {*NAMES}:
                locate(resource)
        if name in READY_MADE:
            mean_ray.load(name)  # Downloads any encoder, and keeps the tokenizer's rules.
        print(f"{name}: {locate(name) if name in NAMES else 'ready'}")


def prepare(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.workflows.prepare import prepare

    summary = prepare(data, out, settings, arguments.workers).summary
    print(f"Prepared {summary.articles:,} articles in {out}")


def pretrain(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.workflows.train import pretrain

    pretrain(data, out, settings, arguments.workers, arguments.device)
    print(f"Saved the vectors in {out}; give them to train with --pretrained")


def train(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.cli.views import show_training
    from mean_ray.workflows.train import Target, adapt, train

    target = Target(out, arguments.register, arguments.promote)
    workers, device = arguments.workers, arguments.device
    if arguments.base:
        trained = adapt(arguments.base, data, target, settings, workers, device)
    else:
        trained = train(data, target, settings, workers, _pretrained(arguments), device)
    show_training(trained, out)


def distil(arguments: Namespace) -> None:
    data, out, settings = _building(arguments)
    from mean_ray.cli.views import show_training
    from mean_ray.workflows.train import Target, distil

    target = Target(out, arguments.register, arguments.promote)
    rest = (settings, arguments.workers, arguments.device)
    show_training(distil(arguments.model, data, target, *rest), out)


def tune(arguments: Namespace) -> None:
    from mean_ray.config.space import parse_space

    data, out, settings = _building(arguments)
    space = parse_space(read_yaml(arguments.space)) if arguments.space else None
    from mean_ray.cli.views import show_trials
    from mean_ray.workflows.tune import tune

    size = (arguments.trials, arguments.workers or 1)
    show_trials(tune(data, out, settings, space, *size, _pretrained(arguments), arguments.device))
    reuse = ["--pretrained", arguments.pretrained] if arguments.pretrained else []
    print("Train the best with", shlex.join(["--preset", str(out / "best.yaml"), *reuse]))


def evaluate(arguments: Namespace) -> None:
    from mean_ray.cli.evaluation_view import show_evaluation, warn_of_training_articles
    from mean_ray.evaluation.metrics import evaluate
    from mean_ray.workflows.predict import answered

    predictor = _model(arguments)
    records = _some_labelled(open_corpus(arguments.data).records())
    with answered(predictor, records, is_printed=False) as answers:
        pairs = ((record.article, answer) for record, answer in answers)
        figures = evaluate(pairs, predictor.labels, predictor.seen)
    warn_of_training_articles(figures)
    if arguments.json:
        print(json.dumps(figures))
    else:
        show_evaluation(figures)


def predict(arguments: Namespace) -> None:
    from mean_ray.cli.output import require_saveable, write_answers
    from mean_ray.workflows.predict import answered

    predictor = _model(arguments)
    corpora = [open_corpus(data) for data in arguments.inputs]
    if arguments.out:
        require_saveable(Location.of(arguments.out))
    records = chain.from_iterable(corpus.records() for corpus in corpora)
    with answered(predictor, records, not arguments.out) as answers:
        write_answers(answers, arguments.json, arguments.out)


def explain(arguments: Namespace) -> None:
    from mean_ray.cli.about import print_about
    from mean_ray.cli.explaining import print_explanations, save_explanations

    articles = chain.from_iterable([open_corpus(data) for data in arguments.inputs])
    predictor = _model(arguments)
    if arguments.out:
        out, given = Location.of(arguments.out), (arguments.model, arguments.inputs)
        save_explanations(predictor, articles, arguments.json, out, *given)
    elif arguments.about and not arguments.json:
        print_about(predictor, articles, arguments.about)
    else:
        print_explanations(predictor, articles, arguments.json)


def report(arguments: Namespace) -> None:
    from mean_ray.workflows.report import report

    asked = (arguments.about, arguments.story_column, arguments.model)
    for file in report(_model(arguments), arguments.data, Location.of(arguments.out), *asked):
        print(file)


def score(arguments: Namespace) -> None:
    from mean_ray.workflows.score import score

    out = Location.of(arguments.out)
    options = arguments.precision, arguments.knowledge, arguments.device
    statistics = score(arguments.model, arguments.data, out, *options)
    print(f"Scored {statistics.articles:,} articles into {out}; {statistics.refused:,} refused")


def serve(arguments: Namespace) -> None:
    from mean_ray.serving.work import Limits
    from mean_ray.workflows.serve import serving

    names = ("model", "host", "port", "precision", "min_replicas", "max_replicas", "knowledge")
    limits = Limits(arguments.queue_seconds, arguments.timeout_seconds)
    options = {name: getattr(arguments, name) for name in (*names, "device")}
    with serving(limits=limits, **options) as url:
        print(f"Serving at {url} (open it, or {url}/docs). Ctrl-C stops it.", flush=True)
        with suppress(KeyboardInterrupt):
            while True:
                signal.pause()


def reproduce(arguments: Namespace) -> None:
    from mean_ray.papers.tables import rows_of
    from mean_ray.progress import console

    changes = chosen_settings("default", arguments.set)
    rows, out = rows_of(arguments.table, arguments.systems), Location.of(arguments.out)
    if out.exists() and not out.is_dir():
        raise MeanRayError(f"{out} is a file; --out takes a folder")
    from mean_ray.workflows.reproduce import Reproduction, sheets_of

    sheets = sheets_of(rows, arguments.budget, changes, arguments.folds, arguments.seeds, out)
    reproduction = Reproduction(f"{arguments.table}-{arguments.budget}", sheets, out)
    console.print(reproduction.cost())
    if not arguments.dry_run:
        print(reproduction.run(arguments.device))
        for sheet in sheets:
            console.print(f"Saved as {out / sheet.name}.md, .png and .json")


def _some_labelled(records: Iterable[Record]) -> Iterator[Record]:
    """All are read before any is scored, so a file without labels is refused at once."""
    from mean_ray.evaluation.confusion import NO_LABELS

    has_label = False
    for record in records:
        has_label |= bool(record.article.label)
        yield record
    if not has_label:
        raise MeanRayError(NO_LABELS)


def _model(arguments: Namespace) -> "Predictor":
    import mean_ray.cluster  # Garbage is then collected less often, so torch loads sooner.

    about = getattr(arguments, "about", ())
    return mean_ray.load(
        arguments.model, arguments.precision, arguments.knowledge, about, arguments.device
    )


def _building(arguments: Namespace) -> tuple[Data, Location, dict[str, Any]]:
    """Catches the commonest slips before the seconds that importing Ray and torch takes."""

    settings = chosen_settings(arguments.preset, arguments.set)
    next(iter(open_corpus(arguments.data)))
    return arguments.data, Location.of(arguments.out), settings


def _pretrained(arguments: Namespace) -> Location | None:

    return Location.of(arguments.pretrained) if arguments.pretrained else None
