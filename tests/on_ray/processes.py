"""Running the product as a user would, and watching what it starts."""

import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from mean_ray.resources.locate import cache_folder

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parents[2]
_MARK = "MEAN_RAY_TEST_PROCESS"
_WORKER = int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw"))
_PORTS = iter(range(21_000 + 100 * _WORKER, 32_000))


def bare_environment(folder):
    """An empty home and none of the privacy settings; only the downloads are kept in reach."""
    (folder / "home").mkdir(parents=True, exist_ok=True)
    return {
        "PATH": f"{BIN}{os.pathsep}{os.defpath}",
        "HOME": str(folder / "home"),
        "MEAN_RAY_CACHE": str(cache_folder()),
        "MEAN_RAY_DATA": os.environ.get("MEAN_RAY_DATA", ""),
        "PYTHONPATH": str(Path(__file__).with_name("audit")),
        "OUTSIDE_CONTACTS": str(folder / "outside-contacts"),
    }


def free_port():
    """Below the system's own range, from which another Ray could take it before it is used."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise RuntimeError("no free port")


def wait_until(condition, seconds=180, explain=str):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting\n{explain()}"
        time.sleep(0.2)
    return result


class Command:
    """A program in a process group of its own. Leaving the block ends all that it started."""

    def __init__(self, arguments, folder, environment):
        self.mark = uuid.uuid4().hex
        self._files = [folder / f"{self.mark}.{stream}" for stream in ("out", "err")]
        with self._files[0].open("w") as out, self._files[1].open("w") as err:
            self.process = subprocess.Popen(
                list(map(str, arguments)),
                cwd=folder,
                env=environment | {_MARK: self.mark},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
                # A shell's background job, such as a CI run, would pass on its deafness to Ctrl-C.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        self._seen = set()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    @property
    def out(self):
        return self._files[0].read_text()

    @property
    def err(self):
        return self._files[1].read_text()

    def family(self):
        """Its living descendants, orphans included."""
        with suppress(psutil.NoSuchProcess):
            self._seen.update(psutil.Process(self.process.pid).children(recursive=True))
        for process in psutil.process_iter(["environ"]):
            if (process.info["environ"] or {}).get(_MARK) == self.mark:
                self._seen.add(process)
        return [process for process in self._seen if _is_alive(process)]

    def named(self, prefix):
        found = []
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                found += [process] if process.name().startswith(prefix) else []
        return found

    def wait_for(self, text):
        wait_until(lambda: text in self.out + self.err or self.ended(), explain=lambda: self.err)
        assert text in self.out + self.err, self.err

    def ended(self):
        return self.process.poll() is not None

    def finish(self, expected=0):
        wait_until(self.ended, 400, lambda: self.err)
        assert self.process.returncode == expected, self.out + self.err
        return self

    def sockets(self):
        """Each internet socket of the family, with its process's title."""
        found = []
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                title = " ".join(process.cmdline())
                found += [(title, connection) for connection in process.net_connections("inet")]
        return found


def _is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run(arguments, folder, environment):
    with Command(arguments, folder, environment) as command:
        return command.finish()
