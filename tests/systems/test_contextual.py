"""A model with an encoder and linear members, made as `train` makes it."""

from dataclasses import replace

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.corpus.sample import sample_articles
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.training.networks.encoding import with_encoder
from mean_ray.training.networks.linear import fit_linear
from mean_ray.training.networks.recipe import classification_task
from tests.answers import assert_same_answers
from tests.small import finish

ARTICLES = list(sample_articles("test"))[:6]


@pytest.fixture(scope="module")
def bundle(small):
    system = small.untrained(
        {
            "encoder.name": str(small.encoder),
            "encoder.width": 6,
            "corpus.per_outlet": 4,
            "model.members": "ent",
            "model.aspect_weights": "learned",
            "linear.members": "lexical,pooled",
        }
    )
    system = with_encoder(system, small.corpus, small.job)
    task = classification_task(small.corpus, system)
    linear = fit_linear(task, system.config.linear.members).to_keep
    return Bundle(replace(system, weights=task.result(finish(task)), linear=linear, encode=None))


@pytest.fixture(scope="module")
def predictor(bundle):
    return Predictor(bundle)


def test_it_survives_saving_and_answers_alike_in_any_batch(bundle, predictor, tmp_path):
    bundle.save(Location.of(tmp_path / "model"))
    loaded = Predictor(Bundle.load(Location.of(tmp_path / "model")))
    alone = [loaded.predict(article)[0] for article in ARTICLES]
    assert_same_answers(alone, predictor.predict(ARTICLES))


def test_the_words_effects_add_up_to_the_verdict(bundle, predictor):
    system = bundle.system
    bias = system.weights["ent.classifier.bias"].lerp(
        system.linear.bias, system.config.linear.share
    )
    for article in ARTICLES:
        attribution = predictor.attribute(article)
        expected = list(attribution.prediction["probabilities"].values())
        logits = torch.from_numpy(attribution.word_effects.sum(axis=0)) + bias
        assert logits.softmax(dim=0).tolist() == pytest.approx(expected, abs=1e-4)
        assert attribution.word_weights.sum() == pytest.approx(1, abs=1e-5)


def test_aspect_weights_are_learnt(bundle, small):
    start = classification_task(small.corpus, bundle.system)
    members = start.build()
    documents = list(start.validation)[:4]
    start.losses(dict(members.items()), documents)["ent"].backward()
    assert members["ent"].aspect_gate.weight.grad.abs().sum() > 0


def test_the_ablations_change_only_the_aspect_vectors(small):
    documents = list(small.classifying().validation)[:3]
    real, shuffled, none = (
        small.classifying({"model.aspect_vectors": kind}).collator(documents, ["ent"], "cpu")["ent"]
        for kind in ("real", "shuffled", "none")
    )
    assert real.aspects == shuffled.aspects == none.aspects
    assert not torch.equal(real.batch.aspects, shuffled.batch.aspects)
    assert shuffled.batch.aspects.any()
    assert not none.batch.aspects.any()
    longer = small.classifying({"model.aspect_length": 8}).collator(documents, ["ent"], "cpu")
    torch.testing.assert_close(longer["ent"].batch.aspects, 8 * real.batch.aspects)


@settings(max_examples=20)
@given(title=st.sampled_from(["", ARTICLES[0].title, "😀 Two. Sentences"]), noise=st.text())
def test_an_explanation_points_into_the_text(predictor, title, noise):
    text = f"😀 {noise[:12]}\r\n\r\nBy Tam Okoro, CNN\n\n{ARTICLES[0].text}"
    explanation = predictor.explain(Article(text, title=title))
    sentences = explanation["sentences"]
    words = [word for sentence in sentences for word in sentence["words"]]
    assert words
    assert all(text[part["start"] : part["end"]] == part["text"] for part in sentences + words)
    assert not any("Okoro" in sentence["text"] for sentence in sentences)
    total = explanation["title_weight"] + sum(sentence["weight"] for sentence in sentences)
    assert total == pytest.approx(1, abs=1e-4)
    for aspect in explanation["aspects"]:
        assert all(text[span["start"] : span["end"]].istitle() for span in aspect["spans"])
        assert all(0 <= one["sentence"] < len(sentences) for one in aspect["evidence"])


def test_an_explanation_has_the_predictions_answer_and_a_row_for_a_stranger(predictor):
    stranger = "Critics said Mayor Ysolde Brackwater lied. Brackwater denied it."
    article = replace(ARTICLES[0], text=f"{stranger} {ARTICLES[0].text[:200]}")
    explanation, (answer,) = predictor.explain(article), predictor.predict(article)
    assert explanation["probabilities"] == pytest.approx(answer["probabilities"])
    (row,) = (row for row in explanation["aspects"] if row["name"] == "Ysolde Brackwater")
    assert {one["sentence"] for one in row["evidence"]} == {0, 1}
    assert predictor.explain("Too short.").keys() == {"id", "error"}
