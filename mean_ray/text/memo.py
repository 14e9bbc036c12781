"""Remembers a function of words, since a few thousand of them make up most of any text."""

from collections.abc import Callable
from typing import Any, TypeVar

LONGEST = 64
MOST = 100_000

Value = TypeVar("Value")


class Memo(dict[str, Value]):
    """`memo[text]` is `function(text)`.

    Unlike `lru_cache`, it is bounded in bytes too, and a hit costs a plain dictionary look-up.
    """

    def __init__(self, function: Callable[[str], Value]) -> None:
        self._function = function

    def __missing__(self, text: str) -> Value:
        value = self._function(text)
        if len(text) <= LONGEST:
            if len(self) >= MOST:
                self.clear()
            self[text] = value
        return value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._function,)
