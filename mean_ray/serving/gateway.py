"""The gateway's side of Ray Serve.

Serve's proxy sends a request again only until a replica accepts it. To outlive a replica, requests
are held here, where there is no model to crash.
"""

import asyncio
import os
import time
from contextlib import suppress
from typing import Any

from fastapi import FastAPI
from ray import serve
from ray.serve.handle import DeploymentHandle

from mean_ray.errors import MeanRayError
from mean_ray.serving.api import create_api
from mean_ray.serving.guard import TOKEN
from mean_ray.serving.work import Batch, Limits, Reply

_COUNTING_SECONDS = 2


class ServeReplicas:
    def __init__(self, handle: DeploymentHandle) -> None:
        self.running = 1
        self._name, self._application = handle.deployment_name, handle.app_name
        self._run: Any = handle.options(method_name="run")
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


def gateway_api(ensemble: DeploymentHandle, limits: Limits) -> FastAPI:
    return create_api(ServeReplicas(ensemble), os.environ.get(TOKEN), limits)


class Gateway:
    """The gateway as a deployment, behind Serve's proxy."""

    def __init__(self, ensemble: DeploymentHandle, limits: Limits, require_token: bool) -> None:
        if require_token and not os.environ.get(TOKEN):
            raise MeanRayError(f"this deployment needs a token: set {TOKEN}")
        self._api = gateway_api(ensemble, limits)

    def __serve_build_asgi_app__(self) -> FastAPI:
        return self._api
