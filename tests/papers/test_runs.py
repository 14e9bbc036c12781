import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from benchmarks import aspects
from mean_ray.bundle import Bundle
from mean_ray.corpus.sample import sample_articles
from mean_ray.entities.linker import AliasLinker
from mean_ray.errors import MeanRayError
from mean_ray.papers import runs
from mean_ray.papers.budgets import BUDGETS
from mean_ray.papers.outcomes import WHOLE, Outcome
from mean_ray.papers.plan import Plan
from mean_ray.papers.results import accuracy
from mean_ray.papers.tables import TABLES, Row, rows_of
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.training.preparation import Preparation
from mean_ray.workflows import reproduce
from mean_ray.workflows.reproduce import Reproduction, Sheet
from tests.systems.regression.articles import articles

TABLE, TRIAL = TABLES["mean-semeval"], BUDGETS["trial"]["semeval"]


def on_the_sample(changes):
    corpus, test = (list(sample_articles(split)) for split in ("train", "test"))
    test = [test[0], replace(test[1], text="Too short.", title=""), *test[2::8]]
    return Plan(TABLE, replace(TRIAL, articles=60), corpus, test, changes)


def trained(training, folder):
    work = Location.of(folder)
    return runs.run(training, runs.link(training, work), work)


def test_a_training_has_the_linear_members_that_its_settings_name(small, tmp_path):
    """These networks cannot learn, so only a linear member can be right."""
    corpus = [replace(one, text=f"{one.text} Case {one.id}.") for one in articles(100, seed=0)]
    changes = small.settings | {"train.learning_rate": 1e-8, "linear.members": "lexical"}
    plan = Plan(TABLE, TRIAL, corpus, articles(12, 1), changes)
    (training,) = plan.line(Row("MEAN", "mean")).trainings
    labels = trained(training, tmp_path).labels
    assert accuracy(training.fold.test, labels["test"][WHOLE]) == 1
    assert accuracy(training.fold.test, labels["test"]["ent"]) < 1
    assert accuracy(training.fold.reported, labels["fold_at_its_best"][WHOLE]) == 1


def test_a_stopped_training_ends_as_an_unbroken_one_does(small, tmp_path, monkeypatch, capsys):
    schedule = {"epochs": 3, "patience": 3, "batch_size": 8, "learning_rate": 0.05}
    plan = on_the_sample(small.settings | {f"train.{name}": own for name, own in schedule.items()})
    (training,) = plan.line(Row("HLSTM", "hlstm")).trainings
    peeked = []

    def noting(articles, labels):
        peeked.append(labels)
        if len(peeked) == 5:  # After the second run's second checkpoint.
            raise KeyboardInterrupt
        return accuracy(articles, labels)

    monkeypatch.setattr(runs, "accuracy", noting)
    unbroken = trained(training, tmp_path)
    with pytest.raises(KeyboardInterrupt):
        trained(training, tmp_path)
    resumed = trained(training, tmp_path)
    assert "Resuming after epoch 2." in capsys.readouterr().err
    assert [peeked[3], *peeked[5:]] == peeked[:3]
    assert (resumed.labels, resumed.history) == (unbroken.labels, unbroken.history)


@pytest.mark.usefixtures("in_a_new_folder")
def test_a_table_goes_on_from_its_output_alone_and_links_a_fold_once(small, monkeypatch):
    plan = on_the_sample(small.settings | {"train.epochs": 2})
    lines = [plan.line(row) for row in TABLE.rows if row.preset in ("hlstm", "mean", "cnn")]
    linked, plans = [], []
    link, make_plan, run = AliasLinker.link, Preparation.plan, runs.run
    monkeypatch.setattr(
        AliasLinker, "link", lambda self, own: linked.extend(own) or link(self, own)
    )
    monkeypatch.setattr(Preparation, "plan", lambda *given: plans.append(1) or make_plan(*given))

    def stopping(training, *rest):
        if training.preset == "cnn":
            raise KeyboardInterrupt
        return run(training, *rest)

    def reproduction(out):
        return Reproduction("table", [Sheet("table", TABLE, lines)], Location.of(out))

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(runs, "run", stopping)
        reproduction("here/out").run()
    (training,) = lines[-1].trainings
    fold = training.fold
    assert len(plans) == 1
    scored = [article.content for article in fold.scored if not article.refusal]
    assert [tokens.text for tokens in linked if tokens.text in scored] == scored
    partly = Path("here/out/table.md").read_text().splitlines()
    assert "| CNN_Glove | 79.6 |  |  |  | not run |" in partly

    shutil.copytree("here/out/trainings", "there/out/trainings")
    assert reproduction("there/out").cost().startswith("1 of 3 trainings to do")
    whole = reproduction("there/out").run()
    assert "not run" not in whole
    assert [line for line in partly if "not run" not in line and line not in whole] == []
    assert not list(Path("there/mean-ray-work").glob("pretrained-*"))

    # The model that it leaves gives the recorded answers, and can be examined.
    bundle = Bundle.load(runs.model_folder(training, Location.of("here/mean-ray-work")))
    outcome = Outcome.load(Location.of(f"here/out/trainings/{training.file_name}.json"), training)
    answers = [answer.get("label") for answer in Predictor(bundle).predict(fold.test)]
    assert answers == outcome.labels["test"][WHOLE]
    assert answers.count(None) == 1
    checks = aspects.measure(bundle, fold.test)
    assert checks["pretraining"]["entity_accuracy"] == round(
        outcome.pretraining["entity_accuracy"], 3
    )
    assert 0 <= checks["attention"]["ent"]["distance"] < 1


@pytest.mark.usefixtures("in_a_new_folder")
def test_a_table_keeps_the_rows_of_earlier_runs_that_had_its_settings(monkeypatch):
    monkeypatch.setattr(reproduce, "open_corpus", lambda name: articles(40, seed=len(name)))
    out = Location.of("out")

    def titles(presets, changes):
        rows = rows_of("mean-semeval", presets)
        sheets = reproduce.sheets_of(rows, "trial", changes, 0, 1, out)
        lines = Reproduction("table", sheets, out).run().splitlines()
        return [line.split(" | ")[0].removeprefix("| ") for line in lines[4:]]

    assert titles("tfidf", {}) == ["TF-IDF"]
    assert titles("majority", {}) == ["Majority", "TF-IDF"]
    assert titles("majority", {"seed": 1}) == ["Majority"]
    *_, last = files = (out / "trainings").files()
    assert len(files) == 3

    last.write_bytes(b"{")
    sheets = reproduce.sheets_of(rows_of("mean-semeval", "tfidf"), "trial", {}, 0, 1, out)
    with pytest.raises(MeanRayError, match="is damaged"):
        Reproduction("table", sheets, out).cost()
