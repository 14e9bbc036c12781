"""One real `mean-ray train`, on the private Ray that it starts."""

import ipaddress
import json
from itertools import product
from pathlib import Path

import mlflow
import pandas as pd
import psutil
import pytest

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.corpus.sample import LEFT, RIGHT, sample_articles, write_article
from mean_ray.storage import Location
from mean_ray.tracking.registry import log_bundle, register, resolve
from mean_ray.tracking.runs import tracked
from tests.answers import assert_same_answers


def is_loopback(ip):
    return ipaddress.ip_address(ip.removeprefix("::ffff:")).is_loopback


@pytest.fixture
def store(trained, monkeypatch):
    uri = f"sqlite:///{trained.folder}/mlflow.db"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", uri)
    mlflow.set_tracking_uri(uri)
    return mlflow.MlflowClient(uri)


def test_the_product_makes_ray_private_before_it_launches(trained):
    expected = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9/",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "RAY_AUTH_MODE": "token",
    }
    assert not expected.keys() & trained.environment.keys()
    assert {name: trained.head.get(name) for name in expected} == expected
    assert trained.bootstrap.strip() == "{}"


def test_nothing_outside_is_contacted_and_the_home_stays_empty(trained):
    log = Path(trained.environment["OUTSIDE_CONTACTS"])
    assert not log.exists(), log.read_text()
    peers = {connection.raddr.ip for _, connection in trained.sockets if connection.raddr}
    assert peers
    assert all(map(is_loopback, peers))
    assert list(Path(trained.environment["HOME"]).glob("*ray*")) == []


def test_only_the_first_train_worker_listens_beyond_loopback(trained):
    listening = {(title, c.laddr) for title, c in trained.sockets if c.status == psutil.CONN_LISTEN}
    for title, address in sorted(listening):
        print(f"{address.ip}:{address.port} {title[:90]}")
    assert any("gcs_server" in title for title, _ in listening)
    beyond = {address for _, address in listening if not is_loopback(address.ip)}
    # A worker's title changes with its task, so one sighting under its own name is enough.
    assert beyond <= {address for title, address in listening if "RayTrainWorker" in title}
    # torch's rendezvous store: one port for pretraining and one for training.
    assert len(beyond) <= 2


def test_ray_is_gone_afterwards(trained):
    assert trained.left_running == []
    assert not Path(trained.head["HOME"]).parent.exists()


def test_the_terminal_shows_stages_and_a_result(trained):
    for line in trained.command.err.splitlines():
        assert line.startswith(
            ("✓ ", "  epoch ", "  Held-out ", "  The networks alone")
        ) or line.endswith(" ..."), line
    assert trained.command.out.split("\n")[1].startswith("Validation")
    assert "Registered: models:/sample@champion" in trained.command.out


def test_the_model_learns_who_is_being_praised(trained):
    predictor = mean_ray.load(trained.folder / "model")
    pairs = list(product(LEFT.people, RIGHT.people))
    # Each article and its twin have the very same words.
    left = predictor.predict(write_article(a, b, seed) for seed, (a, b) in enumerate(pairs))
    right = predictor.predict(write_article(b, a, seed) for seed, (a, b) in enumerate(pairs))
    assert {answer["label"] for answer in left} == {"left"}
    assert {answer["label"] for answer in right} == {"right"}


def test_mlflow_has_the_settings_curves_and_confusion_matrix(trained, store):
    manifest = json.loads((trained.folder / "model/bundle.json").read_text())
    run = store.get_run(manifest["provenance"]["mlflow_run"])
    assert run.info.status == "FINISHED"
    assert run.data.params["model.width"] == str(manifest["settings"]["model.width"])
    for curve in ("pretrain/masks_loss", "train/ent_loss", "train/rel_loss"):
        steps = [point.step for point in store.get_metric_history(run.info.run_id, curve)]
        assert len(steps) > 1
        assert sorted(steps) == list(range(1, len(steps) + 1))
    assert "confusion_matrix.png" in {file.path for file in store.list_artifacts(run.info.run_id)}


def test_the_folder_the_registry_and_pyfunc_give_the_same_answers(trained, store):
    rows = [{"id": a.id, "text": a.text} for a in sample_articles("test")][:3]
    expected = mean_ray.load(trained.folder / "model").predict(rows)
    assert_same_answers(mean_ray.load("models:/sample@champion").predict(rows), expected)
    pyfunc = mlflow.pyfunc.load_model("models:/sample@champion")
    assert_same_answers(pyfunc.predict(pd.DataFrame(rows)), expected)
    assert list(trained.folder.rglob("*.pkl")) == []


def test_only_a_first_version_becomes_champion_unasked(trained, store):
    with tracked("again", "key") as run:
        model = log_bundle(run, Bundle.load(Location.of(trained.folder / "model")))
        assert register(run, model, "news", promote=False) == "models:/news@champion"
        assert register(run, model, "news", promote=False) == "models:/news/2"
        assert resolve("models:/news@champion") == "models:/news/1"
        register(run, model, "news", promote=True)
        assert resolve("models:/news@champion") == "models:/news/3"
    with pytest.raises(mean_ray.MeanRayError, match="has no models:/news@winner"):
        mean_ray.load("models:/news@winner")
