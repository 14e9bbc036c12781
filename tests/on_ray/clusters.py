"""Real clusters on loopback, kept as private as the product's own."""

import secrets

from mean_ray.cluster.environment import PRIVATE, make_private_home
from tests.on_ray.processes import bare_environment


def cluster_environment(folder):
    environment = bare_environment(folder) | PRIVATE
    make_private_home(folder / "ray-home")
    return environment | {
        "HOME": str(folder / "ray-home"),
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "GLOO_SOCKET_IFNAME": "lo",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
