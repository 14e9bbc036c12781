import os
import signal
import sys
import tempfile
from pathlib import Path

import mlflow

from tests.on_ray.processes import Command, bare_environment, run, wait_until


def test_ctrl_c_while_training_puts_the_private_ray_away(small, tmp_path):
    endless = small.options({"pretrain.epochs": 999, "pretrain.patience": 999})
    arguments = ["mean-ray", "pretrain", small.corpus.folder, "--out", "vectors", *endless]
    arguments.append("--workers=1")  # Asks for Ray.
    # pytest's folders are too deep for Ray's sockets.
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as short,
        Command(arguments, tmp_path, bare_environment(tmp_path) | {"TMPDIR": short}) as command,
    ):
        command.wait_for("epoch 1:")
        assert list(Path(short).glob("ray-*"))
        os.killpg(command.process.pid, signal.SIGINT)
        assert command.finish(expected=130).family() == []
        assert not list(Path(short).glob("ray-*"))
    assert command.err.endswith("\nStopped. The same command resumes.\n")
    assert not (tmp_path / "vectors").exists()
    store = mlflow.MlflowClient(f"sqlite:///{tmp_path}/mlflow.db")
    (run,) = store.search_runs([store.get_experiment_by_name("mean-ray").experiment_id])
    assert run.info.status == "KILLED"


def test_a_killed_command_leaves_no_process_or_folder_of_its_ray(tmp_path):
    script = (
        "import signal; from mean_ray.cluster.session import ray_session\n"
        "with ray_session(): print('up', flush=True); signal.pause()"
    )
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        environment = bare_environment(tmp_path) | {"TMPDIR": short}
        with Command([sys.executable, "-c", script], tmp_path, environment) as command:
            wait_until(lambda: command.named("ray::RuntimeEnvAgent") and "up" in command.out)
            command.process.kill()
            wait_until(lambda: not command.family(), 20, command.family)
        assert not list(Path(short).glob("ray-*"))


def test_work_that_is_stopped_on_a_busy_machine_leaves_no_thread_calling_ray(tmp_path):
    script = Path(__file__).with_name("stopped_while_busy.py")
    assert run([sys.executable, script], tmp_path, bare_environment(tmp_path)).out == "[]\n"
