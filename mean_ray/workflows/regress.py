"""Training a feature system: it needs a split, but no linking and no pretraining."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from mean_ray.bundle import Bundle
from mean_ray.cluster.session import ray_session
from mean_ray.cluster.task import on_a_worker
from mean_ray.config.schema import Config, LinkingConfig
from mean_ray.config.settings import Settings, configure
from mean_ray.corpus.article import Article
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus, Summary, is_prepared
from mean_ray.evaluation.metrics import evaluate
from mean_ray.features.cache import FeatureCache
from mean_ray.predictor import Predictor
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run
from mean_ray.training.sampling import Sample
from mean_ray.workflows.featurize import fill
from mean_ray.workflows.inputs import pinned, require_sampled
from mean_ray.workflows.prepare import Preparation
from mean_ray.workflows.validating import recorded

# One worker holds them all. The commonest labels are thinned alike, and a rare one not at all.
MOST_ARTICLES = 50_000
NEVER_THINNED = 1000


@dataclass(frozen=True)
class FeatureInputs:
    config: Config
    plan: Preparation
    cache: FeatureCache

    @classmethod
    def gather(cls, data: Data, settings: Settings, work: Location) -> Self:
        """A prepared corpus brings its own settings, and so its split."""
        location = Location.of(data)
        brought = PreparedCorpus.open(location).summary.settings if is_prepared(location) else {}
        config = pinned(configure(brought, settings))
        plan = Preparation.plan(data, replace(config, linking=LinkingConfig(ner_words=0)))
        return cls(config, plan, FeatureCache(work, config))

    @property
    def summary(self) -> Summary:
        return self.plan.summary

    def trained(self, work: Location, run: Run) -> Bundle:
        training, validation = self.sides()
        with ray_session():
            fill(self.cache, [*training, *validation], work)
            with stage("Fitting the regression"):
                fit = partial(fit_and_validate, training, validation, self.cache)
                bundle, figures = on_a_worker(fit, "fitting the regression")
        return recorded(bundle, figures, self.summary, [*training, *validation], run)

    def sides(self) -> tuple[list[Article], list[Article]]:
        """For training and for validation."""
        sample, counts = Sample.of(self._labelled(), self.config.corpus.per_outlet), self._counts
        total = sum(counts.values())
        share = 1.0 if sample.highest else MOST_ARTICLES / total
        if share < 1:
            note(f"Using about {MOST_ARTICLES:,} of the {total:,} articles, drawn at random.")
        training: list[Article] = []
        validation: list[Article] = []
        rng = np.random.default_rng(self.config.seed)
        for article in filter(sample.holds, self._labelled()):
            if rng.random() < max(share, NEVER_THINNED / counts[str(article.label)]):
                (validation if self.plan.split.holds_out(article) else training).append(article)
        require_sampled(self.summary, {article.label for article in training})
        return training, validation

    @property
    def _counts(self) -> dict[str, int]:
        return {
            name: n + self.summary.validation[name] for name, n in self.summary.training.items()
        }

    def _labelled(self) -> Iterator[Article]:
        return (article for article in self.plan.articles() if article.label)


def fit_and_validate(
    training: list[Article], validation: list[Article], cache: FeatureCache
) -> tuple[Bundle, dict[str, Any]]:
    """There is no epoch to choose, so the model to keep learns from the held-out articles too."""
    predictor = Predictor(Bundle.of_features(training, cache), features=cache)
    figures = evaluate(predictor.stream(validation), predictor.labels)
    return Bundle.of_features([*training, *validation], cache), figures
