import os
from pathlib import Path

import pytest
import torch
from hypothesis import settings

import mean_ray
from tests.serving.server import served
from tests.small import Small
from tests.small_stance import annotate, without_ray

USING_TRAINED = ("test_training", "test_serving")
USING_STANCE = ("test_stance", "test_page", "test_measures")

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


# Two workers share the tests, so each keeps to one thread.
torch.set_num_threads(1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A file stays with one worker, and so do the files that share a trained model."""
    for item in items:
        shares = item.path.parent.name == "on_ray" and item.path.stem in USING_TRAINED
        group = "stance" if item.path.stem in USING_STANCE else item.path.stem
        item.add_marker(pytest.mark.xdist_group("trained" if shares else group))
    # The longest go first, so that the workers end together.
    items.sort(key=lambda item: item.path.parent.name != "on_ray")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora; tests that ask for it are skipped without one."""
    if not os.environ.get("MEAN_RAY_DATA"):
        pytest.skip("MEAN_RAY_DATA is not set")
    return Path(os.environ["MEAN_RAY_DATA"])


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """The sample corpus and a little model of it, made without Ray."""
    return Small(tmp_path_factory.mktemp("small"))


@pytest.fixture(scope="session")
def stance_folder(tmp_path_factory):
    """A little stance model in `model`, beside its encoder and its annotations."""
    folder = tmp_path_factory.mktemp("stance")
    with without_ray(folder):
        mean_ray.train(folder / "articles.jsonl", folder / "model", settings=annotate(folder))
    return folder


@pytest.fixture(scope="session")
def stance(stance_folder):
    return mean_ray.load(stance_folder / "model")


@pytest.fixture(scope="module")
def predictor(small):
    return mean_ray.load(small.model)


@pytest.fixture(scope="module")
def url(predictor):
    with served(predictor) as url:
        yield url


@pytest.fixture
def in_a_new_folder(tmp_path, monkeypatch):
    """With an MLflow store of its own, and no way to start Ray."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started"))
    monkeypatch.setattr("signal.signal", lambda *_: None)
