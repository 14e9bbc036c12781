"""The MLflow store: `MLFLOW_TRACKING_URI`, or else SQLite in the current folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import mlflow
from filelock import FileLock
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from sqlalchemy.exc import SQLAlchemyError

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import cache_folder
from mean_ray.storage import Location, without_credentials

TRACKING_URI = "MLFLOW_TRACKING_URI"
_SQLITE = "sqlite:///"


def _database() -> Path | None:
    """The SQLite file, unless the store is of another kind."""
    if uri := os.environ.get(TRACKING_URI):
        return Path(uri.removeprefix(_SQLITE)).absolute() if uri.startswith(_SQLITE) else None
    return (Path.home() if Location.of(".").is_in_ray_job else Path.cwd()) / "mlflow.db"


def tracking_uri() -> str:
    return f"{_SQLITE}{database}" if (database := _database()) else os.environ[TRACKING_URI]


def store_name() -> str:
    """The address without any password."""
    return without_credentials(tracking_uri())


def artifact_folder() -> str | None:
    """Beside a SQLite store, wherever the command runs. A server has its own place."""
    return str(database.with_name("mlruns")) if (database := _database()) else None


def connect(create: bool) -> MlflowClient:
    uri, database = tracking_uri(), _database()
    if database and create:
        # Processes that set up a new SQLite store at the same time all fail.
        with FileLock(cache_folder() / "mlflow.lock"):
            return MlflowClient(uri)
    if database and not database.exists():
        raise MeanRayError(
            f"there is no model registry at {database}; "
            f"run this where you trained, or set {TRACKING_URI}"
        )
    return MlflowClient(uri)


@contextmanager
def using_mlflow() -> Iterator[None]:
    """All use of MLflow goes in this block, outside which its address is the host program's."""
    given = os.environ.get(TRACKING_URI)
    mlflow.set_tracking_uri(tracking_uri())
    try:
        yield
    except (MlflowException, SQLAlchemyError) as error:
        cause = without_credentials(str(error).partition("\n")[0])
        raise MeanRayError(f"MLflow at {store_name()}: {cause}") from None
    finally:
        mlflow.set_tracking_uri(given or None)  # type: ignore[arg-type]


@contextmanager
def unless_it_exists() -> Iterator[None]:
    """Looking first would race with another job that creates the same thing."""
    try:
        yield
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
