"""The text of plain, Word and PDF files and of exported pages, and the items of a feed."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any
from zipfile import BadZipFile

from mean_ray.corpus.formats import (
    MAX_RECORD_CHARACTERS,
    open_archive,
    open_bytes,
    open_seekable,
    open_text,
)
from mean_ray.corpus.hosts import is_aggregator, site_of
from mean_ray.corpus.markup import article_from_text
from mean_ray.corpus.pages import MAX_PAGE_BYTES
from mean_ray.corpus.tables import RawRow
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_WORD_BREAKS = {"p": "\n\n", "br": "\n", "cr": "\n", "tab": " ", "noBreakHyphen": "-"}
# A second copy of a text box for old readers, and the place that moved text has left.
_WORD_COPIES = ("Fallback", "moveFrom")
_MAX_PDF_PAGE_BYTES = 2_000_000
_PAGE_NUMBER = re.compile(r"(?:page )?\d+(?: ?(?:of|/) ?\d+)?", re.I)
_BROKEN_WORD = re.compile(r"\b([^\W\d]+)-\n([a-z]+)")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_EXPORT_SIGN = re.compile(r"of \d+ DOCUMENT|End of Document|Document \w{5,12}\d{6}|ProQuest")
_CUT_SHORT = re.compile(r"…|\.\.\.|&#8230;|&hellip;|read more|continue reading", re.I)
_FEWEST_WORDS_OF_A_DESCRIPTION = 40


def plain_text(location: Location, encoding: str) -> str:
    with open_text(location, encoding) as file:
        text = file.read(MAX_RECORD_CHARACTERS + 1)
    _require_within_limit(len(text), location)
    return text


def page_source(location: Location, encoding: str) -> str | bytes:
    """Just enough to tell that a page is too large. Left as bytes, it names its own encoding."""
    with open_text(location, encoding) if encoding else open_bytes(location) as file:
        return file.read(MAX_PAGE_BYTES + 1)


def word_text(location: Location, _: str) -> str:
    """The body as it reads with all changes accepted, tables and text boxes included."""
    from lxml import etree

    parser = etree.XMLParser(target=_WordText(location), resolve_entities=False, no_network=True)
    try:
        with open_archive(location) as archive, archive.open("word/document.xml") as part:
            while chunk := part.read(1 << 16):
                parser.feed(chunk)
        return parser.close()
    except (BadZipFile, KeyError, etree.XMLSyntaxError) as error:
        raise MeanRayError(f"cannot read {location}: it is damaged or not .docx") from error


class _WordText:
    """Takes the parser's events, since the tree of a large export would fill a gigabyte."""

    def __init__(self, location: Location) -> None:
        self._location, self._text = location, io.StringIO()
        self._open: list[str] = []

    def start(self, tag: str, _: object) -> None:
        self._open.append(tag.rpartition("}")[2])

    def end(self, _: str) -> None:
        self._write(_WORD_BREAKS.get(self._open.pop(), ""))

    def data(self, text: str) -> None:
        if self._open[-1:] == ["t"]:
            self._write(text)

    def close(self) -> str:
        return self._text.getvalue().strip()

    def _write(self, text: str) -> None:
        if text and not any(name in self._open for name in _WORD_COPIES):
            self._text.write(text)
            _require_within_limit(self._text.tell(), self._location)


