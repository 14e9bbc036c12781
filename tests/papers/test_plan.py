from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from mean_ray.corpus.sample import sample_articles
from mean_ray.papers.plan import Plan
from mean_ray.papers.results import WHOLE, Outcome, Result, figures, markdown, plot
from mean_ray.papers.tables import BUDGETS, TABLES

CORPUS, TEST = (list(sample_articles(split)) for split in ("train", "test"))


def planned(name, budget, **changes):
    table = TABLES[name]
    plan = replace(Plan(table, BUDGETS[budget][table.corpus], CORPUS, TEST, {}), **changes)
    return plan, {row.title: plan.line(row, lambda config: config) for row in table.rows}


def keys(line):
    return [training.key for training in line.trainings]


def test_semevals_folds_are_those_of_jiang_et_al():
    plan, _ = planned("mean-semeval", "full")
    labels = [article.label for article in CORPUS]
    expected = StratifiedKFold(10, shuffle=True, random_state=7).split(labels, labels)
    for fold, (_, reported) in zip(plan.folds, expected, strict=True):
        assert fold.reported == [CORPUS[n] for n in reported]
        assert not {a.id for a in fold.reported} & {a.id for a in fold.training}


def test_rows_and_tables_share_their_trainings():
    _, rows = planned("mean-allsides", "reduced")
    _, ablations = planned("mean-ablation", "reduced")
    assert keys(rows["MEAN_Glove_REL"]) == keys(ablations["MEAN_Glove_ENT"])
    assert keys(rows["HLSTM"]) == keys(ablations["Without both"])
    assert keys(rows["HLSTM"]) != keys(ablations["Without entity vectors"])


def test_a_row_tells_of_every_reduction_and_the_full_budget_has_none():
    _, full = planned("mean-semeval", "full", seeds=2)
    assert full["BERT"].notes == []
    assert full["HLSTM"].trainings[0].config.model.width == 300
    assert len(set(keys(full["HLSTM"]))) == 20
    _, small = planned("mean-semeval", "trial", most_folds=2, changes={"model.dropout": "0.1"})
    assert small["HLSTM"].notes == [
        "stand-in en_core_web_lg",
        "width 8, rate 0.003, epochs ≤ 1",
        "2 of 10 folds",
        "100 articles",
        "model.dropout=0.1",
    ]


def test_a_row_shows_its_own_member_and_a_refusal_is_wrong():
    plan, rows = planned("mean-semeval", "trial")
    (training,) = rows["MEAN_Glove_ENT"].trainings

    def labels(articles):
        right, other = [None, *(a.label for a in articles[1:])], {"left": "right", "right": "left"}
        return {"ent": right, "rel": [other.get(label) for label in right], WHOLE: right}

    fold, test = labels(training.fold.reported), labels(training.fold.test)
    outcome = Outcome({"fold_at_its_best": fold, "fold": fold, "test": test}, [], 0)
    outcomes = {training.key: outcome}
    lines = [rows[f"MEAN_Glove_{name}"] for name in ("ENT", "REL", "Ensemble")]
    results = [Result(line, figures(line, plan.table.columns, outcomes)) for line in lines]
    values = np.array([[figure.value for figure in own] for _, own in results])
    assert values == pytest.approx(np.array([[90, 90, 97.5], [0, 0, 0], [90, 90, 97.5]]))
    assert "| MEAN_Glove_REL | 80.8 | 0.0 (0–" in markdown(plan.table, results)
    assert plot(plan.table, results).startswith(b"\x89PNG")


def test_quoted_rows_are_marked():
    assert "| The task's winner | 82.2 | 87.1 | 75.5 | 80.9 |  |  |  |  | quoted, not run |" in (
        markdown(TABLES["vernon"], [])
    )


def test_other_vectors_under_the_same_name_are_other_trainings(tmp_path):
    def keys_with(vectors):
        (tmp_path / "vectors.txt").write_text(vectors)
        _, rows = planned("mean-semeval", "trial", changes={"vectors": f"{tmp_path}/vectors.txt"})
        return set(keys(rows["MEAN_Glove_ENT"]))

    assert keys_with("news 1 2").isdisjoint(keys_with("news 1.5 2"))
