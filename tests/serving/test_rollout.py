"""Following an alias, which here names one folder after another."""

import shutil
from functools import partial
from types import SimpleNamespace

import pytest

from mean_ray.errors import MeanRayError
from mean_ray.serving import replica
from mean_ray.serving.replica import Model


def test_a_damaged_version_is_left_alone_until_it_works(small, tmp_path, monkeypatch):
    good, damaged, worked = str(small.model), str(tmp_path / "damaged"), [None]
    shutil.copytree(good, damaged)
    (tmp_path / "damaged/weights.safetensors").write_bytes(b"")
    record = SimpleNamespace(read=lambda: worked[-1], write=worked.append)
    start = partial(replica.Rollout, "alias", partial(Model.load, precision="fp32"), record)

    def point_at(folder):
        monkeypatch.setattr(replica, "pinned", lambda _: folder)

    point_at(damaged)
    with pytest.raises(MeanRayError, match="is damaged"):
        start()
    point_at(good)
    running = start()
    point_at(damaged)
    running.update()
    monkeypatch.setattr(replica, "RETRY_SECONDS", 0)
    started_later = start()
    for rollout in (running, started_later):
        assert rollout.description["model"] == good
        assert "is damaged" in rollout.description["rejected"]["error"]

    shutil.copytree(good, damaged, dirs_exist_ok=True)
    running.update()
    started_later.update()
    assert running.description["model"] == good  # Its next try is not due yet.
    assert started_later.description["model"] == worked[-1] == damaged
    assert "rejected" not in started_later.description
