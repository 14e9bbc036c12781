"""The Ray Serve application: one gateway, and replicas of the model behind it.

Serve's proxy sends a request again only until a replica accepts it. To outlive a replica, requests
are held in the gateway, where there is no model to crash.
"""

import asyncio
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.experimental import internal_kv
from ray.serve.handle import DeploymentHandle

from mean_ray.address import is_alias, open_model, pinned
from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import NAMES
from mean_ray.serving.api import create_api
from mean_ray.serving.guard import MOST_REQUESTS, TOKEN
from mean_ray.serving.monitoring import start_logging
from mean_ray.serving.replica import Ensemble
from mean_ray.serving.routing import LeastBusy
from mean_ray.serving.work import Batch, Limits, Reply
from mean_ray.storage import Location
from mean_ray.systems import profile_of

_COUNTING_SECONDS = 2


class ServeReplicas:
    def __init__(self, handle: DeploymentHandle, are_local: bool) -> None:
        self.running = 1
        self._name, self._application = handle.deployment_name, handle.app_name
        # Serve's gRPC takes a third of the time of Ray's calls, but would wait minutes for a node
        # that has gone silent.
        self._run: Any = handle.options(method_name="run", _by_reference=not are_local)
        self._describe: Any = handle.options(method_name="describe")
        self._counted_at = 0.0
        self._counting: asyncio.Task[int] | None = None

    async def count(self) -> int:
        with suppress(Exception):  # Replicas go on answering while Serve's controller is away.
            status = await asyncio.to_thread(serve.status)
            own = status.applications[self._application].deployments[self._name]
            self.running = own.replica_states.get("RUNNING", 0)  # type: ignore[call-overload]
        return self.running

    async def run(self, batch: Batch) -> Reply:
        is_due = time.monotonic() > self._counted_at + _COUNTING_SECONDS
        if is_due and (self._counting is None or self._counting.done()):
            self._counted_at, self._counting = time.monotonic(), asyncio.create_task(self.count())
        return await self._run.remote(batch)

    async def describe(self) -> dict[str, Any]:
        return await self._describe.remote()


def gateway_api(ensemble: DeploymentHandle, limits: Limits, are_local: bool = False) -> FastAPI:
    """`are_local` promises that the replicas are a private Ray's, on this machine."""
    return create_api(ServeReplicas(ensemble, are_local), os.environ.get(TOKEN), limits)


class Gateway:
    """The gateway as a deployment, behind Serve's proxy."""

    def __init__(self, ensemble: DeploymentHandle, limits: Limits, require_token: bool) -> None:
        if require_token and not os.environ.get(TOKEN):
            raise MeanRayError(f"this deployment needs a token: set {TOKEN}")
        start_logging()
        self._api = gateway_api(ensemble, limits)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._api

    async def drain(self) -> None:
        await self._api.state.traffic.drain()


@dataclass(frozen=True)
class ClusterRecord:
    """An entry in the Ray head's own store, which outlives every replica."""

    key: str

    def read(self) -> str | None:
        value = internal_kv._internal_kv_get(self.key, namespace="mean-ray")
        return value.decode() if value else None

    def write(self, line: str) -> None:
        internal_kv._internal_kv_put(self.key, line, namespace="mean-ray")


def rollout_news(model: str) -> ClusterRecord:
    return ClusterRecord(f"news of {model}")


def build(arguments: dict[str, Any]) -> serve.Application:
    """For Serve's config files, whose `args` are those of `application`."""
    return application(**arguments)


def application(
    model: str,
    min_replicas: int = 1,
    max_replicas: int = 2,
    precision: str = "fp32",
    require_token: bool = False,
    environment: dict[str, str] | None = None,
    queue_seconds: float = Limits.queue_seconds,
    timeout_seconds: float = Limits.timeout_seconds,
    downscale_seconds: float = 120,
    knowledge: str | Sequence[str] = (),
    device: str = "cpu",
) -> serve.Application:
    if device not in ("cpu", "cuda"):
        raise MeanRayError(f"a replica's device must be cpu or cuda, not {device!r}")
    if device == "cuda" and not profile_of(open_model(model).system.config).transformers:
        device = "cpu"  # It would hold a GPU and never use it.
    options = loading_options(precision, knowledge) | {"device": device}
    gateway = serve.deployment(
        serve.ingress()(Gateway),
        # Well above the gateway's own limit, so that a refusal is its JSON and not Serve's text.
        max_ongoing_requests=8 * MOST_REQUESTS,
        max_queued_requests=8 * MOST_REQUESTS,
        backpressure_config={"status_code": 429, "retry_after_s": 1},
        max_constructor_retry_count=3,
        graceful_shutdown_timeout_s=float(timeout_seconds),
        ray_actor_options={
            "num_cpus": 0,
            # On the head, so that losing a worker node loses no request.
            "resources": {"node:__internal_head__": 0.001},
            "runtime_env": {"env_vars": environment or {}},
        },
    )
    return gateway.bind(
        ensemble(model, min_replicas, max_replicas, options, environment, downscale_seconds),
        Limits(float(queue_seconds), float(timeout_seconds)),
        require_token,
    )


def loading_options(precision: str, knowledge: str | Sequence[str]) -> dict[str, Any]:
    """With whole paths, as a replica works in another folder."""
    files = [knowledge] if isinstance(knowledge, str) else knowledge
    whole = [file if file in NAMES or "://" in file else Location.of(file).path for file in files]
    return {"precision": precision, "knowledge": whole}


def ensemble(
    model: str,
    min_replicas: int,
    max_replicas: int,
    options: dict[str, Any],
    environment: dict[str, str] | None = None,
    downscale_seconds: float = 120,
) -> serve.Application:
    """The replicas alone, for a gateway elsewhere."""
    deployment = serve.deployment(
        Ensemble,
        # The gateway does the queueing.
        max_ongoing_requests=32,
        request_router_config={"request_router_class": LeastBusy},
        max_constructor_retry_count=3,
        # A dead replica is replaced only once a check has noticed.
        health_check_period_s=2,
        graceful_shutdown_wait_loop_s=0.5,
        autoscaling_config={
            "min_replicas": int(min_replicas),
            "max_replicas": int(max_replicas),
            # A request here is a batch, so over one a replica means that work waits for a CPU.
            "target_ongoing_requests": 1.05,
            "metrics_interval_s": 1,
            "look_back_period_s": 3,
            "upscale_delay_s": 3,
            "downscale_delay_s": float(downscale_seconds),
        },
        ray_actor_options={
            "num_cpus": 1,
            "num_gpus": int(options["device"] == "cuda"),
            "runtime_env": {"env_vars": environment or {}},
        },
    )
    address = model if is_alias(model) else pinned(model)
    return deployment.bind(address, options, ClusterRecord(address), rollout_news(model))
