"""The folder of work files, which several commands may share."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from mean_ray.corpus.options import Data
from mean_ray.corpus.sources import Corpus
from mean_ray.errors import MeanRayError
from mean_ray.manifest import fingerprint
from mean_ray.progress import stage
from mean_ray.resources.locate import cache_folder
from mean_ray.storage import Location


def work_folder(out: Location, data: Data | Corpus) -> Location:
    source = None if isinstance(data, Corpus) else Location.of(data)
    if source and source.is_dir() and f"{out}/".startswith(f"{source}/"):
        raise MeanRayError(f"--out lies in {source}, where it would be read as articles; move it")
    return work_beside(out)


def work_beside(out: Location) -> Location:
    """There it is shared among the nodes whenever the output is."""
    if not out.is_local and "/" not in out.path:
        raise MeanRayError(f"work files lie beside --out, so name a folder in it: {out}/model")
    return out.parent / "mean-ray-work"


@contextmanager
def alone_in(folder: Location) -> Iterator[None]:
    """Drivers on this machine take turns at a folder, so the second finds the first's result."""
    lock = FileLock(cache_folder() / "locks" / fingerprint(str(folder)))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with stage(f"Waiting for another command to finish {folder}"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
