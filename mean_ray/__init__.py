"""Tells whether a news article is hyperpartisan, reading it through its main entities."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError

# Each function imports what it needs, so that importing the package is instant.
if TYPE_CHECKING:
    from mean_ray.config.schema import Device, Precision
    from mean_ray.corpus.options import Data
    from mean_ray.corpus.sources import Corpus
    from mean_ray.predictor import Predictor

__version__ = "0.1.0"
__all__ = ["Article", "MeanRayError", "evaluate", "load", "report", "train"]

Place: TypeAlias = str | os.PathLike[str]
# DATA as the command line takes it; or a data frame, or a list of dicts, texts or Articles.
Articles: TypeAlias = Place | Iterable[Any]


def load(
    model: Place,
    precision: "Precision" = "fp32",
    knowledge: Place | Iterable[Place] = (),
    about: str | Iterable[str] = (),
    device: "Device" = "auto",
) -> "Predictor":
    """Load a ready-made model, or one from a folder, a storage URI or `models:/NAME@ALIAS`.

    In fp32 an answer doesn't depend on its batch. "auto" is faster where the processor has bf16.
    `knowledge` is a CSV file of your own names and their sides, or several. `about` is a name to
    look for, or several, whether or not any table has it. A model with a transformer runs on a
    GPU, in half precision, if there is one and `device` is not "cpu".
    """
    from mean_ray.address import open_model
    from mean_ray.entities.knowledge import ABOUT
    from mean_ray.predictor import Predictor
    from mean_ray.resources.locate import cache_folder
    from mean_ray.storage import Location
    from mean_ray.systems import require_device

    require_device(device)
    files = [knowledge] if isinstance(knowledge, str | os.PathLike) else knowledge
    bundle, cache = open_model(os.fspath(model)), Location.of(cache_folder())
    names = [ABOUT + name for name in ([about] if isinstance(about, str) else about)]
    return Predictor(bundle, precision, cache, [os.fspath(file) for file in files] + names, device)


def train(
    data: Articles,
    out: Place,
    preset: Place = "default",
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    device: "Device" = "auto",
    base: Place | None = None,
) -> "Predictor":
    """Train a model on labelled articles, save it in the new folder `out`, and load it.

    A small job runs in this process. A large one, or one with `workers`, runs on Ray.
    With a `base`, such as "leaning", that model is adapted to the labels.
    """
    import torch

    from mean_ray.config.presets import chosen_settings
    from mean_ray.config.settings import flatten
    from mean_ray.storage import Location
    from mean_ray.workflows import train as workflow

    chosen = chosen_settings(os.fspath(preset), []) | flatten(settings or {})
    run = partial(workflow.adapt, os.fspath(base)) if base else workflow.train
    with torch.random.fork_rng(devices=[]):
        run(_input(data), workflow.Target(Location.of(out)), chosen, workers, device=device)
    folder = os.fspath(out) if "/" in os.fspath(out) else f"./{out}"
    # The GPUs that trained it may be a cluster's.
    return load(folder, device="cpu" if device == "cpu" else "auto")


def evaluate(model: "Predictor | Place", data: Articles) -> dict[str, Any]:
    """The figures of `mean-ray evaluate --json`, for labelled articles."""
    from mean_ray.corpus.sources import open_corpus
    from mean_ray.evaluation import metrics

    predictor, articles = _predictor(model), open_corpus(_input(data))
    return metrics.evaluate(predictor.stream(articles), predictor.labels, predictor.seen)


def report(
    model: "Predictor | Place",
    data: Articles,
    out: Place,
    about: str | Iterable[str] = (),
    story_column: str | None = None,
) -> list[str]:
    """Sum up the articles in the new page `out`. Gives its path, then those of its tables.

    `about` are names to lead with. A model that is already loaded finds an unknown one surely only
    if `load` was given it too.
    """
    from mean_ray.storage import Location
    from mean_ray.workflows import report as workflow

    names, title = [about] if isinstance(about, str) else list(about), ""
    if isinstance(model, str | os.PathLike):
        title, model = os.fspath(model), load(model, about=names)
    corpus = _input(data, with_cells=bool(story_column))
    rest = Location.of(out), names, story_column, title
    return [*map(str, workflow.report(model, corpus, *rest, may_start_ray=False))]


def _predictor(model: "Predictor | Place") -> "Predictor":
    return load(model) if isinstance(model, str | os.PathLike) else model


def _input(data: Articles, with_cells: bool = False) -> "Data | Corpus":
    from mean_ray.corpus.options import Source
    from mean_ray.corpus.readers import Record
    from mean_ray.corpus.sources import Corpus
    from mean_ray.predictor import as_articles

    if isinstance(data, Source | Corpus):
        return data
    if isinstance(data, str | os.PathLike):
        return os.fspath(data)
    if not with_cells:
        return Corpus("the given data", partial(iter, list(as_articles(data))))
    rows = data.to_dict("records") if hasattr(data, "to_dict") else list(data)
    cells = (dict(row) if isinstance(row, Mapping) else None for row in rows)
    return Corpus("the given data", partial(iter, [*map(Record, as_articles(rows), cells)]))
