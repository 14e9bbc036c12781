"""The format of a stream that has no file name to go by."""

import re

from mean_ray.corpus.columns import is_text_column
from mean_ray.corpus.formats import encoding_of, open_bytes
from mean_ray.corpus.options import ReadOptions
from mean_ray.storage import Location

GZIP_MAGIC = b"\x1f\x8b"

_MAGIC = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls", b"PAR1": "parquet", b"%PDF": "pdf"}
_OPENINGS = {
    "xml": re.compile(r"(<\?xml[^>]*>\s*)?<articles\b"),
    "html": re.compile(r"<[!?a-zA-Z]"),
    "json": re.compile(r'(\[\s*)?\{\s*["}]|\[\s*\]'),
    # Short names with no space after the separator, which prose would have.
    "csv": re.compile(r'[\w" -]{0,30}([,;\t|][^\W\d][\w -]{0,30}|[,;\t|]"[^"\n]{1,30}")+\r?\n'),
}


def format_in(location: Location, options: ReadOptions) -> str:
    with open_bytes(location) as file:
        opening = file.read(4096)
    if found := _MAGIC.get(opening[:4]):
        return found
    text = opening.decode(encoding_of(opening, options.encoding), errors="replace").lstrip()
    if found := next((name for name, start in _OPENINGS.items() if start.match(text)), None):
        return found
    rows = [re.split("[,;\t|]", line) for line in text.splitlines()[:10]]
    has_header = any(
        any(is_text_column(cell.strip(' "')) for cell in row)
        and (len(row) > 1 or index == 0)
        and all(len(cell.split()) <= (1 if cell.startswith(" ") else 3) for cell in row)
        for index, row in enumerate(rows)
    )
    return "csv" if has_header or options.text_column or options.separator else "txt"
