"""The stance system, trained whole on a little encoder. The texts are model-written."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer

import mean_ray
from mean_ray.cli.main import main
from mean_ray.config.presets import PRESETS
from mean_ray.models.arrays import NUMPY
from mean_ray.models.student import MARKS, Words, student_network, untrained_student
from mean_ray.models.trainable import Trainable
from mean_ray.storage import Location
from mean_ray.systems.stance.encoder import LONGEST_RUN, SubwordSplitter
from mean_ray.training.stance.examples import (
    Example,
    Examples,
    documents_of_sentences,
    taught_examples,
)
from mean_ray.workflows.train import Target, distil
from tests.answers import assert_same_answers
from tests.small_stance import annotate, story, without_ray

MOODS = ("vile", "there", "splendid")


@pytest.fixture(scope="module")
def folder(stance_folder):
    with without_ray(stance_folder):
        yield stance_folder


@pytest.fixture(scope="module")
def model(folder):
    return mean_ray.load(folder / "model")


def distilled(folder, teacher, name, vectors):
    settings = PRESETS["fast"] | {"vectors": vectors, "student.width": 16, "student.epochs": 12}
    settings |= {"student.learning_rate": 0.02, "student.precision": "fp32"}
    target = Target(Location.of(folder / name))
    distil(str(folder / teacher), str(folder / "articles.jsonl"), target, settings)
    return mean_ray.load(folder / name)


@pytest.fixture(scope="module")
def student(folder, small):
    return distilled(folder, "model", "student", small.settings["vectors"])


WORDS = st.sampled_from(["vote", "Joe Biden", "<mask>", "é😀", "\ud83d", "“", "x" * 900, "-", "."])


@given(st.lists(WORDS, min_size=1, max_size=60).map(" ".join))
def test_every_word_is_read_in_a_run_that_fits(folder, text):
    (document,) = documents_of_sentences([text])
    runs = SubwordSplitter(folder / "encoder")(document)
    assert sum(len(run.counts) for run in runs) == len(document.tokens)
    for ids, counts in runs:
        assert 0 < counts[0] <= counts.sum() == len(ids) <= LONGEST_RUN
        assert min(ids) > 3  # None is a special token.


@pytest.mark.parametrize(("word", "toward"), [("vile", -1), ("splendid", 1)])
def test_the_score_is_the_side_times_the_tone(model, word, toward):
    right, left = model.predict([story("Marco Rubio", word), story("Cory Booker", word)])
    assert (left["label"], right["label"])[::toward] == ("left", "right")
    assert right["score"] == pytest.approx(-left["score"], abs=0.05)


def test_a_users_table_turns_the_score_round(folder, model):
    (folder / "mine.csv").write_text("title,type,side\nMarco Rubio,person,left\n")
    text, turned = (
        story("Marco Rubio", "vile"),
        mean_ray.load(folder / "model", knowledge=folder / "mine.csv"),
    )
    assert model.predict(text)[0]["score"] < -0.5 < 0.5 < turned.predict(text)[0]["score"]


def test_the_parts_add_up_and_say_why(model):
    explanation = model.explain(f"{story('Cory Booker', 'vile')} Ted Cruz met Cory Booker there.")
    parts = explanation["parts"]
    assert sum(part["value"] for part in parts) == pytest.approx(explanation["score"])
    assert {part["kind"] for part in parts} == {"person", "relation", "wording"}
    assert parts[0]["text"].startswith("critical of Cory Booker, who is on the left: ")
    assert parts[0]["text"].endswith(" toward right")
    assert explanation["sentences"][0]["bias"] > 0.5


def test_an_article_that_names_nobody_is_explained(model):
    explanation = model.explain("The rain fell all day on the town, and then it stopped at last.")
    assert [part["kind"] for part in explanation["parts"]] == ["wording"]
    assert explanation["entities"] == explanation["aspects"] == []


def test_an_answer_is_the_same_alone_in_a_batch_and_in_a_worker(model):
    texts = [story("Ted Cruz", "wise"), story("Joe Biden", "there") * 3]
    together = model.predict(texts)
    assert_same_answers(model.predict(texts[0]), together[:1])
    assert_same_answers(pickle.loads(pickle.dumps(model)).predict(texts), together)


def relabelled(folder, names):
    rows = map(json.loads, (folder / "articles.jsonl").read_text().splitlines())
    return [row | {"label": names[row["label"]]} for row in rows]


def test_it_adapts_to_other_labels(folder):
    data = relabelled(folder, {"left": "blue", "right": "red", "center": "red"})
    adapted = mean_ray.train(data, folder / "colours", base=folder / "model")
    blue, red = adapted.predict([story("Marco Rubio", "vile"), story("Cory Booker", "vile")])
    assert (blue["label"], red["label"]) == ("blue", "red")
    assert "score" not in blue
    assert adapted.explain(story("Ted Cruz", "vile"))["entities"][0]["tone"] == "negative"


def test_an_adapted_scores_parts_still_add_up(folder):
    out = str(folder / "again")
    assert not main(
        ["train", f"{folder}/articles.jsonl", "--from", f"{folder}/model", "--out", out]
    )
    explanation = mean_ray.load(out).explain(story("Cory Booker", "vile"))
    assert sum(part["value"] for part in explanation["parts"]) == pytest.approx(
        explanation["score"]
    )
    assert explanation["score"] > 0.5


def test_its_strength_becomes_a_model_without_refitting(folder, model):
    names = {"left": "hyperpartisan", "right": "hyperpartisan", "center": "mainstream"}
    settings, text = {"stance.refit": False}, story("Ted Cruz", "vile")
    strength = mean_ray.train(
        relabelled(folder, names), folder / "strength", settings=settings, base=folder / "model"
    )
    assert strength.predict_proba(text)[0, 0] == pytest.approx(
        model.predict(text)[0]["hyperpartisan"], abs=1e-5
    )


def test_a_teacher_labels_the_articles_sentences(folder, tmp_path, monkeypatch):
    settings, taught = annotate(tmp_path), []
    settings |= {"stance.teacher": settings["encoder.name"], "encoder.layers": 2}

    def watched(*given):
        taught.extend(examples := [*taught_examples(*given)])
        return examples

    monkeypatch.setattr("mean_ray.training.stance.recipe.taught_examples", watched)
    model = mean_ray.train(tmp_path / "articles.jsonl", tmp_path / "model", settings=settings)
    assert "lowest 2 layers" in (tmp_path / "model" / "README.md").read_text()
    assert model.predict(story("Ted Cruz", "vile"))[0]["score"] < 0
    decode = Tokenizer.from_file(f"{settings['encoder.name']}/tokenizer.json").decode
    tones = {
        tone: {
            np.argmax(one.labels[0].shares) - 1 for one in taught if word in decode(one.runs[0].ids)
        }
        for tone, word in enumerate(("vile", "present", "splendid"), -1)
    }
    assert tones == {-1: {-1}, 0: {0}, 1: {1}}


def test_each_epoch_has_every_label_and_new_taught_sentences():
    examples = Examples(*([Example([], [], n) for n in own] for own in ([0, 1], range(2, 9))), 2)
    first, second = (
        {one.source for share in examples.shares(2, [0, epoch]) for one in share.examples}
        for epoch in (1, 2)
    )
    assert first & second == {0, 1}
    assert len(first) == len(second) == examples.count() == 5


def test_a_student_agrees_with_its_teacher_on_new_names(model, student):
    texts = [story(name, word) for name in ("Marco Rubio", "Cory Booker") for word in MOODS]
    labels = ([answer["label"] for answer in one.predict(texts)] for one in (model, student))
    assert next(labels) == next(labels) == ["left", "center", "right", "right", "center", "left"]
    explanation = student.explain(texts[0])
    assert explanation["entities"][0]["tone"] == "negative"
    parts = sum(part["value"] for part in explanation["parts"])
    assert parts == pytest.approx(explanation["score"])


def test_a_student_reads_a_long_name_as_it_does_a_short_one(student):
    left, right = student.predict(
        [story("Alexandria Ocasio-Cortez", "wise"), story("Ted Cruz", "wise")]
    )
    assert left["score"] == pytest.approx(-right["score"], abs=0.02)


def test_a_student_can_be_adapted_and_an_adapted_model_distilled(folder, small, student):
    data = relabelled(folder, {"left": "blue", "right": "red", "center": "red"})
    mean_ray.train(data, folder / "fast-colours", base=folder / "student")
    again = distilled(folder, "fast-colours", "faster-colours", small.settings["vectors"])
    blue, red = again.predict([story("Marco Rubio", "vile"), story("Cory Booker", "vile")])
    assert (blue["label"], red["label"]) == ("blue", "red")


@pytest.mark.parametrize("setting", ["train.epochs=3", "model.width=8", "corpus.clean=false"])
def test_a_setting_that_a_student_has_no_use_for_is_refused(folder, tmp_path, capsys, setting):
    given = [folder / "model", folder / "articles.jsonl", "--out", tmp_path / "out"]
    assert main(["distil", *map(str, given), "--set", "seed=1", "--set", setting]) == 1
    assert f"takes no {setting.partition('=')[0]};" in capsys.readouterr().err


@pytest.mark.parametrize("threads", ["1", "2"])
def test_a_students_answer_is_the_same_in_any_company(student, monkeypatch, threads):
    texts = [story(name, word) for name in ("Marco Rubio", "Cory Booker") for word in MOODS] * 3
    alone = [student.predict_proba(text)[0].tolist() for text in texts]
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    assert student.predict_proba(texts).tolist() == alone


@pytest.mark.parametrize("count", [0, 47, 56, 200])
def test_a_product_in_blocks_is_the_product(count):
    rows, matrix = np.split(np.random.default_rng(0).normal(size=(count + 96, 96)), [count])
    np.testing.assert_allclose(NUMPY.product(rows, matrix), rows @ matrix, atol=1e-10)


def test_numpy_runs_a_network_as_torch_trains_it():
    rng = np.random.default_rng(0)
    weights = untrained_student(6, 4, seed=0) | {"table": rng.normal(size=(9, 6))}
    words = Words(rng.integers(9, size=60), rng.integers(MARKS, size=60), np.array([1, 59]))
    trained = Trainable(student_network, weights)(words)
    for ours, theirs in zip(student_network(weights, words), trained, strict=True):
        np.testing.assert_allclose(ours, theirs.detach(), atol=1e-5)


def test_what_cannot_work_is_named(folder, small, tmp_path):
    data, out = folder / "articles.jsonl", tmp_path / "out"
    for cause, options in {
        "train --from leaning": {"preset": "stance"},
        "student.width is for distil": {"settings": small.settings | {"student.width": 8}},
        "can be adapted": {"base": small.model},
        "keeps the model.width": {"base": folder / "model", "settings": {"model.width": 4}},
        "must hold ratings.jsonl": {
            "preset": "stance",
            "settings": {"stance.annotations": tmp_path},
        },
    }.items():
        with pytest.raises(mean_ray.MeanRayError, match=cause):
            mean_ray.train(data, out, **options)
    (tmp_path / "ratings.jsonl").write_text('\n{"id": "1", "political": 4}')
    with pytest.raises(mean_ray.MeanRayError, match="line 2: political: Input should be less"):
        mean_ray.train(data, out, "stance", {"stance.annotations": tmp_path})