def pdf_text(location: Location, _: str) -> str:
    import pypdf

    pages, length = [], 0
    with open_seekable(location) as file:
        try:
            for number, page in enumerate(pypdf.PdfReader(file).pages, start=1):
                drawing = page.get_contents()
                if drawing is not None and len(drawing.get_data()) > _MAX_PDF_PAGE_BYTES:
                    raise ValueError(f"page {number} is over {_MAX_PDF_PAGE_BYTES:,} bytes")
                text = page.extract_text().translate(_LIGATURES)
                _require_within_limit(length := length + len(text), location)
                pages.append([line.strip() for line in text.strip().split("\n")])
        except MeanRayError:
            raise
        except Exception as error:  # A damaged file can fail anywhere in the library.
            locked = isinstance(error, pypdf.errors.FileNotDecryptedError)
            cause = "it is locked by a password" if locked else " ".join(str(error).split())[:200]
            raise MeanRayError(f"cannot read {location} as a PDF: {cause}") from error
    text = "\n".join(_without_running_lines(pages)).strip()
    if not text:
        raise MeanRayError(f"{location} has no text; a scanned PDF needs text recognition first")
    # A hyphen at a line's end is the typesetter's if the word stands elsewhere without it.
    words = set(re.findall(r"\w+", text.lower()))
    return _BROKEN_WORD.sub(
        lambda parts: ("" if "".join(parts.groups()).lower() in words else "-").join(
            parts.groups()
        ),
        text,
    )


def _without_running_lines(pages: list[list[str]]) -> Iterator[str]:
    """Page numbers, headers and footers would land in the middle of a sentence."""

    def margins(lines: list[str]) -> dict[int, str]:
        return {i: re.sub(r"\d+", "0", lines[i]) for i in (0, len(lines) - 1)}

    repeats = Counter(line for lines in pages for line in set(margins(lines).values()))
    for lines in pages:
        running = {
            index
            for index, line in margins(lines).items()
            if _PAGE_NUMBER.fullmatch(line)
            or (repeats[line] == len(pages) > 1 and not _EXPORT_SIGN.search(lines[index]))
        }
        yield from (line for index, line in enumerate(lines) if index not in running)


def exported_page_text(page: str | bytes, location: Location) -> str:
    """All the text of a page that may be a database's export; otherwise nothing."""
    if not _EXPORT_SIGN.search(page if isinstance(page, str) else page.decode("latin-1")):
        return ""
    if len(page) > MAX_PAGE_BYTES:
        raise MeanRayError(f"{location} is over {MAX_PAGE_BYTES:,} bytes; export fewer at once")
    from trafilatura.utils import decode_file

    page = decode_file(page, MAX_PAGE_BYTES)
    body = re.split(r"<body\b[^<>]*>", page, maxsplit=1, flags=re.I)[-1]
    # As a fragment, none of it is taken for a menu.
    body = re.sub(r"</?(?:!doctype|html|head|body)\b[^<>]*>", "", body, flags=re.I)
    return article_from_text(f"<div>{body}</div>").text


def read_feed(location: Location, *_: object) -> Iterator[RawRow]:
    """RSS, Atom and WordPress's export. The library gets bytes, so it fetches nothing."""
    import feedparser

    with open_bytes(location) as file:
        content = file.read(MAX_RECORD_CHARACTERS + 1)
    _require_within_limit(len(content), location)
    feed = feedparser.parse(io.BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    posts = [item for item in feed.entries if item.get("wp_post_type", "post") in ("post", "page")]
    if not re.search(rb"</(?:rss|feed|\w+:RDF)\s*>", content[-2000:].replace(b"\0", b"")):
        raise MeanRayError(f"{location}: the feed breaks off before its end; fetch it again")
    for number, item in enumerate(posts, start=1):
        text = max((part.value for part in item.get("content", [])), key=len, default="")
        error, link = "", item.get("link", "")
        if not text:
            text = item.get("summary", "")
            is_short = len(text.split()) < _FEWEST_WORDS_OF_A_DESCRIPTION
            if is_short or feed.version.startswith("atom") or _CUT_SHORT.search(text[-200:]):
                error = "the feed has only a summary of this article; give its page"
        cells: dict[str, Any] = {
            "title": item.get("title", ""),
            "url": link,
            "source": item.get("source", {}).get("title")
            or ("" if site_of(link) and not is_aggregator(link) else feed.feed.get("title", "")),
            "date": item.get("published") or dict(item).get("updated", ""),
            "text": text,
        }
        yield RawRow(number, cells, error)


def _require_within_limit(length: int, location: Location) -> None:
    if length > MAX_RECORD_CHARACTERS:
        raise MeanRayError(f"{location} has over {MAX_RECORD_CHARACTERS:,} characters; split it")
