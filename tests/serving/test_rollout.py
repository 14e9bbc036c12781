"""Following an alias, which here names one folder after another."""

import shutil

import pytest

from mean_ray.errors import MeanRayError
from mean_ray.serving import replica

# Any process but the test's own dies as it starts, as one would that ran out of memory.
FATAL = "import os, signal; os.kill(os.getpid(), signal.SIGKILL)"


class Record(list):
    write = list.append

    def read(self):
        return self[-1] if self else None


class Alias:
    def __init__(self):
        self.folder, self.proven, self.news = None, Record(), Record()

    def start(self):
        return replica.Rollout("alias", {"precision": "fp32"}, self.proven, self.news)


@pytest.fixture
def alias(monkeypatch):
    alias = Alias()
    monkeypatch.setattr(replica, "pinned", lambda _: str(alias.folder))
    return alias


def test_a_damaged_version_is_left_alone_until_it_works(small, tmp_path, monkeypatch, alias):
    # The trial runs in this process, which spares three imports of torch.
    monkeypatch.setattr(replica, "try_apart", lambda at, options: replica.Model.load(at, **options))
    alias.folder = damaged = shutil.copytree(small.model, tmp_path / "damaged")
    next(damaged.glob("*.safetensors")).write_bytes(b"")
    with pytest.raises(MeanRayError, match="is damaged"):
        alias.start()
    alias.folder = small.model
    running = alias.start()
    alias.folder = damaged
    running.update()
    monkeypatch.setattr(replica, "RETRY_SECONDS", 0)
    started_later = alias.start()
    for rollout in (running, started_later):
        assert rollout.description["model"] == str(small.model)
        assert "is damaged" in rollout.description["rejected"]["error"]

    shutil.copytree(small.model, damaged, dirs_exist_ok=True)
    running.update()
    started_later.update()
    assert running.description["model"] == str(small.model)  # Its next try is not due yet.
    assert started_later.description["model"] == alias.proven.read() == str(damaged)
    assert "rejected" not in started_later.description
    assert alias.news.read() == f"Rolled out {damaged}"


def test_a_version_that_kills_its_process_takes_no_replica(small, tmp_path, monkeypatch, alias):
    alias.folder = small.model
    running = alias.start()
    alias.folder = shutil.copytree(small.model, tmp_path / "fatal")
    (tmp_path / "sitecustomize.py").write_text(FATAL)
    monkeypatch.syspath_prepend(tmp_path)
    running.update()
    for rollout in (running, alias.start()):
        assert rollout.description["model"] == str(small.model)
        assert "SIGKILL" in rollout.description["rejected"]["error"]
    assert alias.news.read().startswith(f"Not rolling out {alias.folder}: loading it killed")
