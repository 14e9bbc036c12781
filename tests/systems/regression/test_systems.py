import pickle
from dataclasses import replace

import lxml.etree
import lxml.html
import numpy as np
import pytest
from scipy.special import softmax

import mean_ray
from mean_ray.cli.views import show_explanation
from mean_ray.config.presets import FEATURE_SYSTEMS
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.systems.regression.doc2vec import Doc2Vec
from mean_ray.systems.regression.groups import Expanded
from mean_ray.training.executor import InProcess
from mean_ray.training.job import Job
from mean_ray.training.regression import RegressionRecipe
from mean_ray.workflows.report import report
from mean_ray.workflows.train import pretrain
from tests.answers import assert_same_answers
from tests.systems.regression.articles import LINES, articles, fitted

TRAINING, UNSEEN = articles(24, seed=0), articles(6, seed=1)
pytestmark = pytest.mark.usefixtures("lexicons")


@pytest.mark.parametrize("preset", FEATURE_SYSTEMS)
def test_it_learns_and_survives_saving(preset, small, tmp_path):
    own = {"vectors": small.settings["vectors"], "features.encoder": str(small.encoder)}
    bundle, cache = fitted(preset, TRAINING, tmp_path, own)
    bundle.save(Location.of(tmp_path / "model"))
    loaded = mean_ray.load(tmp_path / "model")

    answers = loaded.predict(UNSEEN)
    expected = ["plain" if preset == "majority" else one.label for one in UNSEEN]
    assert [answer["label"] for answer in answers] == expected
    from_cache = Predictor(replace(bundle, system=replace(bundle.system, cache=cache))).predict(
        TRAINING[:3]
    )
    assert_same_answers(loaded.predict(TRAINING[2::-1])[::-1], from_cache)
    for file in (tmp_path / "model").iterdir():
        assert file.suffix in (".json", ".parquet", ".safetensors")
        assert b"council met" not in file.read_bytes()

    explanation = loaded.explain(UNSEEN[0])
    logits = np.sum([[*one["contributions"].values()] for one in explanation["features"]], axis=0)
    # An explanation adds up a sentence's vector word by word, which rounds differently.
    assert softmax(logits) == pytest.approx([*answers[0]["probabilities"].values()], abs=1e-7)
    assert sum(one["weight"] for one in explanation["sentences"]) == pytest.approx(1)


@pytest.mark.parametrize("group", ["bias", "subjectivity", "word_vectors", "sentence_encoder"])
def test_the_tokens_account_for_a_whole_group(group, small, tmp_path):
    own = {"vectors": small.settings["vectors"], "features.encoder": str(small.encoder)}
    bundle, cache = fitted("tfidf", TRAINING[:9], tmp_path, own | {"features.groups": group})
    block, weights = bundle.system.blocks[group], bundle.system.weights[group]
    text = Expanded.of(cache.sources.tokenizer()(UNSEEN[0].text))
    values, effects = block.trace(text, cache.sources.measures([group])[group], weights)
    assert effects.sum(axis=0) == pytest.approx((block.row(values) @ weights)[0], abs=1e-3)


def test_three_labels_are_explained_by_feature_and_by_word(tmp_path, capsys):
    mixed = {"features.groups": "bias,tfidf"}
    bundle, _ = fitted("tfidf", articles(24, 0, tuple(LINES)), tmp_path, mixed)
    predictor = Predictor(bundle)
    unseen = articles(3, 1, tuple(LINES))
    assert [answer["label"] for answer in predictor.predict(unseen)] == list(LINES)

    explanation = predictor.explain(unseen[0])
    values = {one["name"]: one["value"] for one in explanation["features"]}
    assert values == {"biased words": 6, "words and word pairs": None, "before reading": None}
    calm, loud, *_ = explanation["sentences"]
    assert (calm["favours"], loud["favours"]) == ("plain", "angry")
    assert {"disgraceful", "regime"} <= {word["text"] for word in loud["words"]}
    show_explanation(explanation)
    assert "biased words" in capsys.readouterr().out


