"""The config tree as flat settings with dotted names, checked where they enter."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, is_dataclass, replace
from difflib import get_close_matches
from pathlib import PurePosixPath
from typing import Any, Literal, get_args, get_origin

from mean_ray.config.schema import Config
from mean_ray.errors import MeanRayError

Settings = dict[str, Any]

_FILES = (
    "vectors",
    "linking.knowledge",
    "pretrain.wikipedia2vec",
    "bert.name",
    "stance.annotations",
)


def flatten(tree: Mapping[str, Any], prefix: str = "") -> Settings:
    settings: Settings = {}
    for name, value in tree.items():
        if isinstance(value, Mapping):
            settings |= flatten(value, f"{prefix}{name}.")
        else:
            settings[f"{prefix}{name}"] = list(value) if isinstance(value, tuple) else value
    return settings


def settings_of(config: Config, *sections: str) -> Settings:
    """The settings of the named top-level sections, or of all."""
    tree = asdict(config)
    return flatten({name: tree[name] for name in sections or tree})


def configure(*layers: Mapping[str, Any]) -> Config:
    """The defaults, changed by each layer of settings in turn."""
    config = Config()
    known = settings_of(config)
    for layer in layers:
        for stored, value in layer.items():
            name = str(stored).replace("understudy.", "student.")  # As format 1 has it.
            if name not in known:
                raise MeanRayError(
                    f"unknown setting {name!r}; did you mean {nearest(name, known)}?"
                )
            config = _with_value(config, name.split("."), value, name)
    return config


def nearest(name: str, known: Iterable[str]) -> str:
    known = list(known)
    same_ending = [other for other in known if other.endswith(f".{name}")]
    return " or ".join(same_ending or get_close_matches(name, known, n=1, cutoff=0))


def _with_value(node: Any, path: list[str], value: Any, name: str) -> Any:
    head, *rest = path
    if is_dataclass(child := getattr(node, head)):
        return replace(node, **{head: _with_value(child, rest, value, name)})
    spec = next(spec for spec in fields(node) if spec.name == head)
    if re.search(r"://[^/\s]*:\S*@", str(value)):
        raise MeanRayError(f"{name} is stored with the model; put credentials in the environment")
    try:
        parsed = _parse(spec.type, value)
        if spec.metadata.get("required") and not parsed:
            raise ValueError("at least one name")
        if "range" in spec.metadata:
            low, below = spec.metadata["range"]
            if not low <= parsed < below:
                ceiling = "" if below == float("inf") else f" and below {below}"
                raise ValueError(f"at least {low}{ceiling}")
    except ValueError as expected:
        raise MeanRayError(f"{name} must be {expected}, not {value!r}") from None
    return replace(node, **{head: parsed})


def _parse(kind: Any, value: Any) -> Any:
    """Read a typed or a written value; a ValueError says what was expected."""
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else str(value).strip("[]").split(",")
        parsed = (_parse(get_args(kind)[0], item) for item in items if str(item).strip())
        return tuple(dict.fromkeys(parsed))
    text = "" if value is None else str(value).strip()
    if get_origin(kind) is Literal or kind is bool:
        choices = {str(choice).lower(): choice for choice in get_args(kind) or (True, False)}
        if text.lower() not in choices:
            raise ValueError(" or ".join(choices))
        return choices[text.lower()]
    try:
        return kind(text)
    except ValueError:
        raise ValueError("a whole number" if kind is int else "a number") from None


def without_folders(settings: Settings) -> Settings:
    """For a model that is handed on: what it took from these files travels within it."""

    def name_of(path: str) -> str:
        is_located = path.startswith(("/", "~")) or "://" in path
        return f"./{PurePosixPath(path).name}" if is_located else path

    return settings | {
        name: [*map(name_of, own)] if isinstance(own, list) else name_of(own)
        for name, own in settings.items()
        if name in _FILES
    }
