"""Each network of the MEAN paper, from its preset: it learns, is stored, answers and explains."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from mean_ray.bundle import Bundle
from mean_ray.config.mean_paper import MEAN_PAPER
from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.models.members import ASPECT_KINDS
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.text.encoder import Encoder
from mean_ray.training.contextual import Contextual, Projection
from mean_ray.training.loop import Loop
from mean_ray.training.team import Team
from mean_ray.workflows.train import classifying_task
from tests.answers import assert_same_answers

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
    """A feed of twenty articles, read once."""

    def __init__(self, feed):
        self.share = next(feed.shares(20, [0]))

    def shares(self, *_):
        return [self.share]


@pytest.mark.parametrize("preset", PRESETS)
def test_it_learns_and_survives_saving(small, tmp_path, preset):
    settings = MEAN_PAPER[preset] | {"model.width": 8, "train.learning_rate": 0.03}
    settings |= {"bert.name": str(small.encoder), "bert.length": 128, "corpus.clean": True}
    if "encoder.name" in settings:
        settings |= {"encoder.name": str(small.encoder), "encoder.layers": 1}
    parts = small.parts(settings | {"train.epochs": 40, "train.patience": 40})
    lessons, contextual = Lessons(classifying_task(small.corpus, parts).training), None
    documents = lessons.share.documents
    if parts.config.encoder.name:
        encode = cache(Encoder(parts.config.encoder))
        contextual = Contextual(encode, Projection.fit([d.tokens for d in documents], encode, 12))
    task = classifying_task(small.corpus, parts, contextual)
    task = replace(task, training=lessons, validation=lessons)
    learnt = next(one for one in Loop(task, Team()).epochs() if one.history[-1]["accuracy"] > 0.85)

    projection = contextual and contextual.projection
    bundle = Bundle(parts, ["left", "right"], learnt.weights, {}, projection=projection)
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
    assert bool(explanation["aspects"]) == (parts.config.model.members[0] in ASPECT_KINDS)


def test_bert_is_not_asked_to_read_more_than_it_can(small):
    settings = {"model.members": "bert", "bert.name": str(small.encoder), "bert.length": 513}
    with pytest.raises(MeanRayError, match="reads 512 subwords"):
        small.classifying(settings).build()
