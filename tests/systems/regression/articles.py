"""Model-written articles whose labels every group of features can tell apart."""

from dataclasses import replace
from random import Random

from mean_ray.config.presets import PRESETS
from mean_ray.config.settings import configure
from mean_ray.corpus.article import Article
from mean_ray.storage import Location
from mean_ray.systems import pinned
from mean_ray.systems.regression.measures import FeatureCache
from mean_ray.training.regression import fit_regression

LINES = {
    "angry": "The disgraceful regime might tell the worst lies about the {} and the {}.",
    "plain": "The council met on Monday to vote on the {} and the {}.",
    "proud": "Our brave team did a wonderful job on the {} and the {}.",
}
TOPICS = ("roads", "schools", "farms", "taxes", "trains", "boats", "banks", "clinics")


def articles(count, seed, labels=("angry", "plain", "plain")):
    rng, written = Random(seed), []
    for number in range(count):
        label = labels[number % len(labels)]
        lines = [
            LINES[own].format(*rng.sample(TOPICS, 2)) for own in ("plain", label, label, label)
        ]
        written.append(Article(" ".join(lines), str(number), label=label, outlet=f"{number % 4}"))
    return written


def fitted(preset, training, folder, changes=None):
    """The bundle, and the cache that it was fitted from."""
    config = pinned(configure(PRESETS[preset], changes or {}))
    cache = FeatureCache(Location.of(folder / "work"), config)
    cache.add(training, cache.sources.measures(config.features.groups))
    bundle = fit_regression(training, cache)
    return replace(bundle, system=replace(bundle.system, cache=None)), cache
