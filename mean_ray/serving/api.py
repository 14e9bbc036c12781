"""The HTTP routes."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, JSONResponse
from starlette.exceptions import HTTPException

import mean_ray
from mean_ray.answers import Answer, Explanation, Prediction, Refusal
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.explain.documents import page
from mean_ray.explain.palette import colours
from mean_ray.serving.guard import Guard
from mean_ray.serving.schema import ArticleRequest, BatchRequest, BatchResponse, Problem

# The rest of the policy is in the page itself; this part works only as a header.
_PAGE_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def create_api(
    answer: Callable[[Article], Awaitable[Answer]],
    explanation: Callable[[Article], Awaitable[Explanation | Refusal]],
    description: dict[str, Any],
    token: str | None,
) -> FastAPI:
    api = FastAPI(
        title="mean-ray", version=mean_ray.__version__, summary=mean_ray.__doc__, redoc_url=None
    )
    api.add_middleware(Guard, token=token)
    problems: dict[int | str, Any] = {status: {"model": Problem} for status in (413, 422)}
    page_source = page()
    # One thread, since a parsed page takes many times its size in memory.
    extractor = ThreadPoolExecutor(1, "pages")

    async def read(requests: Sequence[ArticleRequest]) -> list[Article]:
        def articles() -> list[Article]:
            return [item.article(position) for position, item in enumerate(requests, 1)]

        if all(item.is_plain_text for item in requests):
            return articles()
        return await asyncio.wrap_future(extractor.submit(articles))

    async def accepted(request: ArticleRequest) -> Article:
        (article,) = await read([request])
        if refusal := article.refusal:
            raise HTTPException(413 if article.is_too_long else 422, refusal)
        return article

    @api.get("/", include_in_schema=False)
    async def show_page() -> HTMLResponse:
        return HTMLResponse(page_source, headers=_PAGE_HEADERS)

    @api.post("/v1/predict", responses=problems)
    async def predict(request: ArticleRequest) -> Prediction:
        """One article's label, and how it reads through each main entity and pair."""
        return cast(Prediction, await answer(await accepted(request)))

    @api.post("/v1/explain", responses=problems)
    async def explain(request: ArticleRequest) -> Explanation:
        """The same, with the sentences and words behind it. Offsets count code points in `text`."""
        return cast(Explanation, await explanation(await accepted(request)))

    @api.post("/v1/batch", responses=problems)
    async def batch(request: BatchRequest) -> BatchResponse:
        """Up to 256 articles. One that is refused doesn't fail the others."""
        articles = await read(request.articles)
        return BatchResponse(predictions=await asyncio.gather(*map(answer, articles)))

    @api.get("/v1/model")
    async def model() -> dict[str, Any]:
        """The model's labels and their colours, settings, training data and validation figures."""
        return description | {"colours": colours(description["labels"])}

    @api.get("/healthz")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    @api.exception_handler(HTTPException)
    async def refuse(_: Request, error: HTTPException) -> JSONResponse:
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)

    @api.exception_handler(RequestValidationError)
    async def refuse_body(request: Request, error: RequestValidationError) -> JSONResponse:
        # FastAPI's own answer would repeat the whole input.
        first = error.errors()[0]
        problem = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        if first["type"] == "json_invalid":
            problem = f"invalid JSON at character {first['loc'][-1]}: {first['ctx']['error']}"
        elif first["type"] == "model_attributes_type":
            problem = f"{'.'.join(map(str, first['loc']))} must be a JSON object; see /docs"
        if "json" not in request.headers.get("content-type", ""):
            problem = "send JSON, with the header `Content-Type: application/json`"
        return JSONResponse({"error": problem}, 422)

    @api.exception_handler(MeanRayError)
    async def report_linker(_: Request, error: MeanRayError) -> JSONResponse:
        return JSONResponse({"error": str(error)}, 502)

    return api
