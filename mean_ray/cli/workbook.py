"""Results as an Excel workbook, with nothing lost to Excel's limits."""

import re
import shutil
from collections import Counter
from datetime import date, time, timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from mean_ray.cli.results import Results
from mean_ray.corpus.cells import as_text
from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.workbooks import CONTINUED, LINK
from mean_ray.errors import MeanRayError
from mean_ray.progress import note

CELL_CHARACTERS = 32_767
SHEET_ROWS = 1_048_575  # Below the header.
_SHEET_COLUMNS = 16_384
# Excel calls a sheet with more links, or longer ones, damaged.
_MOST_LINKS, _LONGEST_LINK = 65_000, 2_000
_EXACT_BELOW = 10**15
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def write_workbook(results: Results, file: IO[bytes]) -> None:
    import openpyxl  # Slow to import, and most output is not a workbook.

    def cell_of(value: object, link: object = None) -> Any:
        nonlocal links
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # Never a formula or an error code.
        is_link = isinstance(link, str) and is_url(link) and not re.search(r"\s", link)
        if is_link and value and links < _MOST_LINKS and len(str(link)) < _LONGEST_LINK:
            cell.hyperlink, links = _escaped(as_text(link)), links + 1
        return cell

    links = 0
    parts: Counter[str] = Counter()
    for row in results.flat_rows():
        parts |= Counter({name: len(_pieces(value)) for name, value in row.items()})
    # Continuations come last, so that every other column stays where it was.
    columns = [(name, 0) for name in parts]
    columns += [(name, part) for name, count in parts.items() for part in range(1, count)]
    header = [CONTINUED.format(name=name, part=part) if part else name for name, part in columns]
    if len(header) > _SHEET_COLUMNS:
        raise MeanRayError(f"a sheet holds {_SHEET_COLUMNS:,} columns; save these as .csv")

    book = openpyxl.Workbook(write_only=True)
    for index, row in enumerate(results.flat_rows()):
        if index % SHEET_ROWS == 0:
            sheet = book.create_sheet(f"Results {index // SHEET_ROWS + 1}" if index else "Results")
            sheet.freeze_panes = "A2"
            sheet.append([cell_of(_escaped(as_text(name))) for name in header])
        pieces = {name: _pieces(value) for name, value in row.items()}
        values = [
            pieces[name][part] if part < len(pieces[name]) else None for name, part in columns
        ]
        addresses = [None if part else row.get(LINK.format(name=name)) for name, part in columns]
        sheet.append(list(map(cell_of, values, addresses)))
    with TemporaryFile() as saved:  # A zip archive is written out of order.
        book.save(saved)
        saved.seek(0)
        shutil.copyfileobj(saved, file)
    if len(columns) > len(parts):
        note(f"A cell holds {CELL_CHARACTERS:,} characters; longer ones go on in the last columns.")
    if len(book.worksheets) > 1:
        note(f"A sheet holds {SHEET_ROWS:,} rows; these fill {len(book.worksheets)} sheets.")


def _pieces(value: object) -> list[object]:
    """The value, if Excel has its type; otherwise its text, in as many cells as that takes."""
    if isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None):
        return [value]
    if isinstance(value, int | float) and abs(value) < _EXACT_BELOW:
        return [value]
    text, start = as_text(value), 0
    pieces: list[object] = []
    while start < len(text):
        size = CELL_CHARACTERS
        # Excel counts an emoji twice, and an escape takes seven characters.
        while (
            len((piece := _escaped(text[start : start + size])).encode("utf-16-le"))
            > 2 * CELL_CHARACTERS
        ):
            size = size * 9 // 10
        pieces.append(piece)
        start += size
    return pieces or [None]


def _escaped(text: str) -> str:
    return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
