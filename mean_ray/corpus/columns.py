"""From a table's row to an article."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from mean_ray.corpus.article import Article
from mean_ray.corpus.dates import in_order
from mean_ray.corpus.hosts import is_aggregator, is_url, site_of
from mean_ray.corpus.markup import as_plain_text
from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.corpus.pages import article_from_html
from mean_ray.corpus.tables import storable
from mean_ray.errors import MeanRayError

# Each field's names, best first. Two of the first row of text names leave the choice to the user.
_TEXT = "text body content article article_text article_body body_text full_text"
_COLUMNS = {
    name: names.split()
    for name, names in {
        "text": f"{_TEXT} maintext main_text fulltext bodytext plain_text content_text "
        "article_content post_content content_html body_html content:encoded",
        "html": "html",
        "id": "id article_id",
        "title": "title headline web_title article_title post_title",
        "label": "label",
        "outlet": "outlet publication publication_title publication_name pubtitle newspaper "
        "publisher domain source_domain outlet_name news_outlet media_outlet media_name media "
        "news_source site_name site website",
        "source": "source_name source_title source",
        "url": "url link web_url article_url canonical_url permalink source_url "
        "url_(link) link_(link) title_(link) headline_(link)",
        "date": "date published published_at publication_date date_published date_publish "
        "publish_date published_date published_on published_time pub_date pubdate article_date "
        "web_publication_date post_date date_time datetime timestamp created_at seendate",
    }.items()
}
# News APIs keep a record's fields under one of the first, and a field's value under the second.
_HOLDERS = ("fields", "_source", "attributes", "article", "data", "node", "meta", "metadata")
_VALUES = ("rendered", "main", "name", "title", "text", "value", "domain", "$date")
_DEEPEST_PATH = 8
# How a missing value of Python, NumPy or pandas prints.
_MISSING = frozenset({"None", "nan", "NaT", "<NA>"})
# What R, spreadsheets and databases write in a gap. As a label, any of them could be a class.
_UNKNOWN_OUTLETS = frozenset({"na", "n/a", "#n/a", "nan", "null", "none", "-"})
_WHOLE_NUMBER = re.compile(r"(-?\d+)(?:\.0+|,00?)?(?:[eE]\+?0+)?")
_CAMEL_HUMP = re.compile("(?<=[a-z])(?=[A-Z])")


def article_from_row(
    row: Mapping[str, object], default_id: str, options: ReadOptions = DEFAULT_OPTIONS
) -> Article:
    """The article in a row that has `text` or `html`, and optionally its other fields."""
    cells = _fields(row)
    for name in ("text", "label", "outlet", "date"):
        if chosen := getattr(options, f"{name}_column"):
            path = _column_name(chosen)
            # A nested record leaves out what it lacks.
            if path not in cells and (name == "text" or path.partition(".")[0] not in cells):
                raise MeanRayError(f"no {chosen!r} column for --{name}-column ({_found(cells)})")
            value = "" if path == "html" else cells.get(path)
            cells = {key: cell for key, cell in cells.items() if key not in _COLUMNS[name]}
            cells[name] = value

    def field(name: str) -> str:
        return _field(cells, name).strip()

    text = _text(cells)
    page = "" if text.strip() else field("html")
    article = article_from_html(page) if page else Article(text)
    url = field("url")
    article = replace(
        article,
        id=field("id") or default_id,
        title=field("title") or article.title,
        label=_label(field("label")),
        outlet=_outlet(field("outlet")) or _site(url, _outlet(field("source"))) or article.outlet,
        url=url or article.url,
        date=in_order(field("date"), options.date_order) or article.date,
    )
    return as_plain_text(article)


def id_in(row: Mapping[str, object]) -> str:
    """The row's own id; empty if it has none that can be read."""
    try:
        return _field({_column_name(name): value for name, value in row.items()}, "id").strip()
    except MeanRayError:
        return ""


