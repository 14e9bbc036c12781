"""Clients that cost next to nothing, since they share the service's cores."""

import asyncio
import json
import re
import time
from collections.abc import Iterable
from typing import NamedTuple

_LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


class Load(NamedTuple):
    seconds: float
    latencies: list[float]


def encoded(route: str, body: object) -> bytes:
    """A whole HTTP request, made ahead of time."""
    content = json.dumps(body).encode()
    head = f"POST {route} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: application/json\r\n"
    return f"{head}Content-Length: {len(content)}\r\n\r\n".encode() + content


def run_clients(port: int, requests: Iterable[bytes], clients: int) -> Load:
    """Each client takes the next request as soon as it has an answer, which must be a 200."""
    latencies: list[float] = []
    waiting, started = iter(requests), time.perf_counter()

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in waiting:
            sent = time.perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            body = await reader.readexactly(int(_LENGTH.findall(head)[0]))
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"the service answered {head[9:12].decode()}: {body.decode()}")
            latencies.append(time.perf_counter() - sent)
        writer.close()

    async def everyone() -> None:
        await asyncio.gather(*(client() for _ in range(clients)))

    asyncio.run(everyone())
    return Load(time.perf_counter() - started, latencies)
