"""A replica. Linking and every member share it, since each hop costs time."""

import asyncio
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Thread
from typing import Any

from mean_ray.config.schema import Precision
from mean_ray.serving.model import Model
from mean_ray.serving.rollout import Record, Rollout
from mean_ray.serving.work import Batch, Limits, Reply
from mean_ray.tracking.address import is_alias

# These quote the pages that they cannot read.
_TALKATIVE = ("trafilatura", "htmldate", "courlan")
_STUCK = Limits(timeout_seconds=600)


class Worker:
    """Runs short batches in one thread and long ones in another.

    Locks on the event loop would not do: a cancelled call lets go while its batch runs on.
    """

    def __init__(self) -> None:
        self._threads = {is_long: ThreadPoolExecutor(1, "model") for is_long in (False, True)}
        self._deadlines: dict[bool, float] = {}
        for library in _TALKATIVE:
            logging.getLogger(library).setLevel(logging.CRITICAL)

    async def run(self, model: Model, batch: Batch) -> Reply:
        return await asyncio.wrap_future(
            self._threads[batch.is_long].submit(self._timed, model, batch)
        )

    @property
    def is_stuck(self) -> bool:
        return any(deadline < time.monotonic() for deadline in self._deadlines.copy().values())

    def _timed(self, model: Model, batch: Batch) -> Reply:
        started = time.monotonic()
        self._deadlines[batch.is_long] = started + _STUCK.allowance(batch.characters)
        try:
            return Reply(model.run(batch), time.monotonic() - started)
        finally:
            del self._deadlines[batch.is_long]


class Ensemble:
    def __init__(self, model: str, precision: Precision, record: Record) -> None:
        self._worker = Worker()
        self._rollout = Rollout(model, partial(Model.load, precision=precision), record)
        if is_alias(model):
            Thread(target=self._rollout.follow, name="rollout", daemon=True).start()

    async def run(self, batch: Batch) -> Reply:
        return await self._worker.run(self._rollout.model, batch)

    async def describe(self) -> dict[str, Any]:
        return self._rollout.description

    async def check_health(self) -> None:
        """Serve replaces a replica that raises here, which is the only way to end a thread."""
        if self._worker.is_stuck:
            raise TimeoutError("a batch has run far beyond its time")
