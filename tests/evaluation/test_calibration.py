import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import brier_score_loss

from mean_ray.corpus.article import Article
from mean_ray.evaluation.metrics import evaluate
from tests.evaluation.answers import LABELS, literal_interval, random_answers, true_and_predicted


@pytest.mark.parametrize("outlets", [12, 0])
def test_figures_equal_scikit_learns_and_a_literal_bootstrap(outlets):
    answered = random_answers(outlets=outlets)
    true, predicted = true_and_predicted(answered)
    probabilities = np.array([list(answer["probabilities"].values()) for _, answer in answered])
    confidence, right = probabilities.max(axis=1), np.array(true) == predicted

    def ece(rows):
        places = (confidence[rows] * 10).astype(int)
        return np.abs(np.bincount(places, (confidence - right)[rows])).sum() / len(rows)

    figures = evaluate(answered, LABELS)["calibration"]
    filled = [[own["accuracy"], own["confidence"]] for own in figures["bins"] if own["n"]]
    assert np.allclose(np.transpose(filled), calibration_curve(right, confidence, n_bins=10))
    assert figures["brier"] == pytest.approx(brier_score_loss(true, probabilities))
    assert figures["ece"] == pytest.approx(ece(np.arange(len(true))))
    expected = literal_interval(ece, [article for article, _ in answered])
    assert figures["ece_interval"] == pytest.approx(expected, abs=0.01)


def test_a_bin_holds_its_upper_edge_and_a_refusal_is_in_none():
    article, refusal = Article("Text.", label="A"), {"error": "the article is empty"}
    answers = [{"label": "a", "probabilities": {"a": p, "b": 1 - p}} for p in (0.5, 0.7, 1.0)]
    figures = evaluate([(article, a) for a in [*answers, refusal]], LABELS)["calibration"]
    assert [own["high"] for own in figures["bins"] if own["n"]] == [0.5, 0.7, 1]
    assert (figures["n"], figures["ece"]) == (3, pytest.approx(0.8 / 3))
    assert evaluate([(article, refusal)], LABELS)["calibration"] is None
