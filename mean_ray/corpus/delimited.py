"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, open_text, suffix_of
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_LINES_SEARCHED_FOR_HEADER = 30
_QUOTING = 'put a cell with line breaks, separators or quotes in "quotes", doubling those inside'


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
                    f"{location}, line {line}: the header has {len(header)} columns and this row "
                    f"{len(cells)}; give every row all its cells, and {_QUOTING}"
                )
            yield line, dict(zip(header, cells, strict=False))


def _find_header(
    lines: list[str], delimiters: str, is_known_column: Callable[[str], bool]
) -> tuple[int, str]:
    """How many lines precede the header, and its delimiter.

    The header is the first line that names a known column. Failing that, it is the first line
    with several cells, since a title above a table fills only one.
    """
    splits = [_widest_split(line, delimiters) for line in lines]
    candidates = chain(
        (index for index, (_, cells) in enumerate(splits) if any(map(is_known_column, cells))),
        (index for index, (_, cells) in enumerate(splits) if len(cells) > 1),
    )
    for index in candidates:
        delimiter, cells = splits[index]
        # A line as wide as the header is a row of the table, and must not be dropped.
        above = (_filled_cells(line, delimiter) for line in lines[:index])
        if all(len(row) < max(len(cells), 2) for row in above):
            return index, delimiter
    return 0, next((delimiter for delimiter, cells in splits if cells), delimiters[0])


def _widest_split(line: str, delimiters: str) -> tuple[str, list[str]]:
    splits = ((delimiter, _filled_cells(line, delimiter)) for delimiter in delimiters)
    return max(splits, key=lambda split: len(split[1]))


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
