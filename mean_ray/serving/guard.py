"""What a request must pass before its body is parsed: host or token, and size and time limits."""

import asyncio
import hmac
import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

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
# These hold nothing of the model, and must load to ask for the token.
_OPEN_PATHS = ("/", "/healthz", "/docs", "/openapi.json")
DOCS_ASSETS = "/docs/assets"
_WATCHED_PATHS = ("/healthz", "/metrics")
_TOO_LARGE = f"the request body is larger than {MOST_BYTES:,} bytes"
_SOON = {"Retry-After": "1"}


@dataclass
class Traffic:
    """The open requests."""

    requests: int = 0
    large_bytes: int = 0
    is_stopping: bool = False

    async def drain(self) -> None:
        """Admits no more, and waits for the rest, each of which has a deadline."""
        self.is_stopping = True
        while self.requests:
            await asyncio.sleep(0.1)


class Guard:
    def __init__(
        self, app: ASGIApp, token: str | None, body_seconds: float, traffic: Traffic
    ) -> None:
        self.app, self.token, self.body_seconds, self.traffic = app, token, body_seconds, traffic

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
                self.traffic.large_bytes += received - counted
                counted = received
                if self.traffic.large_bytes > MOST_BYTES_IN_ALL:
                    raise HTTPException(429, "the service is busy with large requests", _SOON)
            return message

        self.traffic.requests += 1
        try:
            return await self.app(scope, receive_within_limits, send)
        finally:
            self.traffic.requests -= 1
            self.traffic.large_bytes -= counted

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers, path = Headers(scope=scope), scope["path"]
        is_open = path in _OPEN_PATHS or path.startswith(f"{DOCS_ASSETS}/")
        if self.token:
            scheme, _, offered = headers.get("authorization", "").partition(" ")
            is_right = hmac.compare_digest(offered.strip().encode(), self.token.strip().encode())
            if not (is_open or (scheme.lower() == "bearer" and offered.strip() and is_right)):
                problem = {"error": "send the header `Authorization: Bearer TOKEN`"}
                return JSONResponse(problem, 401, {"WWW-Authenticate": "Bearer"})
        # A config file can name any host, so the address that the request came to decides.
        elif not is_loopback(scope["server"][0]):
            if not is_open:
                cause = f"beyond loopback, the service answers only once {TOKEN} is set"
                return JSONResponse({"error": cause}, 403)
        # A web page can point its own name at 127.0.0.1, and then read the answers.
        elif not _names_loopback(headers.get("host", "localhost")):
            cause = f"use the host localhost or 127.0.0.1; any other needs {TOKEN} to be set"
            return JSONResponse({"error": cause}, 403)
        if self.traffic.is_stopping:
            return JSONResponse({"error": "the service is stopping"}, 503, _SOON)
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return JSONResponse({"error": _TOO_LARGE}, 413)
        if self.traffic.requests >= MOST_REQUESTS and path not in _WATCHED_PATHS:
            problem = {"error": f"the service is busy: {MOST_REQUESTS} requests are open"}
            return JSONResponse(problem, 429, _SOON)
        return None


def _names_loopback(host: str) -> bool:
    try:
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or is_loopback(name)
    except ValueError:
        return False


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address.removeprefix("::ffff:")).is_loopback
