"""When `predict` and `score` turn to Ray, and their work files. None of this starts it."""

import json
import os
import pickle
import subprocess
import sys
import time
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import ray

import mean_ray
from mean_ray.cli.main import main
from mean_ray.cli.writers import WRITERS
from mean_ray.config.settings import configure
from mean_ray.corpus import pieces
from mean_ray.corpus.readers import read_rows
from mean_ray.corpus.sample import sample_articles
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.systems import profile_of
from mean_ray.training.executor import InProcess
from mean_ray.workflows.executors import PredictionCost
from mean_ray.workflows.score import AnswerFiles
from tests.answers import assert_same_answers
from tests.on_ray.processes import ROOT

ROWS = [{"id": a.id, "text": a.text, "desk": a.outlet} for a in sample_articles("test")][:12]


@pytest.fixture(autouse=True)
def folder(small, tmp_path, monkeypatch):
    """A shard holds about three of the rows."""
    (tmp_path / "model").symlink_to(small.model)
    (tmp_path / "news.jsonl").write_text("\n".join(map(json.dumps, ROWS)))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MEAN_RAY_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MEAN_RAY_WORKERS", raising=False)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(ray, "init", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr(PredictionCost, "shard_characters", 2000)


@pytest.fixture
def large(monkeypatch):
    """Every input has work files, which this process fills in Ray's place."""
    monkeypatch.setenv("MEAN_RAY_WORKERS", "1")
    monkeypatch.setattr(PredictionCost, "executor", lambda *_: nullcontext(InProcess()))


@pytest.mark.parametrize(
    ("changes", "cpus", "on_cluster", "few", "many"),
    [
        ({}, 2, False, 10e6, 25e6),
        ({}, 1, False, 60e6, 140e6),
        ({}, 1, True, 5e6, 11e6),
        ({"encoder.name": "any", "encoder.layers": 4}, 2, False, 500e3, 700e3),
        ({"model.members": "bert"}, 2, False, 400e3, 700e3),
        ({"system": "features", "features.groups": "sentence_encoder"}, 2, False, 500e3, 700e3),
        ({"system": "features", "features.groups": "tfidf"}, 2, False, 15e6, 30e6),
        ({"system": "features", "features.groups": "degrees"}, 2, False, 2.5e6, 3.5e6),
        ({"model.width": 300}, 2, False, 2e6, 3.5e6),
    ],
)
def test_large_depends_on_the_model_and_the_cpus(changes, cpus, on_cluster, few, many):
    cost = replace(PredictionCost.of(profile_of(configure(changes)), on_cluster), cpus=cpus)
    assert (cost.is_large(few), cost.is_large(many)) == (False, True)


def test_a_gpu_needs_ray_only_on_a_cluster_or_for_a_long_job():
    profile = profile_of(configure({"encoder.name": "any", "encoder.layers": 4}))
    here, on_cluster = (PredictionCost.of(profile, own, on_gpu=True) for own in (False, True))
    assert [here.is_large(10e6), here.is_large(100e6), on_cluster.is_large(1)] == [
        False,
        True,
        True,
    ]


def test_the_user_can_overrule_that(monkeypatch):
    profile = profile_of(configure({}))
    monkeypatch.setenv("MEAN_RAY_WORKERS", "0")
    assert not PredictionCost.of(profile).is_large(10**12)
    monkeypatch.setenv("MEAN_RAY_WORKERS", "all")
    with pytest.raises(mean_ray.MeanRayError, match="whole number"):
        PredictionCost.of(profile)


def test_a_large_input_is_saved_like_a_small_one(request, tmp_path):
    (tmp_path / "more.csv").write_text(f'Ref,text\n1,"{ROWS[0]["text"]}"\n2,Too,many\n3,Short.\n')
    predict = ["predict", "model", "news.jsonl", "more.csv", "--out"]
    assert main([*predict, "small.csv"]) == 0
    assert not (tmp_path / "cache").exists()
    request.getfixturevalue("large")
    assert main([*predict, "large.csv"]) == 0
    assert list((tmp_path / "cache/unfinished-predictions").iterdir()) == []
    small, large = (list(read_rows(Location.of(name))) for name in ("small.csv", "large.csv"))
    for rows in (small, large):
        for row in rows:
            for name in ("probability_left", "probability_right"):
                number = float(row[name] or 0)
                row[name] = pytest.approx(number, abs=1e-5) if rows is small else number
    assert len(large) == 15
    assert large == small


