"""The names of `mean_ray`, as a notebook uses them. The texts are model-written."""

import json
import os
import pickle
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import lxml.html
import numpy as np
import pandas as pd
import pytest
import torch

import mean_ray
from mean_ray.cli.main import main
from mean_ray.corpus.sample import sample_articles
from mean_ray.training.executor import InProcess
from tests.answers import assert_same_answers
from tests.systems.regression.articles import articles

pytestmark = pytest.mark.usefixtures("in_a_new_folder")

TEXTS = [article.text for article in sample_articles("test")][:3]
FRAME = pd.DataFrame({"title": ["One", "Two", "", ""], "text": [*TEXTS, "Short."]}, list("wxyz"))


def frame_of(items):
    return pd.DataFrame(map(asdict, items))[["text", "label", "outlet"]]


def test_a_frames_answers_have_its_index_and_the_columns_that_out_adds(predictor, small):
    answers = predictor.predict_frame(FRAME)
    assert answers.index.equals(FRAME.index)
    FRAME.to_csv("news.csv", index=False)
    assert main(["predict", str(small.model), "news.csv", "--out", "answers.csv"]) == 0
    saved = pd.read_csv("answers.csv").set_index(FRAME.index)
    pd.testing.assert_frame_equal(answers, saved[answers.columns], check_dtype=False, atol=1e-5)
    assert set(saved) - set(answers) == {"title", "text", "article_id"}
    assert list(predictor.predict_frame(FRAME[:0])) == list(answers)


def test_probabilities_are_in_the_order_of_the_labels(predictor):
    probabilities, answers = predictor.predict_proba(FRAME), predictor.predict(FRAME)
    expected = [[one["probabilities"][label] for label in predictor.labels] for one in answers[:3]]
    np.testing.assert_allclose(probabilities, [*expected, [np.nan, np.nan]])
    assert predictor.predict_proba([]).shape == (0, 2)


@pytest.mark.parametrize("frame", [FRAME, FRAME.reset_index(drop=True)])
def test_a_row_is_one_article_and_a_column_is_many(predictor, frame):
    expected = predictor.predict({"title": "One", "text": TEXTS[0]})
    for row in (frame.iloc[0], next(frame.itertuples()), frame[:1], [frame.iloc[0]]):
        assert predictor.predict(row) == expected
        assert predictor.explain(row)["title"] == "One"
    assert list(predictor.predict_frame(frame.iloc[0]).index) == [frame.index[0]]
    assert len(predictor.predict(frame["text"])) == 4
    with pytest.raises(mean_ray.MeanRayError, match="takes one article, not 4"):
        predictor.explain(frame)


def test_odd_labels_do_not_turn_a_row_into_a_column_or_back(predictor):
    assert len(predictor.predict(pd.DataFrame({"text": TEXTS, 2020: "x"}).iloc[0])) == 1
    assert len(predictor.predict(pd.Series(TEXTS, ["intro", "body", "end"], name="text"))) == 3


def test_training_leaves_mlflow_pointing_where_it_did(monkeypatch):
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    mean_ray.train(articles(48, seed=0), "model", preset="tfidf")
    assert Path("mlflow.db").exists()
    assert "MLFLOW_TRACKING_URI" not in os.environ


def test_an_explanation_is_a_dict_that_draws_itself(predictor):
    explanation = predictor.explain({"text": TEXTS[0], "title": '"><script>alert(1)</script>'})
    assert json.loads(json.dumps(explanation)) == pickle.loads(pickle.dumps(explanation))
    frame = lxml.html.fragment_fromstring(explanation._repr_html_())
    assert (frame.tag, frame.get("sandbox"), len(frame)) == ("iframe", "allow-scripts", 0)
    assert explanation["sentences"][0]["text"] in frame.get("srcdoc")


def test_an_explanation_lists_everyone_with_the_users_own_sides(small):
    names = [
        "Ilse Varga",
        "Tomas Renn",
        "Odile Marsh",
        "Piet Okafor",
        "Sunniva Holt",
        "Bram Ferreira",
    ]
    rows = [f"{name},person,{'left' if name == names[-1] else ''}" for name in names]
    Path("mine.csv").write_text("\n".join(["title,type,side", *rows]))
    text = " ".join(f"{name} spoke about the budget on Monday." for name in names)
    text += f" Then {names[0]} left."
    explanation = mean_ray.load(small.model, knowledge="mine.csv").explain(text)
    entities = explanation["entities"]
    assert [one["name"] for one in entities] == names
    assert [one["side"] for one in entities] == [None] * 5 + ["left"]
    assert [one["mentions"] for one in entities] == [2, 1, 1, 1, 1, 1]
    for one in entities:
        assert {text[span["start"] : span["end"]] for span in one["spans"]} == {one["name"]}
    assert sum(one["kind"] == "person" for one in explanation["aspects"]) == 5


