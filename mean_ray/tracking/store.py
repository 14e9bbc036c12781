"""The MLflow store: `MLFLOW_TRACKING_URI`, or else SQLite in the current folder."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import cache_folder

TRACKING_URI = "MLFLOW_TRACKING_URI"


def tracking_uri() -> str:
    uri = os.environ.get(TRACKING_URI) or "sqlite:///mlflow.db"
    # Absolute, so that it means the same store to a process in another folder.
    return f"sqlite:///{_database(uri)}" if uri.startswith("sqlite:///") else uri


def store_name() -> str:
    """The address without any password."""
    return re.sub(r"//[^/]*@", "//", tracking_uri())


def _database(uri: str) -> Path:
    return Path(uri.removeprefix("sqlite:///")).absolute()


def connect(create: bool) -> MlflowClient:
    uri = tracking_uri()
    mlflow.set_tracking_uri(uri)
    if not uri.startswith("sqlite:///"):
        return MlflowClient(uri)
    if not create and not _database(uri).exists():
        raise MeanRayError(
            f"there is no model registry at {_database(uri)}; "
            f"run this where you trained, or set {TRACKING_URI}"
        )
    if not create:
        return MlflowClient(uri)
    # Processes that set up a new SQLite store at the same time all fail.
    cache_folder().mkdir(parents=True, exist_ok=True)
    with FileLock(cache_folder() / "mlflow.lock"):
        return MlflowClient(uri)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise MeanRayError(f"MLflow at {store_name()}: {error.message}") from error
