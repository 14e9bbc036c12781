import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    """The folder of real corpora; tests that ask for it are skipped without one."""
    if not os.environ.get("MEAN_RAY_DATA"):
        pytest.skip("MEAN_RAY_DATA is not set")
    return Path(os.environ["MEAN_RAY_DATA"])
