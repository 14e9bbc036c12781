"""From a table's row to an article."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace

from mean_ray.corpus.article import Article
from mean_ray.corpus.hosts import host_of
from mean_ray.corpus.markup import article_from_text
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.corpus.pages import article_from_html
from mean_ray.errors import MeanRayError

# Each field's own name comes first, and wins over the others.
_COLUMNS = {
    "text": (
        "text",
        "body",
        "content",
        "article",
        "article_text",
        "article_body",
        "body_text",
        "full_text",
    ),
    "html": ("html",),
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
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")


def article_from_row(
    row: Mapping[str, object], default_id: str, options: ReadOptions = DEFAULT_OPTIONS
) -> Article:
    """The article in a row that has `text` or `html`, and optionally its other fields."""
    cells = {_column_name(str(name)): value for name, value in row.items()}
    for name, chosen in (("text", options.text_column), ("label", options.label_column)):
        if chosen and _column_name(chosen) not in cells:
            raise MeanRayError(f"no {chosen!r} column for --{name}-column ({_found(cells)})")
        if chosen:
            cells[name] = "" if _column_name(chosen) == "html" else cells[_column_name(chosen)]

    def field(name: str) -> str:
        return _field(cells, name)

    _require_one_text_column(cells)
    text = field("text")
    html = "" if text.strip() else field("html")
    article = article_from_html(html) if html.strip() else article_from_text(text)
    url = field("url").strip()
    return replace(
        article,
        id=field("id").strip() or default_id,
        title=field("title").strip() or article.title,
        label=_label(field("label")),
        outlet=_outlet(field("outlet")) or host_of(url) or _source(cells) or article.outlet,
        url=url or article.url,
        date=field("date").strip() or article.date,
    )


def id_in(row: Mapping[str, object]) -> str:
    """The row's own id; empty if it has none that can be read."""
    try:
        return _field({_column_name(name): value for name, value in row.items()}, "id").strip()
    except MeanRayError:
        return ""


def is_text_column(name: str, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    if options.text_column:
        return _column_name(name) == _column_name(options.text_column)
    return _column_name(name) in (*_COLUMNS["text"], *_COLUMNS["html"])


def is_missing(value: object) -> bool:
    return not isinstance(value, str) and str(value) in _MISSING


def storable(text: str) -> str:
    """JSON can hold half an emoji, which no file or table could then store."""
    return _HALF_CHARACTER.sub("\ufffd", text)


def _column_name(name: str) -> str:
    return "_".join(_CAMEL_HUMP.sub(" ", name).lower().replace("-", " ").split())


def _field(cells: Mapping[str, object], name: str) -> str:
    return next((_as_text(cells[key], key) for key in _COLUMNS[name] if key in cells), "")


def _found(cells: Mapping[str, object]) -> str:
    return "found " + (", ".join(repr(name[:30]) for name in list(cells)[:12]) or "none")


def _require_one_text_column(cells: Mapping[str, object]) -> None:
    found = [name for name in _COLUMNS["text"] if name in cells]
    if not found and "html" not in cells:
        unsplit = ", or the separator with --separator" if len(cells) == 1 else ""
        raise MeanRayError(
            f"no 'text' column ({_found(cells)}); "
            f"name the articles' column with --text-column{unsplit}"
        )
    if len(found) > 1 and "text" not in found:
        raise MeanRayError(
            f"both {found[0]!r} and {found[1]!r} could hold the article; "
            "choose with --text-column, or rename one to 'text'"
        )


def _as_text(value: object, column: str) -> str:
    if isinstance(value, str):
        return storable(value)
    if isinstance(value, list | tuple | dict | bytes):
        raise MeanRayError(f"{column!r} must be text or a number, not {type(value).__name__}")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if is_missing(value) else str(value)


def _label(cell: str) -> str | None:
    label = " ".join(unicodedata.normalize("NFKC", cell).split())
    # A column of whole numbers with a gap in it is often saved as 1.0, 0.0.
    number = _WHOLE_NUMBER.fullmatch(label)
    return number[1] if number else label or None


def _source(cells: Mapping[str, object]) -> str | None:
    """A last resort, since such a column can also hold a wire service or a nested record."""
    names = (cells.get(column) for column in ("source_name", "source"))
    return next(filter(None, (_outlet(storable(n)) for n in names if isinstance(n, str))), None)


def _outlet(cell: str) -> str | None:
    name = " ".join(cell.lower().split())
    if name in _UNKNOWN_OUTLETS:
        return None
    return host_of(name) if "://" in name else name.removeprefix("www.")
