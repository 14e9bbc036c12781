"""The Ray Serve application. Linking and both members share a replica: each hop costs time."""

import os
from typing import Any

from fastapi import FastAPI
from ray import serve

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.serving.api import create_api
from mean_ray.serving.guard import TOKEN
from mean_ray.serving.turns import TakingTurns
from mean_ray.storage import without_credentials
from mean_ray.tracking.address import open_model, pinned

BATCH_ARTICLES = 32


@serve.deployment(
    # Serve's default of five would cap the batches too.
    max_ongoing_requests=2 * BATCH_ARTICLES,
    max_queued_requests=512,
    max_constructor_retry_count=3,
)
@serve.ingress()
class Ensemble:
    def __init__(self, model: str, precision: Any, require_token: bool) -> None:
        self.token = os.environ.get(TOKEN)
        if require_token and not self.token:
            raise MeanRayError(f"this deployment needs a token: set {TOKEN}")
        predictor = Predictor(open_model(model), precision)
        self.predictor = TakingTurns(predictor)
        self.description = {"model": without_credentials(model), **predictor.description}

    def __serve_build_asgi_app__(self) -> FastAPI:
        return create_api(self.answer, self.predictor.explain, self.description, self.token)

    @serve.batch(max_batch_size=BATCH_ARTICLES, batch_wait_timeout_s=0.002)
    async def answer(self, articles: list[Article]) -> list[Answer]:
        # In a thread, so that the next batch gathers meanwhile.
        return await self.predictor.predict(articles)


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
) -> serve.Application:
    deployment = Ensemble.options(  # type: ignore[attr-defined]
        autoscaling_config={
            "min_replicas": int(min_replicas),
            "max_replicas": int(max_replicas),
            "target_ongoing_requests": 8,
            "upscale_delay_s": 5,
            "downscale_delay_s": 120,
        },
        ray_actor_options={"num_cpus": 1, "runtime_env": {"env_vars": environment or {}}},
    )
    # Pinned here, so that a replica that starts later serves the same version.
    return deployment.bind(pinned(model), precision, require_token)
