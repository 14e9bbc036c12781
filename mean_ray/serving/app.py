"""The Ray Serve application: one gateway, and replicas of the model behind it."""

from dataclasses import dataclass
from typing import Any

from ray import serve
from ray.experimental import internal_kv

from mean_ray.serving.gateway import Gateway
from mean_ray.serving.guard import MOST_REQUESTS
from mean_ray.serving.replica import Ensemble
from mean_ray.serving.work import Limits
from mean_ray.tracking.address import is_alias, pinned


@dataclass(frozen=True)
class ClusterRecord:
    """An entry in the Ray head's own store, which outlives every replica."""

    key: str

    def read(self) -> str | None:
        value = internal_kv._internal_kv_get(self.key, namespace="mean-ray")
        return value.decode() if value else None

    def write(self, address: str) -> None:
        internal_kv._internal_kv_put(self.key, address, namespace="mean-ray")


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
) -> serve.Application:
    gateway = serve.deployment(
        serve.ingress()(Gateway),
        # Well above the gateway's own limit, so that a refusal is its JSON and not Serve's text.
        max_ongoing_requests=8 * MOST_REQUESTS,
        max_queued_requests=8 * MOST_REQUESTS,
        backpressure_config={"status_code": 429, "retry_after_s": 1},
        max_constructor_retry_count=3,
        ray_actor_options={
            "num_cpus": 0,
            # On the head, so that losing a worker node loses no request.
            "resources": {"node:__internal_head__": 0.001},
            "runtime_env": {"env_vars": environment or {}},
        },
    )
    return gateway.bind(
        ensemble(model, min_replicas, max_replicas, precision, environment, downscale_seconds),
        Limits(float(queue_seconds), float(timeout_seconds)),
        require_token,
    )


def ensemble(
    model: str,
    min_replicas: int,
    max_replicas: int,
    precision: str,
    environment: dict[str, str] | None = None,
    downscale_seconds: float = 120,
) -> serve.Application:
    """The replicas alone, for a gateway elsewhere."""
    deployment = serve.deployment(
        Ensemble,
        # The gateway does the queueing.
        max_ongoing_requests=32,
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
        ray_actor_options={"num_cpus": 1, "runtime_env": {"env_vars": environment or {}}},
    )
    address = model if is_alias(model) else pinned(model)
    return deployment.bind(address, precision, ClusterRecord(address))