def test_every_answer_says_how_much_was_left_unread(predictor):
    credited = f"{TEXTS[0]}\n\nFollow us on Twitter @example"
    assert [one["unread"] > 0 for one in predictor.predict([TEXTS[0], credited])] == [False, True]
    assert predictor.explain(credited)["unread"] == predictor.predict(credited)[0]["unread"]


def test_a_frame_is_trained_on_evaluated_and_reported_as_its_file_is():
    training, unseen = frame_of(articles(48, seed=0)), frame_of(articles(6, seed=1))
    model = mean_ray.train(
        training, out="model", preset="tfidf", settings={"corpus": {"split_seed": 1}}
    )
    assert repr(model) == (
        "<mean-ray model: logistic regression over tfidf; labels angry, plain; "
        "48 training articles from the given data>"
    )
    training.to_csv("news.csv", index=False)
    assert (
        main(["train", "news.csv", "--out=same", "--preset=tfidf", "--set=corpus.split_seed=1"])
        == 0
    )
    assert_same_answers(mean_ray.load("same").predict(unseen), model.predict(unseen))
    assert (
        str(Path.cwd())
        not in Path("same/bundle.json").read_text() + Path("same/README.md").read_text()
    )

    figures = mean_ray.evaluate(model, unseen)
    assert (figures["n"], figures["accuracy"]) == (6, 1)
    assert mean_ray.evaluate("model", Path("news.csv"))["in_training"] == 48
    page, first_table, *_ = mean_ray.report(model, unseen, out="news.html")
    assert Path(page).name == "news.html"
    assert list(pd.read_csv(first_table)["predicted_label"]) == list(unseen["label"])


def test_training_in_this_process_resumes_and_leaves_torch_as_it_was(small, monkeypatch, capfd):
    settings = small.settings | {"train.epochs": 2, "corpus.per_outlet": 4}
    before, fit = (torch.get_num_threads(), torch.get_rng_state().tolist()), InProcess.fit
    unbroken = mean_ray.train("sample", "unbroken", settings=settings, device="cpu")
    assert (torch.get_num_threads(), torch.get_rng_state().tolist()) == before

    def stop_after_an_epoch(news):
        if news.checkpoint:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(InProcess, "fit", lambda *given: fit(*given[:-1], stop_after_an_epoch))
        mean_ray.train("sample", "model", settings=settings, device="cpu")
    resumed = mean_ray.train("sample", "model", settings=settings, device="cpu")
    for file in ("bundle.json", "README.md"):
        assert str(small.folder) not in Path("model", file).read_text()
    assert "Resuming after epoch 1" in (said := capfd.readouterr().err)
    assert "Training MEAN_ENT + MEAN_REL on the CPU" in said
    assert_same_answers(resumed.predict(TEXTS), unbroken.predict(TEXTS))


def test_a_run_that_fails_to_save_promotes_nothing(monkeypatch):
    frame_of(articles(48, seed=0)).to_csv("news.csv")
    train = ["train", "news.csv", "--preset=tfidf", "--register=news", "--promote", "--out"]
    assert main([*train, "first"]) == 0

    def occupy(*_):
        Path("second").write_text("Someone else was quicker.")
        return "models:/never-used"

    monkeypatch.setattr("mean_ray.workflows.train.log_bundle", occupy)
    assert main([*train, "second", "--set=seed=1"]) == 1
    assert mean_ray.load("models:/news@champion").description["settings"]["seed"] == 0


HOST = """
import gc, logging, os, sys, warnings
import numpy, spacy, torch, transformers.models.roberta.modeling_roberta

def state():
    loggers = [logging.getLogger(name) for name in ("", "transformers", "huggingface_hub")]
    return {
        "environment": dict(os.environ),
        "warnings": list(warnings.filters),
        "logging": [(one.level, list(one.handlers)) for one in loggers],
        "bars": transformers.logging.is_progress_bar_enabled(),
        "hub's bars": sys.modules["huggingface_hub.utils"].are_progress_bars_disabled(),
        "threads": torch.get_num_threads(),
        "dice": torch.get_rng_state().tolist(),
        "garbage": gc.get_threshold(),
    }

before = state()
import mean_ray
mean_ray.load("hyperpartisan").explain("The council voted on the budget for the coming year.")
print([name for name, value in state().items() if value != before[name]])
unwanted = ("ray", "mlflow", "mean_ray.training", "mean_ray.cluster", "mean_ray.systems.regression")
print([name for name in unwanted if name in sys.modules])
"""


def test_loading_changes_nothing_in_the_host_and_imports_no_training():
    """What PyTorch, spaCy and transformers set as they are imported is their own affair."""
    dropped = ("MLFLOW_", "RAY_", "GOMP_")
    environment = {name: v for name, v in os.environ.items() if not name.startswith(dropped)}
    printed = subprocess.check_output([sys.executable, "-c", HOST], env=environment, text=True)
    assert printed.splitlines() == ["[]", "[]"]
