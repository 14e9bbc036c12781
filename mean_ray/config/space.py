"""What a sweep searches: for each setting, a list of choices or a range."""

from dataclasses import dataclass
from typing import Any

from mean_ray.config.settings import Settings, configure, flatten, settings_of
from mean_ray.errors import MeanRayError

# Other settings decide the prepared corpus or the pretrained vectors, which trials share.
PER_TRIAL = ("model.", "train.", "bert.learning_rate")


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    log: bool


Space = dict[str, list[Any] | Range]


def parse_space(tree: dict[str, Any]) -> Space:
    entries: dict[str, Any] = {}
    for name, value in flatten(tree).items():
        setting, _, bound = name.rpartition(".")
        if bound in ("low", "high", "log"):
            entries.setdefault(setting, {})[bound] = value
        else:
            entries[name] = value
    if not entries:
        raise MeanRayError("the search space names no setting")
    return {name: _dimension(name, entry) for name, entry in entries.items()}


def shared_part(settings: Settings) -> Settings:
    return {name: value for name, value in settings.items() if not name.startswith(PER_TRIAL)}


def _dimension(name: str, entry: Any) -> list[Any] | Range:
    if name.startswith("corpus."):
        raise MeanRayError(
            f"{name} cannot be searched: trials must share their validation articles"
        )
    if name.startswith("linear."):
        raise MeanRayError(f"{name} cannot be searched: trials train only the networks")
    if isinstance(entry, list) and entry:
        return list(dict.fromkeys(_checked(name, choice) for choice in entry))
    if not (isinstance(entry, dict) and {"low", "high"} <= entry.keys()):
        _checked(name, settings_of(configure()).get(name))  # A misspelt name is the likelier fault.
        raise MeanRayError(f"{name} needs a list of choices, or a range with `low` and `high`")
    low, high = _checked(name, entry["low"]), _checked(name, entry["high"])
    log = entry.get("log") is True
    if not name.startswith(PER_TRIAL) or type(low) not in (int, float):
        raise MeanRayError(f"{name} takes a list of choices, not a range")
    if low > high or (log and low <= 0):
        raise MeanRayError(f"{name} needs low <= high, and low above 0 with `log`")
    return Range(low, high, log)


def _checked(name: str, value: Any) -> Any:
    """The value as its setting's type. A list is written out, since Optuna's choices are plain."""
    parsed = settings_of(configure({name: value}))[name]
    return ",".join(parsed) if isinstance(parsed, list) else parsed
