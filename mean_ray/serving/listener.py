"""An HTTP server in a thread of this process."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

import uvicorn
from starlette.types import ASGIApp


@contextmanager
def listening(api: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Connections wait in the socket's backlog until the server is up."""
    config = uvicorn.Config(
        api,
        log_config=None,
        log_level="error",
        access_log=False,
        ws="none",
        timeout_keep_alive=90,
        timeout_graceful_shutdown=10,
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
