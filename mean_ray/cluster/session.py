"""Joining the cluster at `RAY_ADDRESS`, or running a private one for the length of a command."""

import logging
import os
import signal
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import joblib
import ray

from mean_ray.cluster.environment import cluster_address, make_private_home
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
    make_private_home(folder / "home")
    users_home = os.environ.get("HOME", str(Path.home()))
    os.environ["HOME"] = str(folder / "home")
    try:
        with stage("Starting a private Ray"):
            ray.init(
                "local",
                num_cpus=joblib.cpu_count(),  # Unlike Ray's count, it heeds CPU affinity.
                include_dashboard=False,
                _temp_dir=str(folder),
                **_QUIETLY,
            )
    finally:
        os.environ["HOME"] = users_home
