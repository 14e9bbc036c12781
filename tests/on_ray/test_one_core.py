import os

import pytest

from mean_ray.cluster import session


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_private_ray_claims_only_the_cores_that_it_may_use(monkeypatch):
    """test_jobs.py trains two workers on a Ray of one CPU."""
    asked, cores = {}, os.sched_getaffinity(0)
    monkeypatch.delenv("RAY_ADDRESS", raising=False)
    monkeypatch.setattr(session.ray, "init", lambda _, **options: asked.update(options))
    os.sched_setaffinity(0, {min(cores)})
    try:
        with session.ray_session():
            assert asked["num_cpus"] == 1
    finally:
        os.sched_setaffinity(0, cores)
