"""What an operator sees: the log, the metrics and the health check. None holds users' text."""

import asyncio
import logging
import time
import traceback
from contextlib import suppress
from contextvars import Context
from http.client import responses
from pathlib import Path

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from mean_ray.serving.work import Replicas

log = logging.getLogger("mean_ray.serving")

# Kubernetes gives a probe one second.
_HEALTH_WAIT_SECONDS = 0.2
_SILENCE_SECONDS = 30
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_ARTICLES = (1, 2, 4, 8, 16, 32)
# Any other path would let clients invent time series, and write in the log.
_ROUTES = ("/v1/predict", "/v1/batch", "/v1/explain", "/v1/model", "/healthz", "/metrics", "/")


def start_logging() -> None:
    if not log.handlers:
        handler = logging.StreamHandler()
        handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False


def origin_of(error: Exception) -> str:
    """Its kind and place. Its message is left out, as it may quote an article."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


class Health:
    """Whether a replica answers. While the replicas are slow to say, the last finding stands."""

    def __init__(self, replicas: Replicas) -> None:
        self._replicas, self._is_up = replicas, True
        self._checking: asyncio.Task[None] | None = None

    async def is_up(self) -> bool:
        if self._checking is None or self._checking.done():
            self._checking = asyncio.create_task(self._check(), context=Context())
        await asyncio.wait([self._checking], timeout=_HEALTH_WAIT_SECONDS)
        return self._is_up

    async def _check(self) -> None:
        for _ in range(2):  # The first replica asked may be on its way out.
            with suppress(Exception):
                async with asyncio.timeout(_SILENCE_SECONDS):
                    if await self._replicas.count() and await self._replicas.describe():
                        self._is_up = True
                        return
        self._is_up = False


class Metrics:
    """The one gateway keeps them, so they cover every replica, past ones too."""

    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        self.requests = Counter(
            "mean_ray_requests", "Requests answered", ["route", "status"], registry=own
        )
        self.seconds = Histogram(
            "mean_ray_request_seconds",
            "Time to answer a request",
            ["route", "status"],
            registry=own,
            buckets=_SECONDS,
        )
        self.batch_sizes = Histogram(
            "mean_ray_batch_articles",
            "Articles in a batch that a replica finished",
            ["task"],
            registry=own,
            buckets=_ARTICLES,
        )
        self.labels = Counter(
            "mean_ray_labels", "Articles given a label", ["label", "model_version"], registry=own
        )
        self.retries = Counter(
            "mean_ray_retries", "Articles sent again after a replica was lost", registry=own
        )
        self.waiting = Gauge("mean_ray_waiting_articles", "Articles in the queue", registry=own)
        self.replicas = Gauge("mean_ray_replicas", "Replicas running", registry=own)


class Monitored:
    """Counts every request, and logs a line for each that is refused or fails."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, client = time.perf_counter(), (scope.get("client") or ["unknown"])[0]
        route = scope["path"] if scope["path"] in _ROUTES else "other"

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                status = message["status"]
                self.metrics.requests.labels(route, status).inc()
                self.metrics.seconds.labels(route, status).observe(time.perf_counter() - started)
                if status >= 400:
                    level = logging.ERROR if status >= 500 else logging.WARNING
                    phrase = responses.get(status, "Client Left")
                    log.log(level, "%d %s: %s from %s", status, phrase, route, client)
            await send(message)

        try:
            return await self.app(scope, receive, send_and_count)
        except Exception as error:
            log.error("The gateway failed (%s)", origin_of(error))
            problem = JSONResponse({"error": "the service failed on this request"}, 500)
            return await problem(scope, receive, send_and_count)
