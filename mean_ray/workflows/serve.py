"""Serving a model for as long as the caller likes."""

import ipaddress
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import mean_ray.cluster  # noqa: F401 (makes Ray private before it is imported)

# isort: split
from ray import serve

from mean_ray.cluster.capacity import total_cpus
from mean_ray.cluster.environment import cluster_address
from mean_ray.cluster.failures import plain
from mean_ray.cluster.session import ray_session, silence
from mean_ray.config.schema import Precision
from mean_ray.entities.choice import SPOTLIGHT_URL
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.progress import stage
from mean_ray.serving.app import application
from mean_ray.serving.guard import TOKEN
from mean_ray.tracking.address import open_model, pinned

_FOR_REPLICAS = (TOKEN, SPOTLIGHT_URL, "MLFLOW_TRACKING_URI")


@contextmanager
def serving(model: str, host: str, port: int, precision: Precision = "fp32") -> Iterator[str]:
    """Yields the service's URL once it answers."""
    _require_usable(host, port)
    model = pinned(model)
    Predictor(open_model(model))  # A broken model fails here, before Ray starts.
    environment = {name: os.environ[name] for name in _FOR_REPLICAS if name in os.environ}
    with ray_session():
        silence("ray.serve")
        # A running Serve would keep its own address, and lose its application to ours.
        if serve.status().proxies:
            raise MeanRayError("Ray Serve already runs on this cluster; use `serve deploy`")
        app = application(model, 1, total_cpus(), precision, environment=environment)
        try:
            with stage("Starting Ray Serve"):
                _start(app, host, port)
            yield f"http://{f'[{host}]' if ':' in host else host}:{port}"
        finally:
            if cluster_address():
                serve.shutdown()


def _start(app: serve.Application, host: str, port: int) -> None:
    quiet = {"log_level": "WARNING", "enable_access_log": False}
    try:
        serve.start(http_options={"host": host, "port": port}, logging_config=quiet)
        silence("ray.serve")
        serve.run(app, name="mean-ray", logging_config=quiet)
    except RuntimeError as error:
        raise plain(error, "starting the service") from error


def _require_usable(host: str, port: int) -> None:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        if not (ipaddress.ip_address(address[0]).is_loopback or os.environ.get(TOKEN)):
            raise MeanRayError(f"others can reach {host}, so set {TOKEN} to a secret for them")
        if not cluster_address():
            socket.create_server(address, family=family).close()
    except OSError as error:
        raise MeanRayError(f"cannot listen on {host} port {port}: {error.strerror}") from error
