"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, open_text, suffix_of
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_LINES_SEARCHED_FOR_HEADER = 30
_QUOTING = 'put a cell with line breaks, separators or quotes in "quotes", doubling those inside'


class _Split(NamedTuple):
    lines_before: int
    delimiter: str
    cells: list[str]


def read_delimited(
    location: Location, is_known_column: Callable[[str], bool]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row below the header, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    delimiters = "\t,;|" if suffix_of(location) == ".tsv" else ",;\t|"
    with open_text(location) as file:
        opening = list(islice(file, _LINES_SEARCHED_FOR_HEADER))
        skipped, delimiter = _find_header(opening, delimiters, is_known_column)
        records = _records(chain(opening[skipped:], file), delimiter, skipped, location)
        header_line, header = next(records, (0, []))
        header = _without_blank_end(header)
        _refuse_repeated_names(header, f"{location}, line {header_line}")
        for line, cells in records:
            filled = _without_blank_end(cells)
            if filled == header:  # Joined exports repeat their header.
                continue
            if len(cells) < len(header) or len(filled) > len(header):
                raise MeanRayError(
                    f"{location}, line {line}: the row has {len(cells)} cell(s) and the header "
                    f"{len(header)}; give every row one cell a column, and {_QUOTING}"
                )
            yield line, dict(zip(header, cells, strict=False))


def _find_header(
    lines: list[str], delimiters: str, is_known_column: Callable[[str], bool]
) -> tuple[int, str]:
    """How many lines precede the header, and its delimiter.

    The header is the widest line that names a known column. Failing that, it is the first line
    with several cells, since a title above a table fills only one.
    """
    splits = [
        _Split(index, delimiter, _filled_cells(line, delimiter))
        for index, line in enumerate(lines)
        for delimiter in delimiters
    ]
    known = [split for split in splits if any(map(is_known_column, split.cells))]
    wide = [split for split in splits if len(split.cells) > 1]
    known.sort(key=lambda split: -len(split.cells))
    wide.sort(key=lambda split: (split.lines_before, -len(split.cells)))
    for lines_before, delimiter, cells in known + wide:
        # A line as wide as the header is a row of the table, and must not be dropped.
        above = (_filled_cells(line, delimiter) for line in lines[:lines_before])
        if all(len(row) < max(len(cells), 2) for row in above):
            return lines_before, delimiter
    return 0, delimiters[0]


def _filled_cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell for cell in cells if cell.strip()]


def _records(
    lines: Iterable[str], delimiter: str, lines_before: int, location: Location
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = lines_before + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield start, cells
            start = lines_before + reader.line_num + 1
    except csv.Error as error:
        raise MeanRayError(
            f"{location}, line {start}: a quote is unclosed or misplaced; {_QUOTING}"
        ) from error


def _without_blank_end(cells: list[str]) -> list[str]:
    end = len(cells)
    while end and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _refuse_repeated_names(header: list[str], place: str) -> None:
    for name, count in Counter(name.strip().lower() for name in header).items():
        if name and count > 1:
            raise MeanRayError(f"{place}: {count} columns are named {name[:40]!r}; rename them")
