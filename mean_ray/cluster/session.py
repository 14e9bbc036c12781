"""Joining the cluster at `RAY_ADDRESS`, or running a private one for the length of a command."""

import logging
import os
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import joblib
import ray
from ray._private import ray_constants, worker

from mean_ray.cluster.environment import cluster_address, make_private, make_private_home
from mean_ray.errors import MeanRayError
from mean_ray.progress import stage

_QUIETLY: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
# Ray's sockets lie in its folder, and a socket's path is limited to about 100 bytes.
_LONGEST_TEMP_FOLDER = 24
# Waits for a line or the end of its input, then removes the folder and kills its process group.
_JANITOR = 'trap "" TERM HUP; read -r _; rm -rf -- "$0"; kill -s KILL 0'


@contextmanager
def ray_session(with_gpus: bool = True) -> Iterator[None]:
    """Leaves a Ray that is already connected as it is. Finding the GPUs imports torch."""
    if ray.is_initialized():
        yield
        return
    # Ray prints its notices of lost and retried tasks on standard output, whatever it is told.
    worker._worker_logs_enabled = False
    with ExitStack() as cleanup:
        on_termination = signal.getsignal(signal.SIGTERM)
        if address := cluster_address():
            cleanup.callback(ray.shutdown)
            _join(address)
        else:
            folder, group = cleanup.enter_context(_private_place())
            cleanup.callback(ray.shutdown, wait_for_processes=True)
            _start(folder, group, _gpus() if with_gpus else [])
        signal.signal(signal.SIGTERM, on_termination)  # Ray puts in a handler of its own.
        yield


def silence(library: str) -> None:
    """Each of Ray's libraries sets up its own logging, so call this after importing one."""
    logging.getLogger(library).setLevel(logging.CRITICAL)


def _join(address: str) -> None:
    with stage("Joining the Ray cluster"):
        try:
            ray.init(address, **_QUIETLY)
        except (ConnectionError, ValueError, ray.exceptions.RayError) as error:
            raise MeanRayError(f"cannot join the Ray cluster at {address}: {error}") from error


@contextmanager
def _private_place() -> Iterator[tuple[Path, int]]:
    """A folder and a process group for Ray, which go even if this process is killed.

    In the command's own group, a signal to all would end Ray under work that has yet to finish.
    """
    temp = tempfile.gettempdir()
    folder = tempfile.mkdtemp("", "ray-", temp if len(temp) <= _LONGEST_TEMP_FOLDER else "/tmp")
    janitor = subprocess.Popen(
        ["/bin/sh", "-c", _JANITOR, folder],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )
    try:
        yield Path(folder), janitor.pid
    finally:
        janitor.communicate(b"\n")


def _gpus() -> list[str]:
    from mean_ray.models.devices import usable_gpus

    return [*usable_gpus().values()]


def _start(folder: Path, group: int, gpus: list[str]) -> None:
    # The caller may have imported Ray first, which then read this setting too early.
    make_private()
    ray_constants.ENABLE_RAY_CLUSTER = False
    make_private_home(folder / "home")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    own = {"HOME": str(folder / "home"), "GLOO_SOCKET_IFNAME": loopback}
    own["NCCL_SOCKET_IFNAME"] = os.environ.get("NCCL_SOCKET_IFNAME", loopback)
    if gpus:
        own["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
    with stage("Starting a private Ray"), _for_new_processes(own, group):
        ray.init(
            "local",
            num_cpus=joblib.cpu_count(),  # Unlike Ray's count, it heeds CPU affinity.
            num_gpus=len(gpus),
            include_dashboard=False,
            _temp_dir=str(folder),
            **_QUIETLY,
        )


@contextmanager
def _for_new_processes(variables: dict[str, str], group: int) -> Iterator[None]:
    """`ray.init` takes neither an environment nor a process group for what it starts."""
    before, is_starting = {name: os.environ.get(name) for name in variables}, True
    os.register_at_fork(after_in_child=lambda: os.setpgid(0, group) if is_starting else None)
    os.environ.update(variables)
    try:
        yield
    finally:
        is_starting = False
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


_RAISED = re.compile(r"^[\w.]*(?:Error|Exception): .*", re.MULTILINE)


def plain(error: BaseException, what: str) -> MeanRayError:
    """Ray's messages hold tracebacks, in which the first error raised is the cause."""
    raised = _RAISED.search(str(error))
    cause = raised[0] if raised else str(error).strip().partition("\n")[0]
    return MeanRayError(f"{what} failed: {cause.removeprefix('mean_ray.errors.MeanRayError: ')}")
