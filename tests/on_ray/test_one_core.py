import os
import shutil
import signal

import pytest

from tests.on_ray.processes import Command, bare_environment


@pytest.mark.skipif(not shutil.which("taskset"), reason="needs taskset")
def test_two_workers_train_on_one_core_and_ctrl_c_leaves_nothing(small, tmp_path):
    core = min(os.sched_getaffinity(0))
    options = small.options({"pretrain.epochs": 1000, "pretrain.patience": 1000})
    arguments = ["taskset", "-c", core, "mean-ray", "train", "sample:test", "--out", "model"]
    with Command(
        [*arguments, "--workers=2", *options], tmp_path, bare_environment(tmp_path)
    ) as job:
        job.wait_for("epoch 2")
        assert len(job.family()) > 5
        os.killpg(job.process.pid, signal.SIGINT)
        assert job.finish(expected=130).family() == []
    assert job.err.endswith("\nStopped. The same command resumes.\n")
    assert "Traceback" not in job.err
    assert not (tmp_path / "model").exists()
