"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import TextIO

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, MAX_RECORD_VALUES, open_text
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.tables import (
    ROWS_SEARCHED_FOR_HEADER,
    IsKnownColumn,
    RawRow,
    column_names,
    find_header,
    row_of,
    without_blank_end,
)
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# Its first line, its cells, and what is wrong with it.
_Record = tuple[int, list[str], str]

_QUOTING = 'put a cell with line breaks, separators or quotes in "quotes", doubling those inside'
_BAD_QUOTE = f"a quote is unclosed or misplaced; {_QUOTING}"
_BROKEN = f"a line break may have split this row from its other half; {_QUOTING}"
_SEARCHED_FOR_HEADER = 1 << 18
_WORDS_OF_PROSE = 4


def read_delimited(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[RawRow]:
    """Each row below the header, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    delimiters = options.separator or ("\t,;|" if options.format == "tsv" else ",;\t|")
    with open_text(location, options.encoding) as file:
        opening = file.read(_SEARCHED_FOR_HEADER).split("\n")[:ROWS_SEARCHED_FOR_HEADER]
    readings = [[_cells(line, delimiter) for line in opening] for delimiter in delimiters]
    reading, skipped = find_header(readings, is_known_column)
    delimiter = delimiters[reading]
    # A space after a separator is part of the cell, unless the header has one too.
    is_spaced = f"{delimiter} " in opening[skipped]
    with open_text(location, options.encoding) as file:
        records = _records(file, delimiter, is_spaced, skipped, location)
        header_line, header, _ = next(records, (0, [], ""))
        header = header[: len(without_blank_end(header))]
        names = column_names(header, f"{location}, line {header_line}")
        rows = (record for record in records if without_blank_end(record[1]) != header)
        for line, cells, error in _checked(rows, header, is_known_column):
            yield RawRow(line, row_of(names, cells), error)


def _checked(
    records: Iterator[_Record], header: list[str], is_known_column: IsKnownColumn
) -> Iterator[_Record]:
    """An unquoted line break in the text leaves a half that looks whole: it is refused too."""
    is_first, is_last = (any(map(is_known_column, end)) for end in (header[:1], header[-1:]))
    held: _Record | None = None
    follows_a_half = False
    for line, cells, error in records:
        is_short = len(cells) < len(header)
        if not error and (is_short or len(without_blank_end(cells)) > len(header)):
            error = (
                f"the row has {len(cells)} cell(s) and the header {len(header)}; "
                f"give every row one cell a column, and {_QUOTING}"
            )
        # With a comma in it, the second half may even have enough cells.
        is_half = len(header) > 1 and len(cells[0].split(None, _WORDS_OF_PROSE)) >= _WORDS_OF_PROSE
        if is_half and not is_short:
            is_half = is_last and cells[1][:1] == " " and not _has_spaces(held)
        if held:
            yield (*held[:2], held[2] or _BROKEN) if is_half and is_last else held
        held = line, cells, error or (_BROKEN if is_half or follows_a_half else "")
        follows_a_half = is_half and is_first
    if held:
        yield held


def _has_spaces(record: _Record | None) -> bool:
    return not record or (not record[2] and " " in record[1][0].strip())


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _records(
    file: TextIO, delimiter: str, is_spaced: bool, skipped: int, location: Location
) -> Iterator[_Record]:
    lines: list[str] = []  # Those of the record that is being read.
    length = values = width = 0

    def bounded() -> Iterator[str]:
        nonlocal length, values
        while line := file.readline(MAX_RECORD_CHARACTERS + 1):
            length, values = length + len(line), values + 1 + line.count(delimiter)
            if length > MAX_RECORD_CHARACTERS or values > MAX_RECORD_VALUES:
                raise MeanRayError(
                    f"{location}, line {start}: the row has over {MAX_RECORD_CHARACTERS:,} "
                    f"characters or {MAX_RECORD_VALUES:,} cells, or a quote is unclosed"
                )
            lines.append(line)
            yield line

    start, source = skipped + 1, bounded()
    list(islice(source, skipped))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    while True:
        lines.clear()
        start, length, values, error = skipped + reader.line_num + 1, 0, 0, ""
        try:
            cells = next(reader, None)
        except csv.Error as cause:
            # With a quote left open, there is no telling where the next row begins.
            is_open = len(lines) > 1 or lines[0].count('"') % 2
            if is_open and not (delimiter == "\t" and _are_rows(lines, delimiter, width)):
                raise MeanRayError(f"{location}, line {start}: {_BAD_QUOTE}") from cause
        else:
            if cells is None:
                return
            if len(lines) == 1 or not _are_rows(lines, delimiter, width):
                if any(cell.strip() for cell in cells):
                    width = width or len(cells)
                    yield start, cells, ""
                continue
        # Tab-separated files are often written with no quoting at all.
        error = "" if delimiter == "\t" else _BAD_QUOTE
        for number, line in enumerate(lines, start):
            if line.strip():
                yield number, line.rstrip("\n").split(delimiter), error


def _are_rows(lines: list[str], delimiter: str, width: int) -> bool:
    """Whether each line is a whole row, so that a quotation in one has swallowed the next."""
    # In prose, a comma is followed by a space or by three digits.
    mark = re.compile("\t" if delimiter == "\t" else rf"{re.escape(delimiter)}(?!\s.|\d{{3}}\b)")
    return width > 1 and all(
        len(mark.findall(line)) == width - 1
        and not line[0].isspace()
        and len(line.split(None, _WORDS_OF_PROSE)) > _WORDS_OF_PROSE
        for line in lines
        if line.strip()
    )