@pytest.mark.usefixtures("large")
def test_a_failed_write_keeps_the_answers_for_a_week(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError("the disk is full")

    monkeypatch.setitem(WRITERS, ".csv", fail)
    predict = ["predict", "model", "news.jsonl", "--out"]
    assert main([*predict, "out.csv"]) == 1
    with monkeypatch.context() as patch:
        patch.setattr(Predictor, "stream", lambda *_: pytest.fail("an article was read again"))
        assert main([*predict, "out.jsonl"]) == 0
    assert main([*predict, "out.csv"]) == 1
    (work,) = tmp_path.glob("cache/unfinished-predictions/*")
    os.utime(work, (0, time.time() - 8 * 86_400))
    assert main([*predict, "other.jsonl", "--precision", "bf16"]) == 0
    assert not work.exists()


def test_a_small_score_redoes_only_what_is_missing(tmp_path, monkeypatch):
    score = ["score", "model", "news.jsonl", "--out", "scores"]
    assert main(score) == 0
    files = sorted(tmp_path.glob("scores/*.jsonl"))
    written = files[0].stat().st_mtime_ns
    files[1].unlink()
    monkeypatch.setattr(PredictionCost, "shard_characters", 5000)
    assert main(score) == 0
    lines = "".join(file.read_text() for file in files).splitlines()
    assert_same_answers(map(json.loads, lines), mean_ray.load("model").predict(ROWS))
    assert files[0].stat().st_mtime_ns == written
    assert sorted((tmp_path / "scores").iterdir()) == [*files, tmp_path / "scores/scores.json"]
    monkeypatch.setattr(AnswerFiles, "fill", lambda *_: pytest.fail("it staged again"))
    assert main(score) == 0


def contents(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*.*")}


@pytest.mark.parametrize("verb", [["score", "model"], ["prepare", "--set=linking.ner_words=0"]])
def test_reading_in_slices_gives_the_same_files(verb, tmp_path, monkeypatch):
    rows = [*ROWS[:5], ROWS[5] | {"text": "Too short."}, *ROWS[6:]]
    pq.write_table(pa.Table.from_pylist(rows), "news.parquet")
    assert main([*verb, "news.parquet", "--out", "whole"]) == 0
    monkeypatch.setattr(pieces, "SMALL_BYTES", 0)
    monkeypatch.setattr(pieces, "PIECE_ROWS", 4)
    assert main([*verb, "news.parquet", "--out", "sliced"]) == 0
    assert contents(tmp_path / "sliced") == contents(tmp_path / "whole")


def test_a_score_that_ends_while_reading_does_not_hold_its_folder(tmp_path):
    (tmp_path / "short.txt").write_text("Too short.")
    assert main(["score", "model", "short.txt", "--out", "scores"]) == 1
    assert not (tmp_path / "scores").exists()
    # As one that is killed leaves it.
    Location.of("scores/scores.json").write_json({"format": 1, "finished": False})
    Location.of("scores/.staging/text.parquet").write_bytes(b"")
    assert main(["score", "model", "news.jsonl", "--out", "scores"]) == 0
    assert not (tmp_path / "scores/.staging").exists()
    finished = contents(tmp_path / "scores")
    assert main(["score", "model", "sample:test", "--out", "scores"]) == 1
    assert contents(tmp_path / "scores") == finished


def test_predicting_and_scoring_import_nothing_heavy_of_their_own():
    script = (
        "import sys, mean_ray.address, mean_ray.predictor; before = set(sys.modules);"
        "import mean_ray.workflows.predict; print(*set(sys.modules) - before)"
    )
    added = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True).split()
    assert "mean_ray.workflows.score" in added
    heavy = ("torch", "ray", "mlflow", "mean_ray.training", "mean_ray.models.devices")
    assert [name for name in added if name.startswith(heavy)] == []


def test_word_vectors_travel_as_a_buffer_that_workers_can_share(small):
    """Ray keeps such buffers in shared memory, and copies the rest of a pickle to each worker."""
    buffers = []
    pickle.dumps(mean_ray.load("model"), protocol=5, buffer_callback=buffers.append)
    table = small.parts().words.vectors.table
    assert any(np.array_equal(np.asarray(buffer), table) for buffer in buffers)
