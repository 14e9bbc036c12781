"""What a request must pass before its body is parsed: the token, and limits of size and time."""

import asyncio
import hmac
import ipaddress

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN = "MEAN_RAY_TOKEN"
MOST_BYTES = 10_000_000
# What all open requests may come to, which bounds the gateway's memory.
MOST_REQUESTS = 512
MOST_BYTES_IN_ALL = 100_000_000
# Smaller bodies are not counted, so that large ones cannot crowd them out.
_SMALL_BYTES = 100_000
# The page holds nothing of the model, and must load to ask for the token.
_OPEN_PATHS = ("/", "/healthz")
_WATCHED_PATHS = ("/healthz", "/metrics")
_TOO_LARGE = f"the request body is larger than {MOST_BYTES:,} bytes"
_SOON = {"Retry-After": "1"}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, body_seconds: float) -> None:
        self.app, self.token, self.body_seconds = app, token, body_seconds
        self._requests = self._bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(scope):
            return await refusal(scope, receive, send)
        deadline: float | None = asyncio.get_running_loop().time() + self.body_seconds
        received = counted = 0

        async def receive_within_limits() -> Message:
            nonlocal deadline, received, counted
            try:
                async with asyncio.timeout_at(deadline):
                    message = await receive()
            except TimeoutError:
                cause = f"the request body took over {self.body_seconds:g} s to arrive"
                raise HTTPException(408, cause, {"Connection": "close"}) from None
            if not message.get("more_body"):
                deadline = None
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            if received > max(counted, _SMALL_BYTES):
                self._bytes, counted = self._bytes + received - counted, received
                if self._bytes > MOST_BYTES_IN_ALL:
                    raise HTTPException(429, "the service is busy with large requests", _SOON)
            return message

        self._requests += 1
        try:
            return await self.app(scope, receive_within_limits, send)
        finally:
            self._requests -= 1
            self._bytes -= counted

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, needs_token = Headers(scope=scope), scope["path"] not in _OPEN_PATHS
        if needs_token and self.token:
            offered = headers.get("authorization", "").encode()
            if not hmac.compare_digest(offered, f"Bearer {self.token}".encode()):
                problem = {"error": "send the header `Authorization: Bearer TOKEN`"}
                return JSONResponse(problem, 401, {"WWW-Authenticate": "Bearer"})
        # A config file can name any host, so the address that the request came to decides.
        elif needs_token and not is_loopback(scope["server"][0]):
            problem = {"error": f"beyond loopback, the service answers only once {TOKEN} is set"}
            return JSONResponse(problem, 403)
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return JSONResponse({"error": _TOO_LARGE}, 413)
        if self._requests >= MOST_REQUESTS and scope["path"] not in _WATCHED_PATHS:
            problem = {"error": f"the service is busy: {MOST_REQUESTS} requests are open"}
            return JSONResponse(problem, 429, _SOON)
        return None


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
