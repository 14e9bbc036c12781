"""The recipe for a regression over features: measure them, choose the penalty, and fit."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
from scipy import sparse

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.shards import SHARD_CHARACTERS, articles_of, in_groups, table_of
from mean_ray.errors import MeanRayError
from mean_ray.progress import note, stage
from mean_ray.systems.regression.blocks import Block
from mean_ray.systems.regression.groups import Measure
from mean_ray.systems.regression.measures import FeatureCache
from mean_ray.systems.regression.system import Regression
from mean_ray.training.job import Job
from mean_ray.training.logistic import Examples, Origin, Search, coefficients_of
from mean_ray.training.recipe import Figures, Fitted, Recipe, figures_of

# With an encoder, a CPU takes about ten seconds over these.
ARTICLES_A_TASK = 32


class RegressionRecipe(Recipe):
    def fit(self, job: Job) -> Fitted:
        """With no epoch to choose, the model to keep learns from the held-out articles too."""
        training, validation = self.sides()
        articles, cache = [*training, *validation], FeatureCache(job.work, self.config)
        self.read_ahead(articles, self.config, job)
        with stage("Fitting the regression"):
            bundle = job.executor.call(partial(fit_regression, articles, cache), "fitting")
        validate = partial(_validate, training, validation, cache)
        return Fitted(bundle, partial(job.executor.call, validate, "validating"))

    @classmethod
    def read_ahead(cls, articles: Iterable[Article], config: Config, job: Job) -> None:
        cache = FeatureCache(job.work, config)
        missing = [(one, own) for one in articles if not one.refusal and (own := cache.lacks(one))]
        if groups := sorted({group for _, own in missing for group in own}):
            batches = in_groups((one for one, _ in missing), ARTICLES_A_TASK, SHARD_CHARACTERS)
            measures = cache.sources.measures(groups, on_cpu=job.executor.device == "cpu")
            convert = partial(_measure_table, cache, measures)
            title, on_gpus = f"Measuring {', '.join(groups)}", "sentence_encoder" in groups
            job.convert_tables(title, convert, map(table_of, batches), on_gpus=on_gpus)
        elif cache.folders:
            note(f"Reusing the features in {job.work}.")


def _measure_table(cache: FeatureCache, measures: Mapping[str, Measure], table: pa.Table) -> bytes:
    cache.add(articles_of(table), measures)
    return b""


def _validate(training: list[Article], validation: list[Article], cache: FeatureCache) -> Figures:
    return figures_of(fit_regression(training, cache).system, validation)


def fit_regression(articles: Sequence[Article], cache: FeatureCache) -> Bundle:
    """With an L2 penalty, to labelled articles whose features are in the cache."""
    config = cache.sources.config
    names = sorted({str(article.label) for article in articles}, key=str.casefold)
    if len(names) < 2:
        raise MeanRayError("training needs articles of at least two labels")
    labels = [names.index(str(article.label)) for article in articles]
    measured, blocks, columns = list(map(cache, articles)), dict[str, Block](), []
    for group in config.features.groups:
        blocks[group], rows = Block.fit(group, [own[group] for own in measured], config.seed)
        columns.append(rows)
    if blocks:
        is_sparse = "tfidf" in blocks
        matrix = (
            sparse.hstack([*map(sparse.csr_array, columns)], "csr")
            if is_sparse
            else np.hstack(columns)
        )
        examples = Examples.grouped(labels, [*map(Origin.of, articles)])
        search = Search(matrix, examples, config.train.class_weights)
        model = search.model().set_params(C=(c := search.best_c())).fit(matrix, labels)
        slopes, prior = coefficients_of(model)
        by_group = np.split(slopes, np.cumsum([own.shape[1] for own in columns])[:-1])
    else:
        counts = np.ones(len(names)) if config.train.class_weights else np.bincount(labels)
        by_group, prior, c = [], np.log(counts / counts.sum()), None
    arrays = map(np.ascontiguousarray, [*by_group, prior])
    weights = dict(zip([*blocks, "prior"], arrays, strict=True))
    system = Regression(cache.sources, names, blocks, weights, cache)
    return Bundle(system, {"regression_c": c}, Seen.of(articles))
