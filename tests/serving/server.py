"""The HTTP routes on a real server on loopback, without Ray."""

import socket
from contextlib import contextmanager

import requests
from prometheus_client.parser import text_string_to_metric_families

from mean_ray.serving.api import create_api
from mean_ray.serving.listener import listening
from mean_ray.serving.replica import Model, Worker
from mean_ray.serving.work import Limits


class LocalReplica:
    running = 1

    def __init__(self, predictor):
        self.model, self.worker = Model("local", lambda: predictor), Worker()

    async def count(self):
        return self.running

    async def run(self, batch):
        return await self.worker.run(self.model, batch)

    async def describe(self):
        return self.model.description


@contextmanager
def served(predictor, token=None, limits=None, replica=LocalReplica):
    """Yields the URL."""
    listener = socket.create_server(("127.0.0.1", 0))
    with listening(create_api(replica(predictor), token, limits or Limits()), listener):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def post(url, route, body, timeout=120):
    return requests.post(f"{url}/v1/{route}", json=body, timeout=timeout)


def metric(url, name, **labels):
    """The sum of the series that have these labels."""
    families = text_string_to_metric_families(requests.get(f"{url}/metrics", timeout=120).text)
    return sum(
        sample.value
        for family in families
        for sample in family.samples
        if sample.name == f"mean_ray_{name}" and labels.items() <= sample.labels.items()
    )
