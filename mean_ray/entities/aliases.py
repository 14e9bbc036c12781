"""The names that a model has learnt, as it stores them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import pyarrow as pa

from mean_ray.entities.mentions import Kind
from mean_ray.errors import MeanRayError

_SCHEMA = pa.schema({"alias": pa.string(), "kind": pa.string(), "title": pa.string()})
GIVEN_NAME, ORDINARY_WORD = "given name", "ordinary word"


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
            *((name, GIVEN_NAME, None) for name in sorted(self.given_names)),
            *((word, ORDINARY_WORD, None) for word in sorted(self.ordinary_words)),
        ]
        records = [dict(zip(_SCHEMA.names, row, strict=True)) for row in rows]
        return pa.Table.from_pylist(records, _SCHEMA)

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        damaged = MeanRayError("the alias table is damaged; prepare or train again to replace it")
        if not table.schema.equals(_SCHEMA):
            raise damaged
        entities = {}
        words: dict[str, set[str]] = {GIVEN_NAME: set(), ORDINARY_WORD: set()}
        for alias, kind, title in zip(*table.to_pydict().values(), strict=True):
            if alias and kind in words:
                words[kind].add(alias)
            elif alias and title and kind in ("person", "organisation", "other"):
                entities[alias] = Entity(title, kind)
            else:
                raise damaged
        return cls(entities, frozenset(words[GIVEN_NAME]), frozenset(words[ORDINARY_WORD]))
