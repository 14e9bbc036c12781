"""An HTTP server in a thread of this process."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

HEADER_SECONDS = 20
# Longer than load balancers keep an idle connection.
KEEP_ALIVE_SECONDS = 90


class _Connection(HttpToolsProtocol):
    """Drops a client with no request at work. uvicorn's own timer ends at the first byte."""

    _deadline: asyncio.TimerHandle

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._deadline = self.loop.call_later(HEADER_SECONDS, transport.abort)

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._deadline.cancel()

    def on_response_complete(self) -> None:
        super().on_response_complete()
        if self.cycle.response_complete:
            self._deadline = self.loop.call_later(KEEP_ALIVE_SECONDS, self.transport.abort)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._deadline.cancel()


@contextmanager
def listening(api: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Connections wait in the socket's backlog until the server is up.

    Leaving waits for the open requests, each of which has a deadline.
    """
    config = uvicorn.Config(
        api,
        log_config=None,
        log_level="error",
        access_log=False,
        http=_Connection,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = Thread(target=server.run, args=([listener],), name="http", daemon=True)
    with listener:
        thread.start()
        try:
            yield
        finally:
            server.should_exit = True
            thread.join()
