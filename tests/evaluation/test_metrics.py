import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate

LABELS = ["a", "b", "c"]


def answered(true, guess, outlet=None):
    answer = {"label": guess} if guess else {"error": "the article is empty"}
    return Article("Text.", label=true, outlet=outlet), answer


@given(st.lists(st.tuples(st.sampled_from(LABELS), st.sampled_from(LABELS)), min_size=1))
def test_figures_equal_scikit_learns(pairs):
    figures = evaluate([answered(*pair) for pair in pairs], LABELS)
    true, guessed = zip(*pairs, strict=True)
    assert figures["accuracy"] == pytest.approx(accuracy_score(true, guessed))
    assert figures["macro_f1"] == pytest.approx(f1_score(true, guessed, average="macro"))
    assert figures["confusion_matrix"] == confusion_matrix(true, guessed, labels=LABELS).tolist()


def test_a_refused_article_is_wrong_and_an_unlabelled_one_is_counted():
    figures = evaluate([answered("A", "a"), answered("a", None), answered(None, "b")], LABELS)
    assert [figures[key] for key in ("n", "accuracy", "refused", "unlabelled")] == [2, 0.5, 1, 1]
    assert figures["per_class"]["a"] == {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}


def test_errors_that_cluster_by_outlet_widen_the_interval():
    rows = [("a", "ab"[outlet % 2], f"outlet {outlet}") for outlet in range(10) for _ in range(40)]
    by_outlet = evaluate([answered(*row) for row in rows], LABELS)["intervals"]
    by_article = evaluate([answered(*row[:2]) for row in rows], LABELS)["intervals"]
    assert (by_outlet["resampled"], by_article["resampled"]) == ("outlets", "articles")
    assert by_outlet["accuracy"] == pytest.approx([0.2, 0.8])
    assert by_article["accuracy"] == pytest.approx([0.451, 0.549], abs=0.01)


def test_a_label_that_the_model_lacks_is_an_error():
    with pytest.raises(MeanRayError, match="knows only a, b, c"):
        evaluate([answered("z", "a")], LABELS)


def test_a_few_right_answers_are_no_certainty():
    intervals = evaluate([answered("a", "a")] * 9, LABELS)["intervals"]
    assert intervals["accuracy"] == pytest.approx([0.701, 1], abs=1e-3)
