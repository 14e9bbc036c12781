import json
import sys
from dataclasses import asdict, replace
from pathlib import Path
from types import SimpleNamespace

import mlflow
import pytest
import torch

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.cli.main import main
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.shards import table_of
from mean_ray.storage import Location
from mean_ray.systems.networks.contextual import Projection
from tests.on_ray.processes import bare_environment, run
from tests.small import with_random_weights

MODELS = {
    "fast": ["distil", "teacher", "text.parquet", "--set=train.epochs=1"],
    "tfidf": ["train", "sample:test", "--preset=tfidf"],
}


@pytest.fixture(scope="module")
def done(small, tmp_path_factory):
    """The sample stands in for AllSides. On one Ray: a table in two goes, and two models."""
    folder = tmp_path_factory.mktemp("papers")
    for split in ("train", "test"):
        table = table_of(list(sample_articles(split)))
        Location.of(folder / f"data/allsides/{split}.parquet").write_table(table)
    unlabelled = [replace(article, label=None) for article in sample_articles("test")]
    Location.of(folder / "text.parquet").write_table(table_of(unlabelled))
    teacher = small.untrained({"encoder.name": str(small.encoder), "encoder.layers": 1})
    teacher = replace(teacher, projection=Projection(torch.zeros(16), torch.eye(16)))
    provenance = {"data": asdict(small.corpus.summary)}
    Bundle(with_random_weights(teacher), provenance).save(Location.of(folder / "teacher"))
    reproduce = ["reproduce", "mean-allsides", "--budget=trial", "--set=linking.ner_words=0"]
    reproduce += [f"--set=vectors={small.settings['vectors']}"]
    commands = [
        [*reproduce, "--systems=mean"],
        [*reproduce, "--systems=mean,majority", "--seeds=2"],
        *([*command, f"--out={name}"] for name, command in MODELS.items()),
    ]
    environment = bare_environment(folder) | {"MEAN_RAY_DATA": str(folder / "data")}
    script = Path(__file__).with_name("verbs_on_one_ray.py")
    command = run([sys.executable, script, json.dumps(commands)], folder, environment)
    return SimpleNamespace(folder=folder, out=command.out, err=command.err)


def test_a_table_states_its_cost_and_reuses_finished_cells(done):
    assert done.err.index("1 of 1 trainings to do: about") < done.err.index("Training ...")
    assert "3 of 4 trainings to do" in done.err
    assert done.err.count("mean, fold 1, seed 0:") == 1


def test_a_table_has_our_figure_beside_the_papers(done):
    stem = done.folder / "reproduction/mean-allsides-trial"
    majority, *_, ensemble = json.loads(stem.with_suffix(".json").read_text())
    assert majority["ours"][2]["value"] == pytest.approx(50, abs=15)
    value, (low, high) = (ensemble["ours"][0][key] for key in ("value", "interval"))
    assert low <= value <= high
    assert f"| MEAN_Glove_Ensemble | 80.6 | 79.6 | {value:.1f} (" in done.out
    assert stem.with_suffix(".md").read_text() in done.out
    assert stem.with_suffix(".png").read_bytes().startswith(b"\x89PNG")


def test_each_cell_is_a_run_in_mlflow(done):
    store = mlflow.MlflowClient(f"sqlite:///{done.folder}/mlflow.db")
    runs = store.search_runs([store.get_experiment_by_name("mean-ray").experiment_id])
    cells = {run.info.run_name: run for run in runs if "mlflow.parentRunId" in run.data.tags}
    assert len(cells) == 4
    assert {"train/ent_loss", "test/rel_accuracy"} < cells[
        "mean, fold 1, seed 1"
    ].data.metrics.keys()
    assert {run.info.status for run in runs} == {"FINISHED"}


def test_a_student_learns_from_text_without_labels(done):
    student, teacher = map(mean_ray.load, (done.folder / "fast", done.folder / "teacher"))
    assert student.labels == teacher.labels
    assert student.description["teacher"] == teacher.description["digest"]
    assert "Agreement with the teacher" in done.out
    card = (done.folder / "fast/README.md").read_text()
    assert "no labels" in card
    assert not student.description["settings"]["encoder.name"]
    assert student.predict(next(iter(sample_articles("train"))))[0]["aspects"]


@pytest.mark.usefixtures("in_a_new_folder")
@pytest.mark.parametrize("name", MODELS)
def test_this_process_trains_the_model_that_ray_does(done, name):
    for given in ("teacher", "text.parquet"):
        Path(given).symlink_to(done.folder / given)
    assert main([*MODELS[name], "--out=here"]) == 0
    articles = list(sample_articles("train"))[:8]
    here, on_ray = mean_ray.load("here"), mean_ray.load(done.folder / name)
    assert here.predict_proba(articles) == pytest.approx(on_ray.predict_proba(articles), abs=1e-4)
