import pickle
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mean_ray
from mean_ray.corpus.article import MAX_CHARACTERS
from mean_ray.corpus.sample import LEFT, RIGHT, sample_articles, write_article
from tests.answers import assert_same_answers

PLAIN = "Nobody is named in this short report on the budget vote."
ARTICLES = [*list(sample_articles("test"))[:8], mean_ray.Article(PLAIN, id="bare")]


@pytest.fixture(scope="module")
def predictor(small):
    return mean_ray.load(small.model)


@settings(max_examples=10)
@given(st.lists(st.sampled_from(ARTICLES), min_size=2, max_size=6))
def test_an_answer_does_not_depend_on_its_batch(predictor, articles):
    alone = [predictor.predict(article)[0] for article in articles]
    assert_same_answers(predictor.predict(articles), alone)


@given(st.text(st.characters(), max_size=40))
def test_any_text_is_answered_or_refused(predictor, text):
    for answer in predictor.predict([text, f"{PLAIN} {text}"]):
        assert "error" in answer or sum(answer["probabilities"].values()) == pytest.approx(1)


def test_an_answer_names_entities_and_pairs(predictor):
    praised, blamed = LEFT.people[0], RIGHT.people[0]
    (answer,) = predictor.predict([write_article(praised, blamed)])
    kinds = {view["name"]: view["kind"] for view in answer["aspects"]}
    assert kinds[praised.name] == kinds[blamed.name] == "person"
    assert kinds[f"{praised.name} & {blamed.name}"] == "relation"
    assert answer["label"] == max(answer["probabilities"], key=answer["probabilities"].get)


@pytest.mark.parametrize("gap", [None, float("nan"), pd.NA])
def test_a_gap_in_a_series_is_refused(predictor, gap):
    first, second = predictor.predict(pd.Series([PLAIN, gap], dtype=object))
    assert "label" in first and second == {"id": "2", "error": "the article is empty"}


def test_a_string_of_html_gets_its_texts_answer(predictor):
    for form in (str, mean_ray.Article):
        assert_same_answers(predictor.predict(form(f"<p>{PLAIN}</p>")), predictor.predict(PLAIN))


@pytest.mark.parametrize("name", ["hyperpartisian", "Hyperpartisan"])
def test_a_mistyped_model_names_the_ready_made_ones(name):
    with pytest.raises(mean_ray.MeanRayError, match="ready-made models are hyperpartisan"):
        mean_ray.load(name)


def test_a_refused_article_keeps_its_place(predictor):
    texts = [PLAIN, " \n", {"text": PLAIN, "id": "007"}, "a " * MAX_CHARACTERS]
    answers = predictor.predict(texts)
    assert [answer["id"] for answer in answers] == ["1", "2", "007", "4"]
    assert ["label" in answer for answer in answers] == [True, False, True, False]
    assert "limit is 1,000,000" in answers[3]["error"]


def test_outlet_url_and_label_are_never_read(predictor):
    plain = {"text": ARTICLES[0].text}
    dressed = plain | {"outlet": "x.example", "url": "https://x.example", "label": "left"}
    assert predictor.predict(plain) == predictor.predict(dressed)


def test_a_predictor_can_be_shipped_to_a_worker(predictor):
    assert pickle.loads(pickle.dumps(predictor)).predict(ARTICLES) == predictor.predict(ARTICLES)


def test_loading_and_predicting_import_no_ray_or_mlflow(small):
    script = """
import sys, mean_ray
mean_ray.load(sys.argv[1]).predict(["The council voted on the budget for the coming year."])
print(sorted({"ray", "mlflow", "torch"} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script, small.model]) == b"['torch']\n"


def test_a_lone_text_and_a_data_frame_are_not_taken_apart(predictor):
    rows = [{"text": ARTICLES[0].text, "title": "A title"}, {"text": PLAIN}]
    assert predictor.predict(pd.DataFrame(rows)) == predictor.predict(rows)
    assert [article.text for article, _ in predictor.stream("News.")] == ["News."]
    with pytest.raises(mean_ray.MeanRayError, match="must be a text"):
        predictor.predict(None)


def test_a_device_that_is_not_here_is_named(small, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    for device, cause in {"cuda": "needs an NVIDIA GPU", "tpu": "must be auto, cpu or"}.items():
        with pytest.raises(mean_ray.MeanRayError, match=cause):
            mean_ray.load(small.model, device=device)
