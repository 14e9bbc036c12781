"""From a table's row to an article."""

import re
import unicodedata
from collections.abc import Mapping
from urllib.parse import urlsplit

from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError

# Each field's own name comes first, and wins over the others.
_COLUMNS = {
    "text": ("text", "body", "content", "article", "article_text", "body_text", "full_text"),
    "id": ("id", "article_id"),
    "title": ("title", "headline"),
    "label": ("label",),
    "outlet": ("outlet", "publisher", "publication", "domain"),
    "url": ("url", "link"),
    "date": ("date", "published", "published_at"),
}
# How a missing value of Python, NumPy or pandas prints.
_MISSING = frozenset({"None", "nan", "NaT", "<NA>"})
# What R, spreadsheets and databases write in a gap. As a label, any of them could be a class.
_UNKNOWN_OUTLETS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-"})
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:\.0+|,00?)?(?:[eE]\+?0+)?")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def article_from_row(row: Mapping[str, object], default_id: str) -> Article:
    """The article in a row that has `text`, and optionally the other fields of `Article`."""
    cells = {_column_name(str(name)): value for name, value in row.items()}

    def field(name: str) -> str:
        values = (_as_text(cells[column], column) for column in _COLUMNS[name] if column in cells)
        return next(values, "")

    _require_one_text_column(cells)
    url = field("url").strip()
    return Article(
        text=field("text"),
        id=field("id").strip() or default_id,
        title=field("title").strip(),
        label=_label(field("label")),
        outlet=_outlet(field("outlet")) or host_of(url),
        url=url or None,
        date=field("date").strip() or None,
    )


def is_text_column(name: str) -> bool:
    return _column_name(name) in _COLUMNS["text"]


def host_of(url: str) -> str | None:
    """The URL's host, in lower case and without "www."; None if it has none."""
    try:
        host = urlsplit(url if "//" in url else f"//{url}").hostname or ""
    except ValueError:
        return None
    return host.removeprefix("www.") if "." in host and " " not in host else None


def _column_name(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def _require_one_text_column(cells: Mapping[str, object]) -> None:
    found = [name for name in _COLUMNS["text"] if name in cells]
    if not found:
        names = ", ".join(repr(name[:30]) for name in list(cells)[:12]) or "none"
        raise MeanRayError(f"no 'text' column (found {names}); give the articles' column that name")
    if len(found) > 1 and "text" not in found:
        raise MeanRayError(
            f"both {found[0]!r} and {found[1]!r} could hold the article; rename one to 'text'"
        )


def _as_text(value: object, column: str) -> str:
    if isinstance(value, str):
        # JSON can hold half an emoji, which no file or table could then store.
        return _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, list | tuple | dict | bytes):
        raise MeanRayError(f"{column!r} must be text or a number, not {type(value).__name__}")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if str(value) in _MISSING else str(value)


def _label(cell: str) -> str | None:
    label = " ".join(unicodedata.normalize("NFKC", cell).split())
    # A column of whole numbers with a gap in it is often saved as 1.0, 0.0.
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label or None


def _outlet(cell: str) -> str | None:
    name = " ".join(cell.lower().split())
    if name in _UNKNOWN_OUTLETS:
        return None
    return host_of(name) if "://" in name else name.removeprefix("www.")
