"""Presidents and recent members of Congress, from the congress-legislators project (CC0)."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mean_ray.corpus.rows import read_rows
from mean_ray.entities.entries import Entry
from mean_ray.entities.names import PersonName, unqualified
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# In today's news, the name of someone born earlier more likely belongs to a namesake. That is
# sooner so where Wikipedia itself has to qualify the name.
_EARLIEST_BIRTH = "1920"
_EARLIEST_BIRTH_IF_SHARED = "1940"
_OFFICES = {"sen": "senator", "rep": "representative"}


def read_legislators(folder: Path) -> list[Entry]:
    try:
        return [
            *_executives(json.loads((folder / "executive.json").read_bytes())),
            *_members(folder / "legislators-current.csv", is_sitting=True),
            *_members(folder / "legislators-historical.csv", is_sitting=False),
        ]
    except (OSError, KeyError, TypeError, ValueError) as error:
        message = f"the legislators' files in {folder} are damaged ({error!r}); fetch them again"
        raise MeanRayError(message) from error


def _executives(people: list[dict[str, Any]]) -> Iterator[Entry]:
    for person in people:
        name, term = person["name"], person["terms"][-1]
        is_president = term["type"] == "prez"
        if is_president or person["bio"]["birthday"] >= _EARLIEST_BIRTH:
            usual = f"{name.get('nickname', name['first'])} {name['last']}"
            title = person["id"].get("wikipedia", usual)
            office = "president" if is_president else "vice-president"
            description = f"{office} of the United States, {term['party']}"
            yield Entry(title, "person", _aliases(title, name), description)


def _members(path: Path, is_sitting: bool) -> Iterator[Entry]:
    for cells in read_rows(Location.of(path)):
        row = {column: str(cell or "") for column, cell in cells.items()}
        title = row["wikipedia_id"].replace("_", " ") or row["full_name"]
        earliest = _EARLIEST_BIRTH if title == unqualified(title) else _EARLIEST_BIRTH_IF_SHARED
        if title and (is_sitting or row["birthday"] >= earliest):
            name = {part: row[f"{part}_name"] for part in ("first", "middle", "last")}
            name |= {"nickname": row["nickname"], "official_full": row["full_name"]}
            office = f"United States {_OFFICES[row['type']]} from {row['state']}"
            yield Entry(title, "person", _aliases(title, name), f"{office}, {row['party']}")


def _aliases(title: str, name: dict[str, str]) -> tuple[str, ...]:
    """Never a surname alone, which could be anyone's or an ordinary word."""
    first, middle, last = name["first"], name.get("middle"), name["last"]
    given = [
        first,
        name.get("nickname"),
        *([f"{first} {middle}", f"{first} {middle[0]}."] if middle else []),
    ]
    # Jesse Jackson Jr. must not take his father's name.
    suffix = title.split()[-1] if PersonName.of(title).suffix == "jr" and "(" not in title else ""
    aliases = [f"{form} {last} {suffix}".strip() for form in given if form]
    return tuple(dict.fromkeys(filter(None, [*aliases, name.get("official_full")])))
