"""JSON arrays and JSON Lines, one value in memory at a time."""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, open_text
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_CHUNK_CHARACTERS = 1 << 16
_NOT_SPACE = re.compile(r"\S")
_DECODER = json.JSONDecoder()


def read_json_values(location: Location) -> Iterator[tuple[int, object]]:
    """The items of an array, or else each top-level value, with the line on which it starts.

    One reader serves both layouts, because files of either are commonly named `.json`.
    """
    with open_text(location) as file:
        scanner = _Scanner(file, location)
        while scanner.peek():
            if not scanner.take("["):
                yield scanner.value()
                continue
            while not scanner.take("]"):
                yield scanner.value()
                if not scanner.take(",") and scanner.peek() != "]":
                    raise scanner.invalid("Expecting ',' or ']'")


class _Scanner:
    """A window that slides over the file and grows only to fit one value."""

    def __init__(self, file: TextIO, location: Location) -> None:
        self._file = file
        self._location = location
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

    def invalid(self, reason: str) -> MeanRayError:
        return MeanRayError(
            f"{self._location}, line {self._line}: the record here is not valid JSON ({reason})"
        )

    def _advance(self, position: int) -> None:
        self._line += self._window.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        unread = self._window[self._position :]
        # Doubling keeps the retries on a long value linear in its length.
        more = self._file.read(max(_CHUNK_CHARACTERS, len(unread)))
        self._window, self._position = unread + more, 0
        return bool(more)
