"""A replica: a model at work, and its next version. It holds all stages, as hops cost time."""

import asyncio
import json
import logging
import math
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from threading import Thread
from typing import Any, NoReturn, Protocol, Self

from mean_ray.address import REGISTRY, is_alias, open_model, pinned
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.serving.monitoring import log, origin_of, start_logging
from mean_ray.serving.work import Batch, Failure, Limits, Reply, admissible
from mean_ray.storage import without_credentials

_TRIAL = Article(
    "The Senate passed the budget on Monday after a long debate. Nancy Pelosi said that the "
    "House would follow, and the White House called the vote a mistake."
)
POLL_SECONDS = 3
# A version that failed may only have been unlucky in its download.
RETRY_SECONDS = 60
_LONGEST_RETRY_SECONDS = 3600
TRIAL_SECONDS = 900
# These quote the pages that they cannot read.
_TALKATIVE = ("trafilatura", "htmldate", "courlan", "pypdf")
_STUCK = Limits(timeout_seconds=600)


class Model:
    """One version. An article that it fails on fails alone."""

    def __init__(self, address: str, new_predictor: Callable[[], Predictor]) -> None:
        self.address = address
        # A Predictor is not thread-safe, so long articles get their own, when the first comes.
        self._short, self._long = new_predictor(), cache(new_predictor)
        facts = self._short.description
        shown = without_credentials(address)
        self.version = shown if address.startswith(REGISTRY) else facts["digest"]
        self.description = {"model": shown, "model_version": self.version, **facts}

    @property
    def gains_from_a_gpu(self) -> bool:
        return bool(self._short.profile.transformers)

    @classmethod
    def load(cls, address: str, **options: Any) -> Self:
        """Raises unless it loads and can predict an article. `options` are `mean_ray.load`'s."""
        # Opened once, so that both predictors are one version, whatever becomes of its source.
        model = cls(address, partial(Predictor, open_model(address), **options))
        (answer,) = model.run(Batch("predict", False, [_TRIAL], _TRIAL.length))
        if isinstance(answer, Failure):
            raise MeanRayError(f"{without_credentials(address)} cannot be served: {answer.cause}")
        return model

    def run(self, batch: Batch) -> list[Any]:
        try:
            return self._results(batch)
        except Exception as error:
            if len(batch.items) == 1:
                return [_failure(error)]
        return [self.run(batch._replace(items=[item]))[0] for item in batch.items]

    def _results(self, batch: Batch) -> list[Any]:
        if batch.task == "read":
            return [admissible(item.article()) for item in batch.items]
        predictor = self._long() if batch.is_long else self._short
        answers: list[Any] = (
            predictor.predict(batch.items)
            if batch.task == "predict"
            else [predictor.explain(article) for article in batch.items]
        )
        return [self._checked(answer) for answer in answers]

    def _checked(self, answer: dict[str, Any]) -> dict[str, Any] | Failure:
        if "error" in answer:
            return Failure(422, answer["error"])
        views = (answer, *answer["aspects"])
        if not all(math.isfinite(sum(view["probabilities"].values())) for view in views):
            return Failure(500, "the model's probabilities are not numbers")
        return answer | {"model_version": self.version}


def _failure(error: Exception) -> Failure:
    if isinstance(error, MeanRayError):
        return Failure(502, str(error))
    return Failure(500, f"the model failed on an article ({origin_of(error)})")


def try_apart(address: str, options: dict[str, Any]) -> None:
    """Raises unless the model works in a process of its own, which it is free to kill."""
    command = [sys.executable, "-P", "-m", __name__, address, json.dumps(options)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    lifeline, held = os.pipe()
    try:
        trial = subprocess.run(
            command, stdin=lifeline, capture_output=True, env=environment, timeout=TRIAL_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise MeanRayError(f"it took over {TRIAL_SECONDS} s to load") from None
    finally:
        os.close(lifeline)
        os.close(held)
    if trial.returncode < 0:
        cause = signal.Signals(-trial.returncode).name
        raise MeanRayError(f"loading it killed the process ({cause}); is memory short?")
    if trial.returncode:
        cause = trial.stdout.decode(errors="replace")
        raise MeanRayError(cause or f"loading it ended the process (status {trial.returncode})")


def _be_the_trial(address: str, options: str) -> None:
    def end_with_the_replica() -> None:
        os.read(0, 1)
        os._exit(1)

    Thread(target=end_with_the_replica, daemon=True).start()
    with suppress(OSError):  # Where memory runs out, Linux is to pick this process.
        Path("/proc/self/oom_score_adj").write_text("1000")
    try:
        Model.load(address, **json.loads(options))
    except Exception as error:
        print(_cause(error))
        sys.exit(1)


def _cause(error: Exception) -> str:
    return " ".join(str(error).split()) or type(error).__name__


class Record(Protocol):
    """A line of text, kept where every replica finds it."""

    def read(self) -> str | None: ...

    def write(self, line: str) -> None: ...


class Rollout:
    """Follows a registry alias, and never from a working model to a broken one."""

    def __init__(self, address: str, options: dict[str, Any], proven: Record, news: Record) -> None:
        """`proven` holds the last version that worked, and `news` the last line of the log."""
        self._address, self._options, self._proven, self._news = address, options, proven, news
        self._rejected: dict[str, str] | None = None
        self._retry_at = self._pause = 0.0
        wanted, last = pinned(address), proven.read()
        try:
            self.model = self._load(wanted)
        except Exception as error:
            if last is None or last == wanted:
                raise
            self._reject(wanted, error)
            self.model = Model.load(last, **options)

    @property
    def description(self) -> dict[str, Any]:
        return self.model.description | ({"rejected": self._rejected} if self._rejected else {})

    def follow(self) -> NoReturn:
        while True:
            time.sleep(POLL_SECONDS)
            self.update()

    def update(self) -> None:
        """The old model goes on answering while the new one is loaded and tried."""
        wanted = self._address
        try:
            wanted = pinned(self._address)
            if wanted != self.model.address:
                if self._is_rejected(wanted) and time.monotonic() < self._retry_at:
                    return
                self.model = self._load(wanted)
                self._tell(f"Rolled out {wanted}")
            self._rejected = None
        except Exception as error:
            self._reject(wanted, error)

    def _load(self, address: str) -> Model:
        if self._proven.read() not in (None, address):
            try_apart(address, self._options)
        model = Model.load(address, **self._options)
        self._proven.write(address)
        return model

    def _tell(self, line: str) -> None:
        log.info("%s", line)
        self._news.write(line)

    def _is_rejected(self, address: str) -> bool:
        return self._rejected is not None and self._rejected["model"] == address

    def _reject(self, address: str, error: Exception) -> None:
        if self._is_rejected(address):
            self._pause = min(2 * self._pause, _LONGEST_RETRY_SECONDS)
        else:
            self._pause = RETRY_SECONDS
            self._tell(f"Not rolling out {address}: {_cause(error)}")
        self._rejected = {"model": address, "error": _cause(error)}
        self._retry_at = time.monotonic() + self._pause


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
    def __init__(self, model: str, options: dict[str, Any], proven: Record, news: Record) -> None:
        start_logging()
        self._worker = Worker()
        self._rollout = Rollout(model, options, proven, news)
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


if __name__ == "__main__":
    _be_the_trial(*sys.argv[1:])
