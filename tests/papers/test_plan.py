from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.papers.budgets import BUDGETS, ORDER
from mean_ray.papers.cost import own_seconds, seconds_of_each
from mean_ray.papers.outcomes import WHOLE, Outcome
from mean_ray.papers.plan import Plan
from mean_ray.papers.results import differences, result
from mean_ray.papers.tables import GROUPS, TABLES, rows_of
from mean_ray.papers.views import markdown, plot
from mean_ray.storage import Location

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
    results = [result(line, plan.table.columns, outcomes) for line in lines]
    values = np.array([[figure.value for figure in own] for _, own in results])
    assert values == pytest.approx(np.array([[90, 90, 97.5], [0, 0, 0], [90, 90, 97.5]]))
    assert "| MEAN_Glove_REL | 80.8 | 0.0 (0–" in markdown(plan.table, results)
    assert plot(plan.table, results).startswith(b"\x89PNG")


def answering(training, **wrong_every):
    """Each member is right, but for every so many articles."""
    other = {"left": "right", "right": "left"}

    def labels(articles):
        return {
            member: [a.label if (n + 1) % step else other[a.label] for n, a in enumerate(articles)]
            for member, step in wrong_every.items()
        }

    parts = ("fold_at_its_best", "fold", "test")
    return Outcome({part: labels(training.fold.of(part)) for part in parts}, [], 0)


def test_a_claim_is_judged_on_the_folds_that_both_rows_have_finished():
    plan, rows = planned("mean-semeval", "trial", most_folds=3)
    hlstm, mean = rows["HLSTM"].trainings, rows["MEAN_Glove_ENT"].trainings
    outcomes = {
        hlstm[0].key: answering(hlstm[0], whole=1),
        hlstm[1].key: answering(hlstm[1], whole=2),
        mean[1].key: answering(mean[1], whole=5, ent=5, rel=2)._replace(version="0.0.1"),
    }
    lines = [*rows.values()]
    paired = differences(plan.table, lines, outcomes)
    by_rows = {(one.claim.better, one.claim.worse): one for one in paired}
    entities = by_rows["MEAN_Glove_ENT", "HLSTM"]
    assert (entities.pairs, entities.paper) == (1, [pytest.approx(82.65 - 81.58)])
    for value, (low, high) in entities.figures:
        assert low < value == pytest.approx(80 - 50)
        assert value < high
    # Two rows that answer alike differ in no resample, however unsure each one's own figure is.
    assert by_rows["MEAN_Glove_Ensemble", "MEAN_Glove_ENT"].figures == [(0, (0, 0))] * 3

    results = [result(line, plan.table.columns, outcomes) for line in lines]
    text = markdown(plan.table, results, paired)
    assert "| Entities help | MEAN_Glove_ENT minus HLSTM | +1.1 | +30.0 (" in text
    assert "| MEAN_ELMo_Ensemble minus BERT | +1.8 |  |  |  | not run |" in text
    assert "| BERT | 83.4 |  |  |  | not run |" in text
    assert "only 1 of 3 trainings finished; trained by mean-ray 0.0.1 |" in text
    assert plot(plan.table, results).startswith(b"\x89PNG")


@pytest.mark.parametrize("name", GROUPS["mean"])
def test_every_claim_names_rows_and_every_row_has_a_turn(name):
    rows = TABLES[name].rows
    named = {title for _, *titles in TABLES[name].claims for title in titles}
    assert named and named <= {row.title for row in rows}
    assert {row.preset for row in rows} <= set(ORDER)


def test_a_group_leaves_out_the_tables_that_lack_a_system():
    assert list(rows_of("mean", "cnn")) == ["mean-semeval"]
    with pytest.raises(MeanRayError, match="has no 'cnn'"):
        rows_of("mean-allsides", "cnn")


def test_the_large_budget_leaves_the_epoch_to_validation_and_takes_every_fold():
    _, rows = planned("mean-semeval", "large")
    for title in ("HLSTM", "CNN_ELMo", "MEAN_Glove_Ensemble", "MEAN_ELMo_Ensemble"):
        assert len(rows[title].trainings) == 10
        config = rows[title].trainings[0].config
        assert config.model.width >= 64
        assert config.train.epochs == 30
    assert "names and short descriptions for Wikipedia2Vec" in rows["MEAN_Glove_ENT"].notes


@pytest.mark.parametrize("budget", BUDGETS)
def test_bert_reads_at_least_256_subwords(budget):
    for name in ("mean-allsides", "mean-semeval"):
        assert planned(name, budget)[1]["BERT"].trainings[0].config.bert.length >= 256


def test_shared_work_is_counted_once():
    _, rows = planned("mean-allsides", "large")
    trainings = [rows[title].trainings[0] for title in ("MEAN_Glove_ENT", "HLSTM_Embed")]
    first, second = seconds_of_each(trainings)
    assert first > own_seconds(trainings[0])
    assert second == own_seconds(trainings[1])
    _, rows = planned("vernon", "large")
    both = [rows[title].trainings[0] for title in ("Glove+HF", "All handcrafted (HF)")]
    assert [*seconds_of_each(both)][1] == own_seconds(both[1])


def test_an_outcome_is_kept_whole_and_a_damaged_one_is_refused(tmp_path):
    (training,) = planned("mean-semeval", "trial")[1]["HLSTM"].trainings
    outcome, file = answering(training, whole=3), Location.of(tmp_path / "outcome.json")
    outcome.labels["test"][WHOLE][0] = None
    outcome.save(file, training)
    assert Outcome.load(file, training) == outcome
    saved = file.read_bytes()
    shorter, renamed = saved.replace(b'"-', b'"'), saved.replace(WHOLE.encode(), b"ent")
    for damaged in (shorter, renamed, b"<<<<<<< HEAD\n" + saved):
        file.write_bytes(damaged)
        with pytest.raises(MeanRayError, match="is damaged; remove it"):
            Outcome.load(file, training)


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


@pytest.mark.usefixtures("in_a_new_folder")
def test_folders_named_like_a_built_in_source_change_no_training():
    before = keys(planned("mean-semeval", "trial")[1]["HLSTM"])
    for name in ("legislators", "en_core_web_lg", "en_core_web_md"):
        Path(name).mkdir()
    assert keys(planned("mean-semeval", "trial")[1]["HLSTM"]) == before


@pytest.mark.parametrize("name", TABLES)
def test_a_tables_rows_read_the_same_text(name):
    _, rows = planned(name, "large")
    rows.pop("Majority", None)
    assert len({line.trainings[0].config.corpus.clean for line in rows.values()}) == 1
