"""What the readers and writers of all table formats share."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from mean_ray.errors import MeanRayError

Row = dict[str, object]
IsKnownColumn = Callable[[str], bool]

ROWS_SEARCHED_FOR_HEADER = 30

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FORMULA = re.compile(r"\s*[=+@-]")
_NUMBER = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?%?")


class RawRow(NamedTuple):
    """A row under the file's own column names, or as much of it as could be read."""

    number: int
    cells: Row
    error: str = ""


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def find_header(
    readings: Sequence[Sequence[Sequence[str]]], is_known_column: IsKnownColumn
) -> tuple[int, int]:
    """Which reading of a table's first rows is right, and how many rows precede its header.

    The header is the widest row that names a known column. Failing that, it is the first row
    with several cells, since a title above a table fills only one.
    """
    filled = [[[cell for cell in row if cell.strip()] for row in rows] for rows in readings]
    candidates = sorted(
        (above, -len(row), reading)
        for reading, rows in enumerate(filled)
        for above, row in enumerate(rows)
    )
    known = [c for c in candidates if any(map(is_known_column, filled[c[2]][c[0]]))]
    wide = [c for c in candidates if -c[1] > 1]
    for above, narrowness, reading in sorted(known, key=lambda c: c[1]) + wide:
        # A row as wide as the header belongs to the table, and must not be dropped.
        if all(len(row) < max(-narrowness, 2) for row in filled[reading][:above]):
            return reading, above
    return 0, 0


def column_names(header: Sequence[str], place: str) -> list[str]:
    """The header's names, with one made up for each unnamed column but the first."""
    for name, count in Counter(name.strip().lower() for name in header).items():
        if name and count > 1:
            raise MeanRayError(f"{place}: {count} columns are named {name[:40]!r}; rename them")
    return [
        name if name.strip() or index == 0 else unnamed_column(index)
        for index, name in enumerate(header)
    ]


def unnamed_column(index: int) -> str:
    return f"(column {index + 1})"


def row_of(names: Sequence[str], cells: Sequence[object]) -> Row:
    """Cells beyond the header are kept too, but not the empty run that leads to a stray one."""
    row: Row = {}
    follows_a_name = True
    for index, cell in enumerate(cells):
        name = names[index] if index < len(names) else unnamed_column(index)
        is_named = name != unnamed_column(index)
        if is_named or not is_blank(cell) or (follows_a_name and index < len(names)):
            row[name] = cell
        follows_a_name = is_named
    return row


def without_blank_end(cells: Sequence[object]) -> Sequence[object]:
    end = len(cells)
    while end and is_blank(cells[end - 1]):
        end -= 1
    return cells[:end]


def storable(text: str) -> str:
    """JSON can hold half an emoji, which no file or table could then store."""
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)


def as_text(value: object) -> str:
    """A cell of any type, for a format that has no such type."""
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, list | tuple | dict | bool):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return storable(str(value))


def never_a_formula(value: object) -> str:
    text = as_text(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
