"""A recipe fits one kind of system. `train`, `distil`, `tune` and `reproduce` all run one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version
from pkgutil import resolve_name
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config, LinkingConfig
from mean_ray.config.settings import Settings, configure
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus, Summary
from mean_ray.corpus.shards import articles_of
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.predictor import Predictor
from mean_ray.progress import note
from mean_ray.storage import Location
from mean_ray.systems import System, entry_for, pinned, profile_of
from mean_ray.training.data_loader import Sample
from mean_ray.training.job import Job
from mean_ray.training.loop import Task
from mean_ray.training.preparation import Input, characters_in, open_input, source_for

# `sides` holds them in memory. The commonest labels are thinned alike, and a rare one not at all.
MOST_ARTICLES = 50_000
NEVER_THINNED = 1000

Figures = dict[str, Any]


class Fitted(NamedTuple):
    bundle: Bundle
    # Only a model that is kept needs its validation figures.
    validate: Callable[[], Figures]
    # The system as it would be if `Job.peek` had chosen its epoch.
    peeked: System | None = None


class Recipe(ABC):
    """Making one reads and checks all input, so that bad input fails before any work starts."""

    def __init__(self, data: Input, settings: Settings, pretrained: Location | None = None) -> None:
        """A prepared corpus brings its own settings, and so its split."""
        if pretrained:
            raise MeanRayError("this system reuses no vectors; run train without --pretrained")
        corpus = open_input(data)
        brought = corpus.summary.settings if isinstance(corpus, PreparedCorpus) else {}
        self.config = pinned(configure(brought, settings))
        unlinked = replace(self.config, linking=LinkingConfig(ner_words=0))
        self.source = source_for(corpus, unlinked)

    @abstractmethod
    def fit(self, job: Job) -> Fitted: ...

    @property
    def summary(self) -> Summary:
        return self.source.summary

    @property
    def inputs(self) -> Settings:
        """With the settings, all that the result depends on."""
        return {"data": self.summary.digest, "corpus": self.summary.key}

    @property
    def seconds(self) -> float:
        """About how long one core would take."""
        profile, characters = profile_of(self.config), characters_in(self.source)
        return profile.fitting_seconds(characters) + profile.predicting_seconds(characters)

    def check(self) -> None:
        """Refuses data that it cannot learn from."""
        name, training = self.summary.source, self.summary.training
        if not training:
            raise MeanRayError(f"{name} has no labels; add a `label` column")
        if len(training) == 1:
            raise MeanRayError(
                f"{name} has only one class, {next(iter(training))!r}; training needs two"
            )
        for label in training:
            if not (training[label] and self.summary.validation[label]):
                raise MeanRayError(
                    f"{name} has too few different articles labelled {label!r} "
                    "to both train and validate on; add some, or remove the label"
                )

    def sides(self) -> tuple[list[Article], list[Article]]:
        """The labelled articles for training, and those for validation."""

        def labelled() -> Iterator[tuple[Article, bool]]:
            for table in self.source.tables():
                rows = zip(articles_of(table), table["held_out"].to_pylist(), strict=True)
                yield from (row for row in rows if row[0].label)

        per_outlet, summary = self.config.corpus.per_outlet, self.summary
        sample = Sample.of((article for article, _ in labelled()), per_outlet)
        counts = {name: n + summary.validation[name] for name, n in summary.training.items()}
        share = 1.0 if sample.highest else MOST_ARTICLES / (total := sum(counts.values()))
        if share < 1:
            note(f"Using about {MOST_ARTICLES:,} of the {total:,} articles, drawn at random.")
        sides: tuple[list[Article], list[Article]] = ([], [])
        rng = np.random.default_rng(self.config.seed)
        for article, held_out in labelled():
            chance = max(share, NEVER_THINNED / counts[str(article.label)])
            if sample.holds(article) and rng.random() < chance:
                sides[held_out].append(article)
        require_sampled(summary, {article.label for article in sides[0]})
        return sides

    # `reproduce` runs many recipes on the same articles, and uses these to do shared work once.

    @classmethod  # noqa: B027
    def read_ahead(cls, articles: Iterable[Article], config: Config, job: Job) -> None:
        """Caches what depends on nothing but an article's text."""

    def precompute(self, job: Job) -> None:  # noqa: B027
        """Caches what needs no labels."""

    def members(self, system: Any) -> dict[str, System]:
        """The parts of a fitted ensemble, each as a system of its own."""
        return {}


@runtime_checkable
class Tunable(Protocol):
    """A recipe that learns epoch by epoch, so that a sweep can stop its poor trials."""

    @staticmethod
    def default_space(config: Config) -> dict[str, Any]: ...

    def tasks(self, job: Job) -> Callable[[Settings], Task]:
        """From a trial's settings to its task, on data that is made once. It can be pickled."""


def recipe_for(config: Config) -> type[Recipe]:
    return resolve_name(entry_for(config).recipe)


def figures_of(system: System, articles: Sequence[Article]) -> Figures:
    return evaluate(Predictor(Bundle(system)).stream(articles), system.labels)


def require_sampled(summary: Summary, labels: Collection[str | None]) -> None:
    if lost := [label for label in summary.training if label not in labels]:
        raise MeanRayError(
            f"the sample has no article labelled {lost[0]!r}; raise corpus.per_outlet"
        )


def library_versions() -> dict[str, str]:
    libraries = ("torch", "spacy", "ray", "numpy", "pyarrow")
    return {"mean-ray": mean_ray.__version__} | {name: version(name) for name in libraries}
