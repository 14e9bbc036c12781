"""Joining the cluster at `RAY_ADDRESS`, or running a private one for the length of a command."""

import logging
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import joblib
import ray
from ray._private import ray_constants, worker

from mean_ray.cluster.capacity import usable_gpus
from mean_ray.cluster.environment import cluster_address, make_private, make_private_home
from mean_ray.errors import MeanRayError
from mean_ray.progress import stage

_QUIETLY: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}
# Ray's sockets lie in its folder, and a socket's path is limited to about 100 bytes.
_LONGEST_TEMP_FOLDER = 24


@contextmanager
def ray_session() -> Iterator[None]:
    """Leaves a Ray that is already connected as it is."""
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
            temp = tempfile.gettempdir()
            parent = temp if len(temp) <= _LONGEST_TEMP_FOLDER else "/tmp"
            folder = tempfile.TemporaryDirectory("", "ray-", parent, ignore_cleanup_errors=True)
            cleanup.enter_context(folder)
            cleanup.callback(ray.shutdown, wait_for_processes=True)
            _start(Path(folder.name))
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


def _start(folder: Path) -> None:
    # The caller may have imported Ray first, which then read this setting too early.
    make_private()
    ray_constants.ENABLE_RAY_CLUSTER = False
    make_private_home(folder / "home")
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    own = {"HOME": str(folder / "home"), "GLOO_SOCKET_IFNAME": loopback}
    own["NCCL_SOCKET_IFNAME"] = os.environ.get("NCCL_SOCKET_IFNAME", loopback)
    if gpus := usable_gpus():
        own["CUDA_VISIBLE_DEVICES"] = ",".join(gpus)
    with stage("Starting a private Ray"), _for_new_processes(own):
        ray.init(
            "local",
            num_cpus=joblib.cpu_count(),  # Unlike Ray's count, it heeds CPU affinity.
            num_gpus=len(gpus),
            include_dashboard=False,
            _temp_dir=str(folder),
            **_QUIETLY,
        )


@contextmanager
def _for_new_processes(variables: dict[str, str]) -> Iterator[None]:
    """They get these variables, and on Linux a session of their own.

    A signal to the command's process group would otherwise end Ray under the work that the command
    still has to finish. Linux ends them with the command; elsewhere Ray needs the group for that.
    """
    before, is_starting = {name: os.environ.get(name) for name in variables}, True
    if sys.platform == "linux":
        os.register_at_fork(after_in_child=lambda: os.setsid() if is_starting else None)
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
