"""The rows of a knowledge table."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from mean_ray.corpus.rows import read_placed_rows
from mean_ray.entities.mentions import Kind, Side
from mean_ray.entities.names import fold
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_COLUMNS = ("title", "aliases", "type", "description", "side")
_LISTING_COMMA = re.compile(r",(?! ?(Inc|Jr|LLC|Ltd|Sr)\b)")
_KINDS: dict[str, Kind | Literal["other"]] = {
    "person": "person",
    "per": "person",
    "organisation": "organisation",
    "organization": "organisation",
    "org": "organisation",
    "other": "other",
}
_SIDES: dict[str, Side | None] = {"left": "left", "right": "right", "none": None, "": None}


class Entry(NamedTuple):
    title: str
    kind: Kind | Literal["other"]
    aliases: tuple[str, ...] = ()
    description: str = ""
    side: Side | None = None


def read_entries(location: Location) -> list[Entry]:
    """A user's own table."""
    entries = list(_entries(location))
    if not entries:
        raise MeanRayError(f"{location} has no entities; it needs rows with a title and a type")
    return entries


def _entries(location: Location) -> Iterator[Entry]:
    kinds: dict[str, str] = {}
    for place, row in read_placed_rows(location, is_known_column=_COLUMNS.__contains__):
        try:
            entry = _entry(row)
            if kinds.setdefault(entry.title, entry.kind) != entry.kind:
                raise ValueError(f"{entry.title!r} already has the type {kinds[entry.title]}")
        except ValueError as error:
            raise MeanRayError(f"{place}: {error}") from error
        yield entry


def _entry(row: Mapping[str, object]) -> Entry:
    for column in ("title", "type"):
        if column not in row:
            raise ValueError(f"no {column!r} column among {', '.join(map(repr, row))}")
    if "alias" in row and "aliases" not in row:
        raise ValueError("rename the column 'alias' to 'aliases'")
    title, kind = _text(row["title"]).replace("_", " "), _text(row["type"])
    if not fold(title):
        raise ValueError("the title is empty")
    if kind.lower() not in _KINDS:
        raise ValueError(f"the type of {title!r} is {kind!r}; use person, organisation or other")
    aliases = tuple(alias for alias in map(_text, _split(row.get("aliases"))) if fold(alias))
    if (side := _text(row.get("side")).lower()) not in _SIDES:
        raise ValueError(f"the side of {title!r} is {side!r}; use left, right or none")
    return Entry(title, _KINDS[kind.lower()], aliases, _text(row.get("description")), _SIDES[side])


def _split(cell: object) -> list[object]:
    """A list as it is, or text cut at each "|" or ";". Commas occur inside names."""
    if isinstance(cell, list):
        return cell
    text = _text(cell)
    if text.startswith("["):
        try:
            return list(json.loads(text))
        except ValueError:
            raise ValueError(f"cannot read the aliases {text!r}; separate them with |") from None
    aliases = re.split("[|;]", text)
    if len(aliases) == 1 and _LISTING_COMMA.search(text):
        raise ValueError(
            f"{text!r} may be several aliases; put | between them, or after a lone one"
        )
    return [*aliases]


def _text(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split())
