"""Everything that the alias linker knows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Literal, NamedTuple, Self

import pyarrow as pa

from mean_ray.entities.mentions import Kind
from mean_ray.entities.names import PersonName, alias_key
from mean_ray.errors import MeanRayError

_SCHEMA = pa.schema({"alias": pa.string(), "kind": pa.string(), "title": pa.string()})
_GIVEN_NAME, _ORDINARY_WORD = "given name", "ordinary word"


class Entity(NamedTuple):
    """A name of kind "other", such as a place's, is known so that it is left alone."""

    title: str
    kind: Kind | Literal["other"]


@dataclass(frozen=True)
class AliasTable:
    """Holds names and single words, each as its `alias_key`, and no running text."""

    entities: Mapping[str, Entity] = field(default_factory=dict)
    given_names: frozenset[str] = frozenset()
    # Words that are usually written in lower case, so that a capital alone proves nothing.
    ordinary_words: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return len(self.entities)

    def merged(self, other: Self) -> Self:
        """Both tables' contents. Where they disagree about an alias, this one wins."""
        return type(self)(
            {**other.entities, **self.entities},
            self.given_names | other.given_names,
            self.ordinary_words | other.ordinary_words,
        )

    def to_table(self) -> pa.Table:
        rows = [
            *((alias, kind, title) for alias, (title, kind) in sorted(self.entities.items())),
            *((name, _GIVEN_NAME, None) for name in sorted(self.given_names)),
            *((word, _ORDINARY_WORD, None) for word in sorted(self.ordinary_words)),
        ]
        records = [dict(zip(_SCHEMA.names, row, strict=True)) for row in rows]
        return pa.Table.from_pylist(records, _SCHEMA)

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        damaged = MeanRayError("the alias table is damaged; prepare or train again to replace it")
        if not table.schema.equals(_SCHEMA):
            raise damaged
        entities = {}
        words: dict[str, set[str]] = {_GIVEN_NAME: set(), _ORDINARY_WORD: set()}
        for alias, kind, title in zip(*table.to_pydict().values(), strict=True):
            if alias and kind in words:
                words[kind].add(alias)
            elif alias and title and kind in ("person", "organisation", "other"):
                entities[alias] = Entity(title, kind)
            else:
                raise damaged
        return cls(entities, frozenset(words[_GIVEN_NAME]), frozenset(words[_ORDINARY_WORD]))


def find_person(entities: Mapping[str, Entity], text: str, is_titled: bool) -> Entity | None:
    """Looks past middle names and, for someone with a title, past nicknames.

    Without one, Stephen King would become Representative Steve King.
    """
    name = PersonName.of(text)
    # A junior may be his father's namesake, unless this is an official's formal name.
    is_suffix_optional = name.suffix != "jr" or (is_titled and name.middle)
    suffixes = [name.suffix, ""] if is_suffix_optional else [name.suffix]
    if (entity := entities.get(alias_key(text))) and entity.kind == "person":
        return entity
    for given, suffix in product([name.given, *(name.given_forms if is_titled else [])], suffixes):
        entity = entities.get(given + name.surname + suffix)
        if entity and entity.kind == "person" and name.middle_agrees(PersonName.of(entity.title)):
            return entity
    return None