def story_in(row: Mapping[str, object], column: str) -> str | None:
    cells, path = _fields(row), _column_name(column)
    if path not in cells and path.partition(".")[0] not in cells:
        raise MeanRayError(f"no {column!r} column for --story-column ({_found(cells)})")
    return " ".join(_as_text(cells.get(path), column).split()) or None


def is_text_column(name: str, options: ReadOptions = DEFAULT_OPTIONS) -> bool:
    name = _column_name(name)
    if options.text_column:
        return name == _column_name(options.text_column)
    return _short_name(name) in (*_COLUMNS["text"], "html")


def flattened(row: Mapping[str, object], above: str = "") -> dict[str, object]:
    """Each cell by its tidied name, and each nested value by its dotted path."""
    cells: dict[str, object] = {}
    for name, value in row.items():
        cells[path := above + _column_name(str(name))] = value
        if isinstance(value, dict) and path.count(".") < _DEEPEST_PATH:
            cells |= flattened(value, f"{path}.")
    return cells


def is_missing(value: object) -> bool:
    return not isinstance(value, str) and str(value) in _MISSING


@lru_cache(1024)
def _column_name(name: str) -> str:
    return "_".join(_CAMEL_HUMP.sub(" ", name).lower().replace("-", " ").split())


def _short_name(path: str) -> str:
    """Both fields.title and title.rendered are the title."""
    steps = path.split(".")
    while len(steps) > 1 and steps[0] in _HOLDERS:
        del steps[0]
    return steps[0] if len(steps) == 2 and steps[1] in _VALUES else ".".join(steps)


def _fields(row: Mapping[str, object]) -> dict[str, object]:
    """The flattened row, with nested values under their short names too."""
    cells = flattened(row)
    for path in [path for path in cells if "." in path]:
        name = _short_name(path)
        if isinstance(cells.get(name, {}), dict) or cells[name] is None:
            cells[name] = cells[path]
    return cells


def _field(cells: Mapping[str, object], name: str) -> str:
    """The first of the field's columns that is filled."""
    for key in _COLUMNS[name]:
        value = cells.get(key)
        # Only a field's own name is sure to mean it: `media` may be a list of pictures.
        is_other = isinstance(value, list | dict) and (key != name or name == "source")
        if value is not None and not is_other:
            text = _as_text(value, key)
            if text.strip() and (name != "url" or is_url(text) or site_of(text)):
                return text
    return _as_text(cells.get("url"), "url") if name == "url" else ""


def _found(cells: Mapping[str, object]) -> str:
    names = [name for name, value in cells.items() if not isinstance(value, dict)]
    return "found " + (", ".join(repr(name[:40]) for name in names[:16]) or "none")


def _text(cells: Mapping[str, object]) -> str:
    found = [name for name in _COLUMNS["text"] if name in cells]
    # An object named `article` or `content` only holds other fields.
    found = [name for name in found if not isinstance(cells[name], dict)] or found
    if not found and "html" not in cells:
        unsplit = ", or the separator with --separator" if len(cells) == 1 else ""
        raise MeanRayError(
            f"no 'text' column ({_found(cells)}); "
            f"name the articles' column with --text-column{unsplit}"
        )
    if found[:2] == ["body", "body_text"]:  # One text, with and without its markup.
        del found[0]
    if "text" not in found and len(set(found) & set(_TEXT.split())) > 1:
        raise MeanRayError(
            f"both {found[0]!r} and {found[1]!r} could hold the article; "
            "choose with --text-column, or rename one to 'text'"
        )
    return _as_text(cells[found[0]], found[0]) if found else ""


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


def _site(url: str, source: str | None) -> str | None:
    """A `source` can also be a wire service or a scraper, so an outlet's own URL outranks it."""
    is_site = source and site_of(source) == source
    return source if source and (is_site or is_aggregator(url)) else site_of(url) or source


def _outlet(cell: str) -> str | None:
    name = " ".join(unicodedata.normalize("NFKC", cell).lower().split())
    if name in _UNKNOWN_OUTLETS:
        return None
    return site_of(name) if "://" in name else name.removeprefix("www.")
