import json
import tracemalloc
from dataclasses import replace
from itertools import cycle, islice

import pytest
from sklearn.metrics import accuracy_score, f1_score

from mean_ray.cli.evaluation_view import show_evaluation, warn_of_training_articles
from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen
from mean_ray.evaluation.metrics import evaluate
from tests.evaluation.answers import LABELS, random_answers, true_and_predicted

ANSWERED = random_answers()
KNOWN = {"paper2.example", "paper3.example"}
SEEN = Seen.of([article for article, _ in ANSWERED if article.outlet in KNOWN][:30])


def test_each_outlet_has_its_own_figures_largest_first():
    outlets = evaluate(ANSWERED, LABELS, SEEN)["by_outlet"]
    sizes = [own["n"] for own in outlets.values()]
    assert sizes == sorted(sizes, reverse=True) and sum(sizes) == len(ANSWERED)
    for name, own in outlets.items():
        true, predicted = true_and_predicted([row for row in ANSWERED if row[0].outlet == name])
        assert own["accuracy"] == pytest.approx(accuracy_score(true, predicted))
        assert own["predicted"] == {label: predicted.count(label) for label in LABELS}
        assert own["seen"] == (name in KNOWN)


def test_the_gap_is_seen_minus_unseen_without_articles_of_no_outlet():
    figures = evaluate([*ANSWERED, (Article("New.", label="a"), ANSWERED[0][1])], LABELS, SEEN)
    seen, unseen = figures["seen_outlets"], figures["unseen_outlets"]
    for side, known in ((seen, True), (unseen, False)):
        rows = [row for row in ANSWERED if (row[0].outlet in KNOWN) == known]
        pair = true_and_predicted(rows)
        expected = [len(rows), accuracy_score(*pair), f1_score(*pair, average="macro")]
        assert [side["n"], side["accuracy"], side["macro_f1"]] == pytest.approx(expected)
        assert side["ece"] == pytest.approx(evaluate(rows, LABELS)["calibration"]["ece"])
    assert figures["outlet_gap"] == {
        k: seen[k] - unseen[k] for k in ("accuracy", "macro_f1", "ece")
    }
    assert json.loads(json.dumps(figures, allow_nan=False)) == figures


def test_there_is_no_gap_and_no_warning_when_nothing_was_seen(capsys):
    figures = evaluate(ANSWERED, LABELS)
    assert (figures["outlet_gap"], figures["seen_outlets"]["accuracy"]) == (None, None)
    warn_of_training_articles(figures)
    assert capsys.readouterr().err == ""


def test_the_view_is_brief_and_the_warning_is_on_standard_error(capsys):
    figures = evaluate(ANSWERED, LABELS, SEEN)
    warn_of_training_articles(figures)
    warning = capsys.readouterr()
    assert warning.out == "" and "30 of these 400 articles" in warning.err
    show_evaluation(figures)
    shown = capsys.readouterr().out
    assert shown.count(".example") == 8 and "of 12 outlets; --json has all" in shown
    assert f"{figures['outlet_gap']['accuracy']:+.1%}" in shown
    assert f"Calibration error {figures['calibration']['ece']:.3f}" in shown


def test_a_side_of_only_refusals_has_no_calibration_and_its_name_stays_text(capsys):
    refused = Article("", label="a", outlet="[red]\x1b[2j")
    figures = evaluate([ANSWERED[0], (refused, {"error": "empty"})], LABELS, Seen.of([refused]))
    assert (figures["seen_outlets"]["accuracy"], figures["outlet_gap"]["ece"]) == (0, None)
    show_evaluation(figures)
    assert "[red]\\x1b[2j*" in capsys.readouterr().out


def test_memory_does_not_grow_with_articles_that_have_no_outlet():
    def peak(count):
        rows = islice(cycle(ANSWERED), count)
        tracemalloc.start()
        evaluate(((replace(article, outlet=None), answer) for article, answer in rows), LABELS)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(400) + 30_000 > peak(6000)
