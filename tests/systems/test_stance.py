"""The stance system, trained whole on a little encoder. The texts are model-written."""

import json
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mean_ray
from mean_ray.cli.main import main
from mean_ray.storage import Location
from mean_ray.systems.stance.encoder import LONGEST_RUN, SubwordSplitter
from mean_ray.training.stance.fine_tuning import documents_of_sentences
from mean_ray.workflows.train import Target, distil
from tests.answers import assert_same_answers
from tests.small_stance import story, without_ray


@pytest.fixture(scope="module")
def folder(stance_folder):
    with without_ray(stance_folder):
        yield stance_folder


@pytest.fixture(scope="module")
def model(folder):
    return mean_ray.load(folder / "model")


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


@pytest.mark.parametrize("width", [0, 8])
def test_it_can_be_distilled(folder, small, width):
    out = Location.of(folder / f"fast-{width}")
    settings = small.settings | {"understudy.width": width, "understudy.epochs": 1}
    distil(str(folder / "model"), str(folder / "articles.jsonl"), Target(out), settings)
    assert -1 < mean_ray.load(out.path).predict(story("Ted Cruz", "vile"))[0]["score"] < 1


def test_what_cannot_work_is_named(folder, small, tmp_path):
    data, out = folder / "articles.jsonl", tmp_path / "out"
    for cause, options in {
        "train --from leaning": {"preset": "stance"},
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
