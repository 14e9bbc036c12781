"""Prometheus metrics. The one gateway keeps them, so they cover every replica, past ones too."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120)
_ARTICLES = (1, 2, 4, 8, 16, 32)
# Any other path would let clients invent time series.
_ROUTES = ("/v1/predict", "/v1/batch", "/v1/explain", "/v1/model", "/healthz", "/metrics", "/")


class Metrics:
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


class Measured:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        started = time.perf_counter()

        async def send_and_count(message: Message) -> None:
            if message["type"] == "http.response.start":
                series = (scope["path"] if scope["path"] in _ROUTES else "other", message["status"])
                self.metrics.requests.labels(*series).inc()
                self.metrics.seconds.labels(*series).observe(time.perf_counter() - started)
            await send(message)

        await self.app(scope, receive, send_and_count)
