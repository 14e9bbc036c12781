"""Find a named resource on this machine, downloading it once if need be."""

import importlib.util
import os
from pathlib import Path

import platformdirs

from mean_ray.errors import MeanRayError
from mean_ray.resources.sources import PIPELINE_CHECKSUMS, SOURCES

NAMES = tuple(SOURCES)
PIPELINES = tuple(PIPELINE_CHECKSUMS)


def cache_folder() -> Path:
    folder = os.environ.get("MEAN_RAY_CACHE") or platformdirs.user_cache_path("mean-ray")
    return Path(folder).expanduser().absolute()


def locate(name: str) -> Path:
    """The folder that holds the resource's files; it may be read-only."""
    if name not in SOURCES:
        raise MeanRayError(f"there is no resource called {name!r}; choose from {', '.join(NAMES)}")
    source = SOURCES[name]
    cached = cache_folder() / name.replace(":", "-")
    places = _installed_pipelines(name) if name in PIPELINES else []
    if data := os.environ.get("MEAN_RAY_DATA"):
        places.append(Path(data).expanduser().absolute() / source.folder)
    for place in (*places, cached):
        if source.is_in(place):
            return place

    # Imported late, so that finding what is already here loads no network library.
    from mean_ray.resources.download import fetch

    fetch(name, source, cached)
    return cached


def _installed_pipelines(name: str) -> list[Path]:
    """A spaCy pipeline's package keeps its data in a folder named after the version."""
    package = importlib.util.find_spec(name)
    if package is None or package.origin is None:
        return []
    return sorted(Path(package.origin).parent.glob(f"{name}-*"))
