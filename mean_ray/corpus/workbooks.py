"""Excel workbooks."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from datetime import datetime, time
from itertools import islice
from typing import Any
from zipfile import BadZipFile, ZipFile

from mean_ray.corpus.formats import open_archive
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.tables import (
    ROWS_SEARCHED_FOR_HEADER,
    IsKnownColumn,
    RawRow,
    Row,
    column_names,
    find_header,
    row_of,
    unnamed_column,
    without_blank_end,
)
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# A text too long for one cell goes on in columns with these names.
CONTINUED = "{name} (continued {part})"
# The address that a cell links to is read into a column with this name.
LINK = "{name} (link)"
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"\s*[,)]', re.I)
_CONTINUED = re.compile(r"(.*) \(continued \d+\)")
# How Excel stores a control character, such as a carriage return.
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|FFF[EF])_")


def read_workbook(
    location: Location, is_known_column: IsKnownColumn, options: ReadOptions
) -> Iterator[RawRow]:
    """Each row below the header of the one sheet that holds the table."""
    import openpyxl  # Slow to import, and most input is not a workbook.

    try:
        with (
            open_archive(location) as archive,
            closing(openpyxl.load_workbook(archive.fp, read_only=True, data_only=True)) as book,
        ):
            sheet = _choose(book.worksheets, options.sheet, is_known_column, location)
            yield from _table(sheet, _links(archive, sheet), is_known_column, location)
    # Both XML libraries raise a SyntaxError.
    except (BadZipFile, KeyError, ValueError, TypeError, SyntaxError) as error:
        raise MeanRayError(
            f"cannot read {location}: it is damaged or not .xlsx; save it again as .xlsx or CSV"
        ) from error


def _links(archive: ZipFile, sheet: Any) -> dict[int, dict[int, str]]:
    """Addresses by row and column, which openpyxl gives only with the whole sheet in memory."""
    from openpyxl.packaging.relationship import get_dependents, get_rels_path
    from openpyxl.utils import range_boundaries
    from openpyxl.xml.constants import REL_NS
    from openpyxl.xml.functions import iterparse

    listing = get_rels_path(sheet._worksheet_path)
    targets = get_dependents(archive, listing) if listing in archive.namelist() else []
    addresses = {target.id: target.Target for target in targets}
    links: dict[int, dict[int, str]] = defaultdict(dict)
    with archive.open(sheet._worksheet_path) as part:
        for _, element in iterparse(part):
            tag, address = element.tag.rpartition("}")[2], None
            if tag == "hyperlink" and (address := addresses.get(element.get(f"{{{REL_NS}}}id"))):
                address += f"#{place}" if (place := element.get("location")) else ""
            elif tag == "c" and (formula := _LINK_FORMULA.match(element.findtext("{*}f") or "")):
                address = formula[1]
            elif tag == "row":
                element.clear()
            if address and (cell := element.get("ref") or element.get("r")):
                column, row, _, _ = range_boundaries(cell)
                links[row][column] = address
    return links


def _choose(
    sheets: list[Any], wanted: str, is_known_column: IsKnownColumn, location: Location
) -> Any:
    if wanted:
        found = [sheet for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        headers = [(sheet, _header(sheet, is_known_column)[1]) for sheet in sheets]
        found = [sheet for sheet, header in headers if any(map(is_known_column, header))]
        found = found or [sheet for sheet, header in headers if header][:1] or sheets[:1]
    if len(found) == 1:
        return found[0]
    problem = "several sheets of articles" if found else f"no sheet {wanted!r}"
    names = ", ".join(repr(sheet.title) for sheet in found or sheets)
    raise MeanRayError(f"{location} has {problem}; choose one of {names} with --sheet")


def _header(sheet: Any, is_known_column: IsKnownColumn) -> tuple[int, list[str]]:
    """The header's row number, and its cells."""
    opening = list(islice(_filled_rows(sheet), ROWS_SEARCHED_FOR_HEADER))
    texts = [["" if cell is None else str(cell) for cell in cells] for _, cells in opening]
    _, above = find_header([texts], is_known_column)
    return (opening[above][0], texts[above]) if opening else (0, [])


def _table(
    sheet: Any, links: dict[int, dict[int, str]], is_known_column: IsKnownColumn, location: Location
) -> Iterator[RawRow]:
    header_row, header = _header(sheet, is_known_column)
    names = column_names(header, f"{location}, row {header_row}")
    for number, cells in _filled_rows(sheet):
        if number > header_row and cells != header:
            gaps = [None] * (len(names) - len(cells))
            row = _rejoined(row_of(names, cells + gaps))
            for column, address in links.get(number, {}).items():
                name = names[column - 1] if column <= len(names) else unnamed_column(column - 1)
                if row.get(name) != address:
                    row[LINK.format(name=name)] = address
            yield RawRow(number, row)


def _filled_rows(sheet: Any) -> Iterator[tuple[int, list[object]]]:
    sheet.reset_dimensions()  # Some programs state too small a size, which would hide rows.
    for number, row in enumerate(sheet.iter_rows(), start=1):
        if cells := without_blank_end([_value(cell) for cell in row]):
            yield number, list(cells)


def _value(cell: Any) -> object:
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date()
    if type(value) is int and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))  # The user sees 007.
    return value


def _rejoined(row: Row) -> Row:
    for name in list(row):
        if (found := _CONTINUED.fullmatch(name)) and found[1] in row and (rest := row.pop(name)):
            row[found[1]] = f"{row[found[1]] or ''}{rest}"
    return row
