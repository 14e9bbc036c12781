"""`train --from`: a regression from a stance model's verdict and states to a user's labels."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.shards import in_shards, table_of
from mean_ray.errors import MeanRayError
from mean_ray.models.arrays import Array
from mean_ray.progress import stage
from mean_ray.storage import Location
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import LEANINGS, STRENGTHS, VERDICT_FEATURES
from mean_ray.training.job import Job
from mean_ray.training.logistic import Examples, Origin, Search, coefficients_of
from mean_ray.training.preparation import Input
from mean_ray.training.recipe import Fitted, Recipe, figures_of
from mean_ray.training.stance.encoding import encoded
from mean_ray.training.stance.fitting import on_standardised

# The verdict's few features are known to matter, so they feel far less of the penalty.
VERDICT_SIZE = 25.0
_CHANGEABLE = ("seed", "corpus.", "train.class_weights", "model.aspects", "stance.refit")


class AdaptationRecipe(Recipe):
    def __init__(self, base: Bundle, data: Input, settings: Settings) -> None:
        self.base, self.system = base, cast(Stance, base.system)
        inherited = settings_of(base.system.config)
        for name in settings:
            if name in inherited and (name == "corpus.clean" or not name.startswith(_CHANGEABLE)):
                raise MeanRayError(f"an adapted model keeps the {name} of its base; leave that out")
        fresh = {"stance.refit": True, "linking.knowledge": []}
        corpus = settings_of(Config(), "corpus") | {"corpus.clean": inherited["corpus.clean"]}
        super().__init__(data, inherited | corpus | fresh | settings)

    @property
    def inputs(self) -> Settings:
        return super().inputs | {"base": self.base.digest}

    def check(self) -> None:
        super().check()
        if not (self.config.stance.refit or list(self.summary.training) in (LEANINGS, STRENGTHS)):
            known = " or ".join(", ".join(labels) for labels in (LEANINGS, STRENGTHS))
            raise MeanRayError(f"with stance.refit=false the labels must be {known}")

    def fit(self, job: Job) -> Fitted:
        config, (training, validation) = self.config, self.sides()
        articles = [*training, *validation] if config.stance.refit else validation
        annotate = self.system.annotator(job.work, ()).annotate_table
        tables = map(annotate, map(table_of, in_shards(articles)))
        base = replace(self.system, encode=encoded(tables, self.system, job))
        weights = {name: own for name, own in base.weights.items() if name != "readout"}
        trial = kept = replace(
            base, config=config, labels=[*self.summary.training], weights=weights
        )
        seen = self.base.seen
        if config.stance.refit:
            with stage("Fitting your labels"):
                call = partial(_refitted, kept, articles, len(training), job.work)
                trial, kept = job.executor.call(call, "fitting")
            seen |= Seen.of(articles)
        bundle = Bundle(replace(kept, encode=None), {"base": self.base.digest}, seen)
        return Fitted(bundle, partial(figures_of, trial, validation))


def _refitted(
    system: Stance, articles: Sequence[Article], training: int, work: Location
) -> tuple[Stance, Stance]:
    """Fitted to the first `training` articles, and to all."""
    annotate = system.annotator(work, ())
    analyses = (system.analysis(one) for shard in in_shards(articles) for one in annotate(shard))
    features = np.array([one.readout_features() for one in analyses])

    def fitted(count: int) -> Stance:
        readout = _readout(system, articles[:count], features[:count])
        return replace(system, weights=system.weights | {"readout": readout})

    return fitted(training), fitted(len(articles))


def _readout(system: Stance, articles: Sequence[Article], features: Array) -> Array:
    labels = [system.labels.index(str(article.label)) for article in articles]
    examples = Examples.grouped(labels, [*map(Origin.of, articles)])

    def fit(matrix: Array) -> Array:
        search = Search(matrix, examples, system.config.train.class_weights)
        model = search.model().set_params(C=search.best_c()).fit(matrix, labels)
        return np.vstack(coefficients_of(model))

    return on_standardised(fit, features, slice(VERDICT_FEATURES), VERDICT_SIZE)
