"""Each network of the MEAN paper, from its preset: it learns, is stored, answers and explains."""

import shutil
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.config.presets import MEAN_PAPER
from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.models.members import ASPECT_KINDS
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.systems.networks.contextual import Projection
from mean_ray.systems.networks.encoder import Encoder
from mean_ray.training.loop import Loop, ProcessGroup
from mean_ray.training.networks.recipe import classification_task
from tests.answers import assert_same_answers
from tests.small import with_random_weights

ARTICLES = list(sample_articles("test"))[:4]
PRESETS = [
    "mean",
    "mean-ent-four-heads",
    "hlstm",
    "hlstm-four-heads",
    "hlstm-embed",
    "hlstm-output",
    "cnn",
    "mean-contextual",
    "hlstm-contextual",
    "cnn-contextual",
    "bert",
]


class Lessons:
    """A loader of twenty articles, read once."""

    def __init__(self, loader):
        self.share = next(loader.shares(20, [0]))

    def shares(self, *_):
        return [self.share]


@pytest.mark.parametrize("preset", PRESETS)
def test_it_learns_and_survives_saving(small, tmp_path, preset):
    settings = MEAN_PAPER[preset] | {"model.width": 8, "train.learning_rate": 0.03}
    settings |= {
        "bert.name": str(small.encoder),
        "bert.length": 128,
        "bert.learning_rate": 0.03,
        "corpus.clean": True,
    }
    if "encoder.name" in settings:
        settings |= {"encoder.name": str(small.encoder), "encoder.layers": 1}
    system = small.untrained(settings | {"train.epochs": 40, "train.patience": 40})
    lessons = Lessons(classification_task(small.corpus, system).training)
    documents = lessons.share.examples
    if system.config.encoder.name:
        encode = cache(Encoder(system.config.encoder))
        projection = Projection.fit([document.tokens for document in documents], encode, 12)
        system = replace(system, projection=projection, encode=encode)
    task = classification_task(small.corpus, system)
    task = replace(task, training=lessons, validation=lessons)
    learnt = next(
        one for one in Loop(task, ProcessGroup()).epochs() if one.history[-1]["accuracy"] > 0.85
    )

    bundle = Bundle(replace(system, weights=learnt.weights))
    bundle.save(Location.of(tmp_path / "model"))
    loaded = Predictor(Bundle.load(Location.of(tmp_path / "model")))
    answers = loaded.predict(document.article for document in documents)
    right = [a["label"] == d.article.label for a, d in zip(answers, documents, strict=True)]
    assert np.mean(right) > 0.85
    assert_same_answers(
        [loaded.predict(a)[0] for a in ARTICLES], Predictor(bundle).predict(ARTICLES)
    )

    explanation = loaded.explain(ARTICLES[0])
    weights = [sentence["weight"] for sentence in explanation["sentences"]]
    assert sum(weights) + explanation["title_weight"] == pytest.approx(1, abs=1e-4)
    assert bool(explanation["aspects"]) == (system.config.model.members[0] in ASPECT_KINDS)


def test_bert_is_not_asked_to_read_more_than_it_can(small):
    settings = {"model.members": "bert", "bert.name": str(small.encoder), "bert.length": 513}
    with pytest.raises(MeanRayError, match="reads 512 subwords"):
        small.classifying(settings).build()


def test_bert_learns_at_its_own_rate_beside_a_network_from_scratch(small):
    task = small.classifying({"model.members": "ent,bert", "bert.name": str(small.encoder)})
    rates = [options["lr"] for options in Loop(task, ProcessGroup()).optimizer.param_groups]
    assert rates == [1e-3, 2e-5]


def test_a_bert_bundle_opens_without_the_model_that_it_began_from(small, tmp_path):
    start = shutil.copytree(small.encoder, tmp_path / "start")
    untrained = small.untrained({"model.members": "bert", "bert.name": str(start)})
    bundle = Bundle(with_random_weights(untrained))
    bundle.save(Location.of(tmp_path / "model"))
    expected = Predictor(bundle).predict(ARTICLES)
    shutil.rmtree(start)
    Bundle.load(Location.of(tmp_path / "model")).save(Location.of(tmp_path / "copy"))
    assert_same_answers(mean_ray.load(tmp_path / "copy").predict(ARTICLES), expected)
