"""CSV and TSV, as spreadsheets and scripts save them."""

import csv
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from mean_ray.corpus.formats import MAX_RECORD_CHARACTERS, format_of, open_text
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

_QUOTING = 'put a cell with line breaks, separators or quotes in "quotes", doubling those inside'
_BAD_QUOTE = f"a quote is unclosed or misplaced; {_QUOTING}"


def read_delimited(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[RawRow]:
    """Each row below the header, with the line on which it starts."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    delimiters = options.separator or (
        "\t,;|" if format_of(location, options) == ".tsv" else ",;\t|"
    )
    with open_text(location, options.encoding) as file:
        opening = list(islice(file, ROWS_SEARCHED_FOR_HEADER))
        readings = [[_cells(line, delimiter) for line in opening] for delimiter in delimiters]
        reading, skipped = find_header(readings, is_known_column)
        delimiter, opening = delimiters[reading], opening[skipped:]
        # A space after a separator is part of the cell, unless the header has one too.
        is_spaced = f"{delimiter} " in "".join(opening[:1])
        records = _records(chain(opening, file), delimiter, is_spaced, skipped, location)
        header_line, header, _ = next(records, (0, [], ""))
        header = header[: len(without_blank_end(header))]
        names = column_names(header, f"{location}, line {header_line}")
        for line, cells, error in records:
            filled = without_blank_end(cells)
            if filled == header:  # Joined exports repeat their header.
                continue
            if not error and (len(cells) < len(header) or len(filled) > len(header)):
                error = (
                    f"the row has {len(cells)} cell(s) and the header {len(header)}; "
                    f"give every row one cell a column, and {_QUOTING}"
                )
            yield RawRow(line, row_of(names, cells), error)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _records(
    lines: Iterable[str], delimiter: str, is_spaced: bool, lines_before: int, location: Location
) -> Iterator[tuple[int, list[str], str]]:
    latest = ""

    def remembered() -> Iterator[str]:
        nonlocal latest
        for line in lines:
            latest = line
            yield line

    reader = csv.reader(remembered(), delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
    while True:
        start, error = lines_before + reader.line_num + 1, ""
        try:
            cells = next(reader, None)
        except csv.Error as cause:
            # With a quote left open, there is no telling where the next row begins.
            if lines_before + reader.line_num != start or latest.count('"') % 2:
                raise MeanRayError(f"{location}, line {start}: {_BAD_QUOTE}") from cause
            # Tab-separated files are often written with no quoting at all.
            cells = latest.rstrip("\n").split(delimiter)
            error = "" if delimiter == "\t" else _BAD_QUOTE
        if cells is None:
            return
        if any(cell.strip() for cell in cells):
            yield start, cells, error
