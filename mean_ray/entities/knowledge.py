"""What is known about entities before any article is read: the shared table, and a user's own."""

import csv
import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from mean_ray.corpus.readers import read_placed_rows
from mean_ray.entities.aliases import GIVEN_NAME, ORDINARY_WORD, AliasTable, Entity
from mean_ray.entities.camps import CAMP_SIDES, find_camps
from mean_ray.entities.lexicon import HEADS
from mean_ray.entities.mentions import Kind, Side
from mean_ray.entities.names import PersonName, alias_key, fold, unqualified
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location
from mean_ray.text.tokenizer import Tokenizer

SHARED_TABLE = Path(__file__).parents[1] / "ready" / "names" / "names.csv"
COMMON_SURNAME = "common surname"
# As a source, it adds the shared table's descriptions of office holders.
LEGISLATORS = "legislators"
# A source that starts so is one name to look for.
ABOUT = "about:"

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
# An empty cell leaves the side as it is, and "none" takes it away.
_SIDES: dict[str, Side | Literal["none"] | None] = {
    "left": "left",
    "right": "right",
    "none": "none",
    "": None,
}


class Entry(NamedTuple):
    title: str
    kind: Kind | Literal["other"]
    aliases: tuple[str, ...] = ()
    description: str = ""
    side: Side | Literal["none"] | None = None
    offices: frozenset[str] = frozenset()
    # Names that others bear too, and that count only where the article bears them out.
    ambiguous: tuple[str, ...] = ()


class SharedNames(NamedTuple):
    entries: tuple[Entry, ...]
    aliases: AliasTable
    common_surnames: frozenset[str]


@cache
def shared_names() -> SharedNames:
    entries, words = [], defaultdict(list)
    with SHARED_TABLE.open(encoding="utf-8", newline="") as file:
        _, *rows = csv.reader(file)
    for title, kind, side, offices, aliases, ambiguous, description in rows:
        if kind in _KINDS:
            facts = (description, _SIDES[side], _offices(offices), _listed(ambiguous))
            entries.append(Entry(title, _KINDS[kind], _listed(aliases), *facts))
        else:
            words[kind].append(title)
    given, ordinary = frozenset(words[GIVEN_NAME]), frozenset(words[ORDINARY_WORD])
    aliases_table = AliasTable(_unambiguous(entries), given, ordinary)
    return SharedNames(tuple(entries), aliases_table, frozenset(words[COMMON_SURNAME]))


@cache
def _offices(cell: str) -> frozenset[str]:
    return frozenset(_listed(cell))


def _listed(cell: str) -> tuple[str, ...]:
    return tuple(cell.split("|")) if cell else ()


@dataclass(frozen=True)
class Knowledge:
    """The entries of each of a user's tables. Where they disagree, the later one wins."""

    sources: tuple[tuple[Entry, ...], ...] = ()
    describes_legislators: bool = False

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """By title, for the entities that have one."""
        shared = [e for e in shared_names().entries if self.describes_legislators or not e.offices]
        descriptions: dict[str, str] = {}
        for entries in (shared, *self.sources):
            descriptions |= {e.title: e.description for e in reversed(entries) if e.description}
        return descriptions

    @cached_property
    def digest(self) -> str:
        """Changes with the content, the shared table's too, and not with a file's name or form."""
        own = json.dumps([self.sources, self.describes_legislators], default=sorted)
        return hashlib.sha256(SHARED_TABLE.read_bytes() + own.encode()).hexdigest()

    @cached_property
    def aliases(self) -> AliasTable:
        kinds = {entry.title: entry.kind for entries in self.sources for entry in entries}
        found = (pair for entries in self.sources for pair in _unambiguous(entries).items())
        return AliasTable({key: Entity(title, kinds[title]) for key, (title, _) in found})


def read_knowledge(sources: Sequence[str]) -> Knowledge:
    """Each source is "legislators", a name after "about:", or a table's path or URI."""
    names = [as_a_name(one.removeprefix(ABOUT)) for one in sources if one.startswith(ABOUT)]
    files = [one for one in sources if one != LEGISLATORS and not one.startswith(ABOUT)]
    tables = tuple(_read_table(Location.of(file)) for file in files)
    own = Knowledge(tables).aliases.entities
    asked = [_entry_about(name) for name in names if alias_key(name) not in own]
    return Knowledge((*((one,) for one in asked if one), *tables), LEGISLATORS in sources)


def as_a_name(typed: str) -> str:
    if not fold(name := " ".join(typed.split())):
        raise MeanRayError(f"--about needs a name, not {typed!r}")
    return name.title() if name.islower() else name


def _entry_about(name: str) -> Entry | None:
    """None if it is linked anyway, or is a surname, which an entry would take from its bearers."""
    shared, key, person = shared_names(), alias_key(name), PersonName.of(name)
    known = shared.aliases.entities.get(key) or shared.aliases.entities.get(fold(name))
    if known and known.kind != "other":
        return None
    people = (one for one in shared.entries if one.kind == "person")
    if not known and any(key in map(alias_key, one.ambiguous) for one in people):
        return None
    for camp in find_camps(Tokenizer()(name), [], is_political=True):
        return Entry(camp.entity, "organisation", (name,), side=CAMP_SIDES[camp.entity])
    if " " not in name:
        return None if not known and key in shared.common_surnames else Entry(name, "organisation")
    words = set(map(fold, name.split()))
    is_thing = known or not words.isdisjoint(shared.aliases.ordinary_words | HEADS)
    is_person = person.given in shared.aliases.given_names and words.isdisjoint(HEADS)
    return Entry(name, "person" if (is_person and not known) or not is_thing else "organisation")


def _unambiguous(entries: Sequence[Entry]) -> dict[str, Entity]:
    """The entity of each alias. One that several share is nobody's, unless it is a title."""
    claims: dict[str, Entity | None] = {}
    titles = {}
    for entry in entries:
        entity, name = Entity(entry.title, entry.kind), unqualified(entry.title)
        if name == entry.title:
            titles[alias_key(name)] = entity
        is_alias = name != entry.title and name not in entry.ambiguous
        for key in map(alias_key, (name, *entry.aliases) if is_alias else entry.aliases):
            claims[key] = entity if claims.get(key, entity) == entity else None
    return {key: entity for key, entity in (claims | titles).items() if key and entity}


def _read_table(location: Location) -> tuple[Entry, ...]:
    entries = tuple(_entries(location))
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
