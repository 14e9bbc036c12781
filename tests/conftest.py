import os
from pathlib import Path

import pytest
from hypothesis import settings

import mean_ray
from tests.serving.server import served
from tests.small import Small

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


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


@pytest.fixture(scope="module")
def predictor(small):
    return mean_ray.load(small.model)


@pytest.fixture(scope="module")
def url(predictor):
    with served(predictor) as url:
        yield url
