"""Following a registry alias, and never from a working model to a broken one."""

import time
from collections.abc import Callable
from typing import Any, NoReturn, Protocol

from mean_ray.serving.model import Model, log
from mean_ray.tracking.address import pinned

POLL_SECONDS = 3
# A version that failed may only have been unlucky in its download.
RETRY_SECONDS = 60


class Record(Protocol):
    """The last version that worked, kept where every replica finds it."""

    def read(self) -> str | None: ...

    def write(self, address: str) -> None: ...


class Rollout:
    def __init__(self, address: str, load: Callable[[str], Model], record: Record) -> None:
        self._address, self._load, self._record = address, load, record
        self._rejected: dict[str, str] | None = None
        self._retry_at = 0.0
        wanted = pinned(address)
        try:
            self.model = load(wanted)
        except Exception as error:
            if (last := record.read()) in (None, wanted):
                raise
            self._reject(wanted, error)
            self.model = load(str(last))
        record.write(self.model.address)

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
                self._record.write(wanted)
            self._rejected = None
        except Exception as error:
            self._reject(wanted, error)

    def _is_rejected(self, address: str) -> bool:
        return self._rejected is not None and self._rejected["model"] == address

    def _reject(self, address: str, error: Exception) -> None:
        cause = " ".join(str(error).split()) or type(error).__name__
        if not self._is_rejected(address):
            log.warning("Not rolling out %s: %s", address, cause)
        self._rejected = {"model": address, "error": cause}
        self._retry_at = time.monotonic() + RETRY_SECONDS
