"""What a linker finds."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

from mean_ray.text.tokens import Tokens

Kind = Literal["person", "organisation", "group", "cause"]
Side = Literal["left", "right"]


class Mention(NamedTuple):
    """Tokens `start` up to `end`, all in one sentence, name `entity`."""

    entity: str
    kind: Kind
    start: int
    end: int


class Linker(Protocol):
    """Picklable, so that it reaches workers without their needing any file."""

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        """Each article's mentions, in order and never overlapping."""
        ...
