"""Each numbered folder was written in that format, from the synthetic sample. Never rewrite one."""

import json
from pathlib import Path

import pytest

import mean_ray
from mean_ray.storage import Location
from mean_ray.text.cleaning import TEXT_RULES
from mean_ray.training.data_loader import DataLoader
from mean_ray.training.executor import InProcess
from mean_ray.training.job import Job
from mean_ray.training.networks.recipe import NetworksRecipe
from tests.answers import assert_same_answers

pytestmark = pytest.mark.parametrize("folder", sorted(Path(__file__).parent.glob("[0-9]*")))


def test_a_stored_model_gives_its_answers(folder):
    stored = json.loads((folder / "answers.json").read_text())
    answers = mean_ray.load(folder / "model").predict(stored["articles"])
    assert_same_answers(answers, stored["answers"])


def test_a_stored_corpus_and_its_vectors_are_ready_to_train_on(folder, tmp_path):
    recipe = NetworksRecipe(str(folder / "corpus"), {}, Location.of(folder / "vectors"))
    corpus = recipe.source.prepared(Job(InProcess(), Location.of(tmp_path)))
    assert corpus.summary.text_rules == TEXT_RULES
    shards = corpus.shards()
    training, validation = ([*DataLoader(shards, held_out)] for held_out in (False, True))
    stored = json.loads((folder / "corpus/corpus.json").read_text())
    assert len(validation) == sum(stored["validation"].values())
    assert len(training + validation) == recipe.summary.articles == 480
    mentioned = {mention.entity for one in training + validation for mention in one.mentions}
    described = set(corpus.descriptions_file.read_json())
    assert mentioned | described == set(recipe.start.pretrained.aspects.entities)
