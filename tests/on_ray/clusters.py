"""Real clusters on loopback, kept as private as the product's own."""

import secrets
import tempfile
from contextlib import contextmanager

from mean_ray.cluster.environment import PRIVATE, make_private_home
from tests.on_ray.processes import bare_environment


@contextmanager
def cluster_environment(folder):
    environment = bare_environment(folder) | PRIVATE
    make_private_home(folder / "ray-home")
    # pytest's folders are too deep for Ray's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as short:
        yield environment | {
            "HOME": str(folder / "ray-home"),
            "RAY_TMPDIR": short,
            "RAY_AUTH_TOKEN": secrets.token_hex(32),
            "GLOO_SOCKET_IFNAME": "lo",
        }
