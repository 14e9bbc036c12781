"""What a request must pass before its body is parsed: the token and the size limit."""

import hmac

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

TOKEN = "MEAN_RAY_TOKEN"
MOST_BYTES = 10_000_000
# The page holds nothing of the model, and must load to ask for the token.
_OPEN_PATHS = ("/", "/healthz")
_TOO_LARGE = f"the request body is larger than {MOST_BYTES:,} bytes"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(scope):
            return await refusal(scope, receive, send)
        received = 0

        async def receive_within_limit() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MOST_BYTES:
                raise HTTPException(413, _TOO_LARGE)
            return message

        return await self.app(scope, receive_within_limit, send)

    def _refusal(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.token and scope["path"] not in _OPEN_PATHS:
            offered = headers.get("authorization", "").encode()
            if not hmac.compare_digest(offered, f"Bearer {self.token}".encode()):
                problem = {"error": "send the header `Authorization: Bearer TOKEN`"}
                return JSONResponse(problem, 401, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > MOST_BYTES:
            return JSONResponse({"error": _TOO_LARGE}, 413)
        return None
