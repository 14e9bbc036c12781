"""The HTTP routes on a real server on loopback, without Ray."""

import socket
from contextlib import contextmanager
from threading import Thread

import uvicorn

from mean_ray.serving.api import create_api
from mean_ray.serving.turns import TakingTurns


@contextmanager
def served(predictor, token=None):
    """Yields the URL. Connections wait in the socket's backlog until the server is up."""
    turns = TakingTurns(predictor)

    async def answer(article):
        return (await turns.predict([article]))[0]

    api = create_api(answer, turns.explain, predictor.description, token)
    server = uvicorn.Server(uvicorn.Config(api, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
