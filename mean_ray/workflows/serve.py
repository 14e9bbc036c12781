"""Serving a model for as long as the caller likes."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from threading import Event, Thread
from typing import Any

import mean_ray.cluster  # noqa: F401 (makes Ray private before it is imported)
from mean_ray.address import REGISTRY

# isort: split
from ray import cluster_resources, serve
from ray.exceptions import RayError
from ray.serve.exceptions import RayServeException
from ray.serve.handle import DeploymentHandle

from mean_ray.address import is_alias, pinned
from mean_ray.cluster.environment import cluster_address
from mean_ray.cluster.session import plain, ray_session, silence
from mean_ray.config.schema import Device, Precision
from mean_ray.entities.choice import SPOTLIGHT_URL
from mean_ray.errors import MeanRayError
from mean_ray.progress import stage
from mean_ray.serving.app import application, ensemble, gateway_api, loading_options, rollout_news
from mean_ray.serving.guard import TOKEN, is_loopback
from mean_ray.serving.listener import listening
from mean_ray.serving.monitoring import log, start_logging
from mean_ray.serving.replica import Model
from mean_ray.serving.work import Limits
from mean_ray.systems import require_device

_FOR_REPLICAS = (TOKEN, SPOTLIGHT_URL)


@contextmanager
def serving(
    model: str,
    host: str,
    port: int,
    precision: Precision = "fp32",
    min_replicas: int = 1,
    max_replicas: int | None = None,
    limits: Limits = Limits(),  # noqa: B008 (frozen)
    knowledge: Sequence[str] = (),
    device: Device = "auto",
) -> Iterator[str]:
    """Yields the service's URL once it answers."""
    _require_usable(host, port)
    if max_replicas and max_replicas < min_replicas:
        raise MeanRayError("--max-replicas is below --min-replicas")
    options = loading_options(precision, knowledge)
    if not cluster_address():
        require_device(device)
    # A broken model fails here, before Ray starts.
    tried = Model.load(pinned(model), **options)
    version, wants_gpus = tried.version, tried.gains_from_a_gpu and device != "cpu"
    del tried
    start_logging()
    with ray_session(with_gpus=wants_gpus), ExitStack() as cleanup:
        silence("ray.serve")
        # A running Serve would keep its own address, and lose its application to ours.
        if (status := serve.status()).proxies or status.applications:
            raise MeanRayError("Ray Serve already runs on this cluster; use `serve deploy`")
        options["device"], room = _placement(device if wants_gpus else "cpu")
        size = (min_replicas, max_replicas or max(min_replicas, room))
        processor = "GPU" if options["device"] == "cuda" else "CPU"
        if not cluster_address() and min_replicas > room:
            raise MeanRayError(f"a replica takes a {processor}, and this machine has {room}")
        # Also for a private Ray: a handle that outlived it would start another, and not privately.
        cleanup.callback(serve.shutdown)
        with stage("Starting Ray Serve"):
            if cluster_address():
                given = {name: os.environ[name] for name in _FOR_REPLICAS if name in os.environ}
                if model.startswith(REGISTRY):
                    from mean_ray.tracking.store import TRACKING_URI, tracking_uri

                    given[TRACKING_URI] = tracking_uri()
                app = application(
                    model,
                    min_replicas=size[0],
                    max_replicas=size[1],
                    environment=given,
                    **options,
                    **vars(limits),
                )
                gateway = _start(app, "/", http_options={"host": host, "port": port})
                # Serve would take the replicas away from under the open requests.
                cleanup.callback(_drain, gateway)
            else:
                # The gateway listens here, since Serve's proxy costs as much as a fast model.
                handle = _start(ensemble(model, *size, options), None, proxy_location="Disabled")
                api = gateway_api(handle, limits, are_local=True)
                cleanup.enter_context(listening(api, _bind(host, port)))
        if is_alias(model):
            cleanup.enter_context(_logging_rollouts(model))
        log.info("Serving version %s with %d to %d replicas on %ss", version, *size, processor)
        cleanup.callback(log.info, "Stopping, once the open requests are answered")
        # Without a token, no other name for this machine is answered.
        shown = host if os.environ.get(TOKEN) or host == "localhost" else _address(host, port)[1][0]
        yield f"http://{f'[{shown}]' if ':' in shown else shown}:{port}"


def _placement(device: Device) -> tuple[Device, int]:
    """What the replicas run on, and how many of them there is room for."""
    if device != "cpu":
        from mean_ray.cluster.capacity import total_gpus  # It imports torch.

        if (gpus := total_gpus()) or device == "cuda":
            return "cuda", gpus
    return "cpu", max(1, int(cluster_resources().get("CPU", 0)))


def _drain(gateway: DeploymentHandle) -> None:
    with suppress(RayError, RayServeException):  # A lost gateway has no open requests.
        gateway.options(method_name="drain").remote().result()


@contextmanager
def _logging_rollouts(model: str) -> Iterator[None]:
    """Repeats the replicas' lines here, as their own logs lie in Ray's folder."""
    news, stop = rollout_news(model), Event()

    def repeat(last: str | None) -> None:
        while not stop.wait(1):
            if (line := news.read()) != last:
                log.info("%s", last := line)

    thread = Thread(target=repeat, args=(news.read(),), name="rollouts", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _start(app: serve.Application, route: str | None, **proxy: Any) -> DeploymentHandle:
    quiet = {"log_level": "WARNING", "enable_access_log": False}
    try:
        serve.start(logging_config=quiet, **proxy)
        silence("ray.serve")
        return serve.run(app, name="mean-ray", route_prefix=route, logging_config=quiet)
    except RuntimeError as error:
        raise plain(error, "starting the service") from error


def _require_usable(host: str, port: int) -> None:
    if not (is_loopback(_address(host, port)[1][0]) or os.environ.get(TOKEN)):
        raise MeanRayError(f"others can reach {host}, so set {TOKEN} to a secret for them")
    if not cluster_address():
        _bind(host, port).close()


def _address(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    with _plainly(host, port):
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    return family, address


def _bind(host: str, port: int) -> socket.socket:
    family, address = _address(host, port)
    with _plainly(host, port):
        return socket.create_server(address, family=family)


@contextmanager
def _plainly(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MeanRayError(f"cannot listen on {host} port {port}: {error.strerror}") from error
