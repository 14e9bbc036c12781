"""The HTTP routes."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException

import mean_ray
from mean_ray.explain.documents import colours, page
from mean_ray.serving.batching import Dispatcher
from mean_ray.serving.guard import DOCS_ASSETS, MOST_BYTES, Guard, Traffic
from mean_ray.serving.monitoring import Health, Metrics, Monitored, log
from mean_ray.serving.schema import (
    ArticleRequest,
    BatchRequest,
    BatchResponse,
    Problem,
    ServedExplanation,
    ServedPrediction,
    cause_of,
    refusal,
)
from mean_ray.serving.work import Failure, Limits, Replicas, Task

# The rest of the policy is in the page itself; this part works only as a header.
_PAGE_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_PROBLEMS: dict[int | str, Any] = {
    status: {"model": Problem} for status in (400, 413, 422, 429, 503, 504)
}
# Why a body could not be parsed, where FastAPI says only that it could not.
_UNPARSED: dict[type, str] = {
    RecursionError: "the body's JSON is nested too deeply",
    UnicodeDecodeError: "the body is not UTF-8",
    ValueError: "the body's JSON holds a number that is too long",
}
# About as long as a new replica takes to start.
_LATER = {"Retry-After": "10"}
# Base64 adds a third, and the rest of the body needs some room.
_MOST_FILE_BYTES = MOST_BYTES * 7 // 10
_NO_REPLICA = Failure(503, "no replica answers")


def create_api(replicas: Replicas, token: str | None, limits: Limits) -> FastAPI:
    api = FastAPIOffline(
        title="mean-ray",
        version=mean_ray.__version__,
        summary=mean_ray.__doc__,
        redoc_url=None,
        static_url=DOCS_ASSETS,
        # FastAPI would hand request bodies to any OpenTelemetry set-up in this process.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse_body},
    )
    metrics, health, api.state.traffic = Metrics(), Health(replicas), Traffic()
    api.add_middleware(Guard, token, limits.timeout_seconds, api.state.traffic)
    api.add_middleware(Monitored, metrics)
    # The guard checks the token. This gives /docs its Authorize button.
    bearer = [Security(HTTPBearer(auto_error=False))] if token else []
    v1 = APIRouter(prefix="/v1", dependencies=bearer)
    dispatcher, page_source = Dispatcher(replicas, limits, metrics), page(_MOST_FILE_BYTES)

    async def answer(request: Request, task: Task, articles: Sequence[ArticleRequest]) -> list[Any]:
        """Waiting articles are dropped when the time is up, or the client has left."""
        seconds = limits.allowance(len(await request.body()))
        answering = asyncio.create_task(dispatcher.answer(task, articles))
        leaving = asyncio.ensure_future(request.receive())
        try:
            done, _ = await asyncio.wait(
                (answering, leaving), timeout=seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            answering.cancel()
            leaving.cancel()
        if answering in done:
            return answering.result()
        if leaving in done:
            raise HTTPException(499, "the client left")
        raise HTTPException(504, f"no answer within {seconds:.0f} s", _LATER)

    async def answer_one(request: Request, task: Task, article: ArticleRequest) -> Response:
        (result,) = await answer(request, task, [article])
        if isinstance(result, Failure):
            raise _error(result)
        return JSONResponse(result)

    async def description() -> dict[str, Any]:
        for _ in range(2):  # The first replica asked may be on its way out.
            with suppress(Exception):
                return await asyncio.wait_for(replicas.describe(), limits.timeout_seconds / 2)
        raise _error(_NO_REPLICA)

    @v1.post("/predict", response_model=ServedPrediction, responses=_PROBLEMS)
    async def predict(body: ArticleRequest, request: Request) -> Response:
        """One article's label and any score, and how it reads through each main entity and pair."""
        return await answer_one(request, "predict", body)

    @v1.post("/explain", response_model=ServedExplanation, responses=_PROBLEMS)
    async def explain(body: ArticleRequest, request: Request) -> Response:
        """The same, with the sentences and words behind it. Offsets count code points in `text`."""
        return await answer_one(request, "explain", body)

    @v1.post("/batch", response_model=BatchResponse, responses=_PROBLEMS)
    async def batch(body: BatchRequest, request: Request) -> Response:
        """Up to 256 articles. One that is refused doesn't fail the others."""
        results = await answer(request, "predict", body.articles)
        if results and all(isinstance(one, Failure) and one.status >= 500 for one in results):
            raise _error(results[0])
        if refused := sum(isinstance(one, Failure) and one.status < 500 for one in results):
            log.warning("Refused %d of a batch's %d articles", refused, len(results))
        pairs = zip((await request.json())["articles"], results, strict=True)
        predictions = [
            refusal(given, position, result) if isinstance(result, Failure) else result
            for position, (given, result) in enumerate(pairs, 1)
        ]
        return JSONResponse({"predictions": predictions})

    @v1.get("/model")
    async def model() -> dict[str, Any]:
        """The model's labels and their colours, settings, training data and validation figures."""
        facts = await description()
        return facts | {"colours": colours(facts["labels"])}

    @api.get("/healthz")
    async def show_health() -> dict[str, str]:
        if not await health.is_up():
            raise _error(_NO_REPLICA)
        return {"status": "ok"}

    @api.get("/metrics", include_in_schema=False)
    async def show_metrics() -> Response:
        metrics.replicas.set(await replicas.count())
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @api.get("/", include_in_schema=False)
    async def show_page() -> HTMLResponse:
        return HTMLResponse(page_source, headers=_PAGE_HEADERS)

    api.include_router(v1)
    return api


def _error(failure: Failure) -> HTTPException:
    return HTTPException(failure.status, failure.cause, _LATER if failure.status == 503 else None)


async def _refuse(_: Request, error: HTTPException) -> JSONResponse:
    cause = _UNPARSED.get(type(error.__cause__), error.detail)
    return JSONResponse({"error": cause}, error.status_code, error.headers)


async def _refuse_body(request: Request, error: RequestValidationError) -> JSONResponse:
    first = error.errors()[0]
    problem = cause_of(first)
    if first["type"] == "json_invalid":
        problem = f"invalid JSON at character {first['loc'][-1]}: {first['ctx']['error']}"
    if "json" not in request.headers.get("content-type", ""):
        problem = "send JSON, with the header `Content-Type: application/json`"
    return JSONResponse({"error": problem}, 422)
