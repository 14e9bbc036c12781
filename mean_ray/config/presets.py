"""Named sets of settings, and settings that users write."""

from collections.abc import Sequence
from typing import Any

import yaml

from mean_ray.config.feature_systems import FEATURE_SYSTEMS
from mean_ray.config.mean_paper import MEAN_PAPER
from mean_ray.config.settings import Settings, configure, flatten, nearest
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# Chosen on outlet-disjoint folds; docs/models.md has the findings.
_CONTEXTUAL: Settings = {
    "encoder.name": "distilbert/distilroberta-base",
    "encoder.layers": 4,
    "vectors": "en_core_web_md",
    "pretrain.aspect_width": 64,
    "pretrain.vocabulary": 4000,
    "model.width": 32,
    "model.aspect_weights": "learned",
    "train.patience": 3,
}
_FAST: Settings = {
    "model.width": 32,
    "model.dropout": 0.2,
    "model.aspect_weights": "learned",
    "train.epochs": 3,
    "train.learning_rate": 3e-3,
    "linear.share": 0.9,
}
_UNDERSTUDY: Settings = {
    "understudy.width": 64,
    "train.epochs": 2,
    "train.anneal": True,
    "linear.share": 0.5,
}

PRESETS: dict[str, Settings] = {
    "default": {},
    "contextual": _CONTEXTUAL,
    "hyperpartisan": _CONTEXTUAL | {"linear.members": ["pooled"]},
    "leaning": _CONTEXTUAL | {"corpus.per_outlet": 15},
    "fast": _FAST,
    "understudy": _FAST | _UNDERSTUDY,
    **MEAN_PAPER,
    **FEATURE_SYSTEMS,
}


def chosen_settings(preset: str, assignments: Sequence[str]) -> Settings:
    """A preset or a YAML file of settings, then each `name=value`."""
    if preset not in PRESETS and not Location.of(preset).exists():
        raise MeanRayError(
            f"no preset or file {preset!r}; did you mean {nearest(preset, PRESETS)}? "
            "docs/training.md lists the presets"
        )
    settings = dict(PRESETS[preset]) if preset in PRESETS else flatten(read_yaml(preset))
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise MeanRayError(f"--set takes name=value, not {assignment!r}")
        settings[name.strip()] = value
    configure(settings)  # Refuses a bad one before any work starts.
    return settings


def read_yaml(path: str) -> dict[str, Any]:
    location = Location.of(path)
    if not location.exists() or location.is_dir():
        raise MeanRayError(f"there is no file {location}")
    try:
        content = yaml.safe_load(location.read_bytes())
    except yaml.YAMLError as error:
        raise MeanRayError(f"{location} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise MeanRayError(f"{location} must hold lines of the form `name: value`")
    return content