def test_it_answers_alike_with_the_read_only_arrays_of_a_ray_worker(tmp_path):
    bundle, _ = fitted(
        "tfidf", TRAINING[:2], tmp_path, {"features.groups": "degrees,doc2vec,tfidf"}
    )
    predictor, buffers = Predictor(bundle), []
    sent = pickle.dumps(predictor, protocol=5, buffer_callback=buffers.append)
    arrived = pickle.loads(sent, buffers=[bytes(buffer.raw()) for buffer in buffers])
    assert arrived.explain(UNSEEN[0]) == predictor.explain(UNSEEN[0])


def test_doc2vec_reads_a_long_article_to_its_end():
    rng = np.random.default_rng(0)
    model = Doc2Vec.fit([rng.integers(50, size=(2, 200)) for _ in range(5)], seed=0)
    opening = rng.integers(50, size=(2, 10_000))
    longer = np.hstack([opening, rng.integers(50, size=(2, 200))])
    assert model.vector(opening).tolist() == model.vector(opening).tolist()
    assert model.vector(opening).tolist() != model.vector(longer).tolist()


def test_one_article_of_a_label_is_enough_and_one_label_is_not(tmp_path):
    assert fitted("vernon-bias", TRAINING[:2], tmp_path)[0].system.labels == ["angry", "plain"]
    with pytest.raises(MeanRayError, match="two labels"):
        fitted("vernon-bias", TRAINING[1:3], tmp_path)


def test_the_cache_follows_the_text_and_the_lexicon(lexicons, tmp_path):
    bundle, cache = fitted("vernon-bias", TRAINING, tmp_path)
    bundle.save(Location.of(tmp_path / "model"))
    assert cache.lacks(replace(TRAINING[0], id="other", label=None)) == []
    assert cache.lacks(replace(TRAINING[0], title="Other")) == ["bias"]
    with pytest.raises(MeanRayError, match="not in the work folder"):
        cache(UNSEEN[0])
    job = Job(InProcess(), Location.of(tmp_path / "work"))
    RegressionRecipe.read_ahead([*UNSEEN, Article("")], bundle.system.config, job)
    assert cache.lacks(UNSEEN[0]) == []

    (lexicons / "bias-lexicon.txt").write_text("council")
    assert fitted("vernon-bias", TRAINING, tmp_path)[1].folders != cache.folders
    with pytest.raises(MeanRayError, match="not those that this was trained with"):
        mean_ray.load(tmp_path / "model")


def test_it_is_split_like_the_networks_and_refuses_their_steps(small, tmp_path):
    settings, corpus = FEATURE_SYSTEMS["tfidf"], small.corpus
    sides = RegressionRecipe(str(corpus.folder), settings).sides()
    counts = (corpus.summary.training, corpus.summary.validation)
    assert list(map(len, sides)) == [sum(own.values()) for own in counts]
    with pytest.raises(MeanRayError, match="no vectors to pretrain"):
        pretrain("sample", Location.of(tmp_path / "vectors"), settings)


def test_its_report_says_nothing_of_names(tmp_path):
    predictor = Predictor(fitted("vernon-bias", TRAINING, tmp_path)[0])
    (tmp_path / "news.csv").write_text("\n".join(["text", *(one.text for one in UNSEEN)]))
    out, *_ = report(predictor, str(tmp_path / "news.csv"), Location.of(tmp_path / "a.html"))
    page = lxml.html.fromstring(out.read_bytes())
    assert page.xpath("//section/@id") == ["outlets", "stories", "time", "extremes", "limits"]
    assert "disgraceful regime" in page.get_element_by_id("extremes").text_content()
    lxml.etree.strip_elements(page, "script")
    assert "person" not in page.body.text_content()
