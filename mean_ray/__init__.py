"""Tells whether a news article is hyperpartisan, reading it through its main entities."""

import os
from typing import TYPE_CHECKING

from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.threads import wait_politely

if TYPE_CHECKING:
    from mean_ray.config.schema import Precision
    from mean_ray.predictor import Predictor

__version__ = "0.1.0"
__all__ = ["Article", "MeanRayError", "load"]


def load(model: str | os.PathLike[str], precision: "Precision" = "fp32") -> "Predictor":
    """Load a model from a folder, a storage URI or `models:/NAME@ALIAS`. Imports no Ray.

    In fp32 an answer doesn't depend on its batch. "auto" is faster where the processor has bf16.
    """
    wait_politely()
    from mean_ray.predictor import Predictor
    from mean_ray.resources.locate import cache_folder
    from mean_ray.storage import Location
    from mean_ray.tracking.address import open_model

    return Predictor(open_model(os.fspath(model)), precision, Location.of(cache_folder()))
