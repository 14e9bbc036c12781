"""JSON arrays and JSON Lines, one value in memory at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, open_text
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.tables import IsKnownColumn, RawRow
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_CHUNK_CHARACTERS = 1 << 16
_NOT_SPACE = re.compile(r"\S")
_NOT_AN_OBJECT = 'each record must be an object, such as {"text": "…"}'
_DECODER = json.JSONDecoder()


def read_json_rows(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[RawRow]:
    """The items of an array, or else each top-level value, with the line on which it starts.

    The content decides, because files of either layout are commonly named `.json`.
    """
    with open_text(location, options.encoding) as file:
        is_by_line = _has_a_value_a_line(file.read(_CHUNK_CHARACTERS))
    with open_text(location, options.encoding) as file:
        try:
            for line, value in _by_line(file) if is_by_line else _values(_Scanner(file)):
                if isinstance(value, _Invalid):
                    yield RawRow(line, {}, str(value))
                    continue
                for item in _unwrapped(value, is_known_column):
                    is_object = isinstance(item, dict)
                    yield RawRow(line, item) if is_object else RawRow(line, {}, _NOT_AN_OBJECT)
        except _Invalid as error:
            raise MeanRayError(f"{location}, line {error.line}: {error}") from error


class _Invalid(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"the record here is not valid JSON ({reason})")
        self.line = line


def _has_a_value_a_line(opening: str) -> bool:
    first, _, rest = opening.strip().partition("\n")
    is_open = first.startswith("[") or first.rstrip().endswith(("{", "[", ","))
    return not (is_open or rest.startswith((" ", "\t")))


def _by_line(file: TextIO) -> Iterator[tuple[int, object]]:
    """A broken line spoils no other."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), start=1):
        if len(line) == MAX_RECORD_CHARACTERS:
            raise _Invalid(number, "it is too long")
        try:
            yield from [(number, value) for _, value in _values(_Scanner(io.StringIO(line)))]
        except _Invalid as error:
            yield number, error


def _values(scanner: "_Scanner") -> Iterator[tuple[int, object]]:
    while scanner.peek():
        if not scanner.take("["):
            yield scanner.value()
            continue
        while not scanner.take("]"):
            yield scanner.value()
            if not scanner.take(",") and scanner.peek() != "]":
                raise scanner.invalid("Expecting ',' or ']'")


def _unwrapped(value: object, is_known_column: IsKnownColumn) -> list[Any]:
    """The articles in a wrapper such as {"articles": [...]}; otherwise the value alone."""

    def is_article(item: object) -> bool:
        return isinstance(item, dict) and any(map(is_known_column, item))

    if not isinstance(value, dict) or is_article(value):
        return [value]
    lists = [v for v in value.values() if isinstance(v, list) and any(map(is_article, v))]
    return lists[0] if len(lists) == 1 else [value]


class _Scanner:
    """A window that slides over the file and grows only to fit one value."""

    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._window = ""
        self._position = 0
        self._line = 1

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        while not (found := _NOT_SPACE.search(self._window, self._position)):
            self._advance(len(self._window))
            if not self._read_more():
                return ""
        self._advance(found.start())
        return found.group()

    def take(self, character: str) -> bool:
        """Step over this character, if it comes next."""
        if self.peek() != character:
            return False
        self._position += 1
        return True

    def value(self) -> tuple[int, object]:
        self.peek()
        line = self._line
        while True:
            try:
                value, end = _DECODER.raw_decode(self._window, self._position)
            except json.JSONDecodeError as error:
                if len(self._window) > MAX_RECORD_CHARACTERS or not self._read_more():
                    raise self.invalid(error.msg.removesuffix(" at")) from error
            except (ValueError, RecursionError) as error:
                raise self.invalid("a number is too long or the nesting too deep") from error
            else:
                self._advance(end)
                return line, value

    def invalid(self, reason: str) -> _Invalid:
        return _Invalid(self._line, reason)

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        unread = self._window[self._position :]
        # Doubling keeps the retries on a long value linear in its length.
        more = self._file.read(max(_CHUNK_CHARACTERS, len(unread)))
        self._window, self._position = unread + more, 0
        return bool(more)
