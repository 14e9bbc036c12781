"""From the MODEL that a user gives to its bundle. Imports MLflow only for `models:/`."""

import tempfile

from mean_ray.bundle import Bundle
from mean_ray.errors import MeanRayError
from mean_ray.resources.ready import READY_MADE, ready_made
from mean_ray.storage import Location

REGISTRY = "models:/"


def open_model(model: str) -> Bundle:
    if not model.startswith(REGISTRY):
        place = Location.of(ready_made(model) or model)
        if "/" not in model and model not in READY_MADE and not place.exists():
            names = ", ".join(READY_MADE)
            raise MeanRayError(f"there is no model at {place}; the ready-made models are {names}")
        return Bundle.load(place)
    from mean_ray.tracking.registry import download_bundle

    with tempfile.TemporaryDirectory() as folder:
        return Bundle.load(Location.of(download_bundle(pinned(model), folder)))


def is_alias(model: str) -> bool:
    return model.startswith(REGISTRY) and "@" in model


def pinned(model: str) -> str:
    """An address that means this same model from any folder, even after its alias has moved."""
    if not model.startswith(REGISTRY):
        return model if "://" in model or ready_made(model) else Location.of(model).path
    from mean_ray.tracking.registry import resolve

    return resolve(model)
