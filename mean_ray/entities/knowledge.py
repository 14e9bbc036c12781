"""What is known about entities before any article is read."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.entries import Entry, read_entries
from mean_ray.entities.legislators import read_legislators
from mean_ray.entities.mentions import Side
from mean_ray.entities.names import alias_key, unqualified
from mean_ray.resources.locate import locate
from mean_ray.storage import Location

_BUILT_IN = (
    Entry(
        "Democratic Party (United States)",
        "organisation",
        ("Democrat", "Democrats", "Democratic", "Democrat Party", "Dem", "Dems"),
        "liberal political party in the United States",
        "left",
    ),
    Entry(
        "Republican Party (United States)",
        "organisation",
        ("Republican", "Republicans", "GOP", "Grand Old Party"),
        "conservative political party in the United States",
        "right",
    ),
    # Other countries' parties, which would pass for the first.
    Entry("Christian Democrats", "organisation", ("Christian Democrat",)),
    Entry("Liberal Democrats", "organisation", ("Lib Dems", "Lib Dem")),
    Entry("Social Democrats", "organisation", ("Social Democrat",)),
)


@dataclass(frozen=True)
class Knowledge:
    """Each source's entries. Where sources disagree, the later one wins."""

    sources: tuple[tuple[Entry, ...], ...]

    @cached_property
    def descriptions(self) -> dict[str, str]:
        """By title, for the entities that have one."""
        descriptions: dict[str, str] = {}
        for entries in self.sources:
            descriptions |= {e.title: e.description for e in reversed(entries) if e.description}
        return descriptions

    @cached_property
    def sides(self) -> dict[str, Side | None]:
        return {entry.title: entry.side for entries in self.sources for entry in entries}

    @cached_property
    def digest(self) -> str:
        """Changes with the content, not with a file's name, place or format."""
        return hashlib.sha256(json.dumps(self.sources).encode()).hexdigest()

    @cached_property
    def aliases(self) -> AliasTable:
        kinds = {entry.title: entry.kind for entries in self.sources for entry in entries}
        titles: dict[str, str] = {}
        for entries in self.sources:
            titles |= _unambiguous(entries)
        return AliasTable({key: Entity(title, kinds[title]) for key, title in titles.items()})


def read_knowledge(sources: Sequence[str]) -> Knowledge:
    """The two US parties, then each source: "legislators", or a table's path or URI."""
    return Knowledge((_BUILT_IN, *(tuple(_read(source)) for source in sources)))


def _read(source: str) -> list[Entry]:
    if source == "legislators":
        return read_legislators(locate(source))
    return read_entries(Location.of(source))


def _unambiguous(entries: Sequence[Entry]) -> dict[str, str]:
    """The title of each alias. One that several share is nobody's, unless it is a title."""
    claims: dict[str, set[str]] = defaultdict(set)
    for entry in entries:
        for alias in (unqualified(entry.title), *entry.aliases):
            claims[alias_key(alias)].add(entry.title)
    titles = {key: min(claimants) for key, claimants in claims.items() if len(claimants) == 1}
    titles |= {alias_key(e.title): e.title for e in entries if e.title == unqualified(e.title)}
    return {key: title for key, title in titles.items() if key}
