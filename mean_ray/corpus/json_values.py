"""JSON arrays and JSON Lines, one value in memory at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from mean_ray.corpus.columns import flattened
from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, MAX_RECORD_VALUES, open_text
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.tables import IsKnownColumn, RawRow
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_CHUNK_CHARACTERS = 1 << 16
_NOT_SPACE = re.compile(r"\S")
_NOT_AN_OBJECT = 'each record must be an object, such as {"text": "…"}'
_TOO_LONG = f"it has over {MAX_RECORD_CHARACTERS:,} characters or {MAX_RECORD_VALUES:,} values"
_DEEPEST = 50
_LONGEST_CAPTION = 300
# Under one of these keys are the articles, even if the object has a caption.
_WRAPPERS = frozenset(
    {"articles", "results", "items", "docs", "documents", "posts", "stories", "news", "entries"}
    | {"records", "hits", "data", "response"}
)
_DECODER = json.JSONDecoder()


def read_json_rows(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[RawRow]:
    """The items of an array, or else each top-level value, with the line on which it starts.

    The content decides, because files of either layout are commonly named `.json`.
    """
    with open_text(location, options.encoding) as file:
        is_by_line = _has_a_value_a_line(file)
    with open_text(location, options.encoding) as file:
        try:
            for line, value in _by_line(file) if is_by_line else _values(_Scanner(file)):
                if isinstance(value, _Invalid):
                    yield RawRow(line, {}, str(value))
                else:
                    yield from _rows(line, value, is_known_column, bool(options.text_column))
        except _Invalid as error:
            raise MeanRayError(f"{location}, line {error.line}: {error}") from error


class _Invalid(Exception):
    def __init__(self, line: int, reason: str) -> None:
        super().__init__(f"the record here is not valid JSON ({reason})")
        self.line = line


class _TooLong(_Invalid):
    def __str__(self) -> str:
        return f"the record here is too long or never ends: {_TOO_LONG}"


def _has_a_value_a_line(file: TextIO) -> bool:
    opening = file.read(_CHUNK_CHARACTERS).lstrip()
    if opening.startswith("["):
        return False
    first, ending, rest = opening.partition("\n")
    if not ending:
        first += file.readline(MAX_RECORD_CHARACTERS)
    is_open = _is_too_long(first) or first[-80:].rstrip().endswith(("{", "[", ","))
    return not (is_open or (rest or file.read(1)).startswith((" ", "\t")))


def _is_too_long(text: str) -> bool:
    return len(text) >= MAX_RECORD_CHARACTERS or sum(map(text.count, ",[{")) > MAX_RECORD_VALUES


def _by_line(file: TextIO) -> Iterator[tuple[int, object]]:
    """A broken line spoils no other."""
    for number, line in enumerate(iter(lambda: file.readline(MAX_RECORD_CHARACTERS), ""), start=1):
        if _is_too_long(line):
            raise _TooLong(number, "")
        try:
            yield from [(number, value) for _, value in _values(_Scanner(io.StringIO(line)))]
        except _Invalid as error:
            yield number, error


def _values(scanner: "_Scanner") -> Iterator[tuple[int, object]]:
    while scanner.peek():
        yield from _items(scanner)


def _items(scanner: "_Scanner", depth: int = 0) -> Iterator[tuple[int, object]]:
    """An array's items, or else the value. A wrapper too long to hold is opened as it is read."""
    if scanner.take("["):
        while not scanner.take("]"):
            yield scanner.value()
            if not scanner.take(",") and scanner.peek() != "]":
                raise scanner.invalid("Expecting ',' or ']'")
        return
    try:
        yield scanner.value()
    except _TooLong:
        if depth > 3 or not scanner.take("{"):
            raise
        is_wrapper = False
        while not scanner.take("}"):
            _, key = scanner.value()
            scanner.take(":")
            if str(key).lower() in _WRAPPERS and scanner.peek() in ("[", "{"):
                is_wrapper = True
                yield from _items(scanner, depth + 1)
            else:
                scanner.value()
            scanner.take(",")
        if not is_wrapper:
            raise


def _rows(
    line: int, value: object, is_known_column: IsKnownColumn, is_chosen: bool
) -> Iterator[RawRow]:
    items = [value]
    if isinstance(value, dict) and not _is_too_deep(value):
        places = _places(value, is_known_column, is_chosen)
        if len(places) > 1:
            first, second, *_ = places
            advice = "keep one, or choose the object's own text with --text-column"
            yield RawRow(line, {}, f"both {first!r} and {second!r} could hold articles; {advice}")
            return
        items = next(iter(places.values()), items)
    for item in items:
        if not isinstance(item, dict):
            yield RawRow(line, {}, _NOT_AN_OBJECT)
        elif _is_too_deep(item):
            yield RawRow(line, {}, f"the record's nesting is over {_DEEPEST} deep")
        else:
            yield RawRow(line, item)


def _places(
    value: dict[str, Any], is_known_column: IsKnownColumn, is_chosen: bool
) -> dict[str, list[Any]]:
    """Where a wrapper such as {"articles": [...]} has its articles. Nowhere, if it is one."""

    def texts(item: object) -> dict[str, object]:
        cells = flattened(item) if isinstance(item, dict) else {}
        return {name: cell for name, cell in cells.items() if is_known_column(name)}

    cells, own = flattened(value), texts(value)
    every = {k: v for k, v in cells.items() if isinstance(v, list) and v and isinstance(v[0], dict)}
    lists = {path: items for path, items in every.items() if any(map(texts, items))}
    usual = [path for path in every if _WRAPPERS.issuperset(path.split("."))]
    wrapped = {path: every[path] for path in usual if path in lists or not (own or lists)}
    if not own or (wrapped and len(str(own)) < _LONGEST_CAPTION):
        return wrapped or lists
    # An article's comments or links have texts too.
    if is_chosen or "title" in cells or len(str(own)) > len(str(lists)):
        return {}
    return lists | {next(iter(own)): [value]}


def _is_too_deep(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(_DEEPEST + 1):
        inside = (one.values() if isinstance(one, dict) else one for one in level)
        level = [one for values in inside for one in values if isinstance(one, dict | list)]
        if not level:
            return False
    return True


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
                start = self._position
                if not self._read_more():
                    line += error.doc.count("\n", start, error.pos)
                    raise _Invalid(line, error.msg.removesuffix(" at")) from error
                if _is_too_long(self._window):
                    raise _TooLong(line, "") from None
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
        size = min(len(unread), MAX_RECORD_CHARACTERS - len(unread) - _CHUNK_CHARACTERS)
        more = self._file.read(max(_CHUNK_CHARACTERS, size))
        self._window, self._position = unread + more, 0
        return bool(more)
