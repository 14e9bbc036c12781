"""A workbook of plain tables, written as it goes. openpyxl takes several times as long a cell."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from pathlib import Path
from string import ascii_uppercase
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

_CELL_BYTES = 2 * 32_767  # In UTF-16.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
# Excel would read this as the code of a character.
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9a-fA-F]{4}_)")

_HEAD = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_KINDS = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPES = "application/vnd.openxmlformats"
_FROZEN = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
_FONT = '<sz val="11"/><name val="Calibri"/>'
# The second style is bold.
_STYLES = (
    f'<styleSheet {_MAIN}><fonts count="2"><font>{_FONT}</font><font><b/>{_FONT}</font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    '<cellXfs count="2"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/>'
    '<xf numFmtId="0" fontId="1" fillId="0" borderId="0" xfId="0" applyFont="1"/></cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>'
    "</styleSheet>"
)
EMPTY_CELL = "<c/>"


def number_cell(digits: str) -> str:
    return f"<c><v>{digits}</v></c>"


def text_cell(text: str) -> str:
    """Never a formula, a number or an error code."""
    if len(text) > _CELL_BYTES // 4:
        text = text.encode("utf-16-le")[:_CELL_BYTES].decode("utf-16-le", "ignore")
    if "_x" in text or not text.isprintable():
        text = _LIKE_AN_ESCAPE.sub("_x005F_", _NOT_XML.sub(" ", text))
    kept = ' xml:space="preserve"' if text != text.strip() else ""
    return f'<c t="inlineStr"><is><t{kept}>{escape(text, quote=False)}</t></is></c>'


class Sheet:
    """`name` may change until it is closed. A `footnote` comes below the rows that filter."""

    def __init__(self, name: str, file: IO[bytes]) -> None:
        self.name, self.rows, self.footnote, self._file = name, 0, "", file

    def append(self, rows: Iterable[Iterable[str]]) -> None:
        """Each row is its cells."""
        numbered = enumerate(map("".join, rows), start=self.rows + 1)
        lines = [f'<row r="{number}">{cells}</row>' for number, cells in numbered]
        self._file.write("".join(lines).encode())
        self.rows += len(lines)


class Workbook:
    def __init__(self, path: Path) -> None:
        self._archive = ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1)
        # Each sheet's name, and the cells that filter.
        self._ranges: dict[str, str] = {}

    @contextmanager
    def sheet(self, name: str, columns: Sequence[str], widths: Sequence[int]) -> Iterator[Sheet]:
        sizes = "".join(
            f'<col min="{number}" max="{number}" width="{width}" customWidth="1"/>'
            for number, width in enumerate(widths, start=1)
        )
        view = f'<sheetViews><sheetView workbookViewId="0">{_FROZEN}</sheetView></sheetViews>'
        with self._archive.open(f"xl/worksheets/sheet{len(self._ranges) + 1}.xml", "w") as file:
            file.write(f"{_HEAD}<worksheet {_MAIN}>{view}<cols>{sizes}</cols><sheetData>".encode())
            sheet = Sheet(name, file)
            sheet.append([[text_cell(one).replace("<c ", '<c s="1" ') for one in columns]])
            yield sheet
            self._ranges[sheet.name] = cells = f"$A$1:${_letters(len(columns))}${sheet.rows}"
            if sheet.footnote:
                sheet.append([[text_cell(sheet.footnote)]])
            filtered = f'<autoFilter ref="{cells.replace("$", "")}"/>'
            file.write(f"</sheetData>{filtered}</worksheet>".encode())

    def close(self) -> None:
        numbered = [*enumerate(self._ranges, start=1)]
        parts = {f"worksheets/sheet{n}.xml": "worksheet" for n, _ in numbered}
        parts["styles.xml"] = "styles"
        sheets = "".join(
            f'<sheet name="{name}" sheetId="{n}" r:id="rId{n}"/>' for n, name in numbered
        )
        filters = "".join(
            f'<definedName name="_xlnm._FilterDatabase" localSheetId="{n - 1}" hidden="1">'
            f"'{name}'!{self._ranges[name]}</definedName>"
            for n, name in numbered
        )
        types = "".join(
            f'<Override PartName="/xl/{part}" '
            f'ContentType="{_TYPES}-officedocument.spreadsheetml.{kind}+xml"/>'
            for part, kind in {"workbook.xml": "sheet.main", **parts}.items()
        )
        files = {
            "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
            f'<Default Extension="rels" ContentType="{_TYPES}-package.relationships+xml"/>'
            f'<Default Extension="xml" ContentType="application/xml"/>{types}</Types>',
            "_rels/.rels": _relationships({"xl/workbook.xml": "officeDocument"}),
            "xl/_rels/workbook.xml.rels": _relationships(parts),
            "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_KINDS}">'
            f"<bookViews><workbookView/></bookViews><sheets>{sheets}</sheets>"
            f"<definedNames>{filters}</definedNames></workbook>",
            "xl/styles.xml": _STYLES,
        }
        with self._archive:
            for name, content in files.items():
                self._archive.writestr(name, _HEAD + content)


def _relationships(kinds: dict[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_KINDS}/{kind}" Target="{part}"/>'
        for number, (part, kind) in enumerate(kinds.items(), start=1)
    )
    return f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{links}</Relationships>'


def _letters(column: int) -> str:
    before, last = divmod(column - 1, len(ascii_uppercase))
    return (_letters(before) if before else "") + ascii_uppercase[last]
