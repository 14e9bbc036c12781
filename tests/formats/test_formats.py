"""Each numbered folder was written in that format, from the synthetic sample. Never rewrite one."""

import json
from pathlib import Path

import pytest

import mean_ray
from mean_ray.storage import Location
from mean_ray.training.feed import Feed
from mean_ray.workflows.inputs import gather
from tests.answers import assert_same_answers

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("[0-9]*")))


def test_a_stored_model_gives_its_answers(folder):
    stored = json.loads((folder / "answers.json").read_text())
    answers = mean_ray.load(folder / "model").predict(stored["articles"])
    assert_same_answers(answers, stored["answers"])


def test_a_stored_corpus_and_its_vectors_are_ready_to_train_on(folder):
    inputs = gather(str(folder / "corpus"), {}, Location.of(folder / "vectors"))
    shards = inputs.source.shards()
    documents = [*Feed(shards, held_out=False), *Feed(shards, held_out=True)]
    assert len(documents) == inputs.summary.articles == 480
    mentioned = {mention.entity for document in documents for mention in document.mentions}
    assert mentioned == set(inputs.pretrained.aspects.entities)
