import numpy as np
import pytest
from sklearn.metrics import accuracy_score, f1_score

from mean_ray.evaluation.paired import paired_difference
from tests.evaluation.answers import LABELS, literal_interval, random_answers, true_and_predicted


@pytest.mark.parametrize("outlets", [12, 0])
def test_differences_equal_scikit_learns_and_a_literal_bootstrap(outlets):
    answered = random_answers(outlets=outlets)
    articles, answers = zip(*answered, strict=True)
    true, first = map(np.array, true_and_predicted(answered))
    second = np.where(np.arange(len(true)) % 3, first, "a")
    baseline = [{"label": label} for label in second]
    figures = paired_difference(zip(articles, answers, baseline, strict=True), LABELS)

    def f1(guess, rows):
        pairs = [(true[rows] == label, guess[rows] == label) for label in LABELS]
        return np.mean([2 * (t & g).sum() / (t.sum() + g.sum()) for t, g in pairs])

    gains = (first == true).astype(int) - (second == true)
    for key, score, literal in [
        ("accuracy", accuracy_score, lambda rows: gains[rows].mean()),
        (
            "macro_f1",
            lambda *pair: f1_score(*pair, average="macro"),
            lambda rows: f1(first, rows) - f1(second, rows),
        ),
    ]:
        assert figures[key] == pytest.approx(score(true, first) - score(true, second))
        expected = literal_interval(literal, articles)
        assert figures["intervals"][key] == pytest.approx(expected, abs=0.012)


def test_outlets_that_are_hard_for_both_do_not_widen_the_interval():
    figures = paired_difference([(a, answer, answer) for a, answer in random_answers()], LABELS)
    assert figures["intervals"] == {"accuracy": [0, 0], "macro_f1": [0, 0], "resampled": "outlets"}
