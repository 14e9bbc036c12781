"""The article in a text, which a content system or a scraper may have left as HTML."""

import re
from html.parser import HTMLParser

from mean_ray.corpus.article import Article
from mean_ray.corpus.pages import MAX_PAGE_BYTES, article_from_html

_BLOCK = re.compile(
    "p|div|h[1-6]|[uod]l|li|d[dt]|blockquote|pre|hr|table|tr|figure|figcaption"
    "|article|section|main|aside|header|footer|nav|body|html"
)
_OPENING_TAG = re.compile(r"[\s\ufeff]*<(?:!--|!doctype\s|\?xml\s|[a-z][a-z\d-]*[\s/>])", re.I)
_CLOSING_BLOCK = re.compile(rf"</(?:{_BLOCK.pattern})\s*>", re.I)
_PAGE_TAG = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.I)
_NEVER_SHOWN = ("script", "style")
_MOST_SEARCHED = 10_000_000


def is_html(text: str) -> bool:
    return bool(_OPENING_TAG.match(text) and _CLOSING_BLOCK.search(text))


def article_from_text(text: str, article_id: str = "") -> Article:
    """A whole page has menus to leave out, but all of a fragment is the article."""
    if not is_html(text):
        return Article(text, article_id)
    if len(text) > MAX_PAGE_BYTES or _PAGE_TAG.search(text):
        return article_from_html(text, article_id)
    fragment = _Fragment()
    fragment.feed(text.replace("\ufeff", ""))
    try:
        fragment.close()
    except _TooBrokenError:
        return Article("", article_id, error="the HTML has too many tags that never end")
    return Article(fragment.text(), article_id)


class _TooBrokenError(Exception):
    pass


class _Fragment(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._is_hidden = False
        self._left_over = self._searched = 0

    def close(self) -> None:
        """Older Pythons search all that is left for each tag without an end, then call it data."""
        self._left_over = len(self.rawdata)
        super().close()

    def text(self) -> str:
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_hidden = tag in _NEVER_SHOWN
        breaks = {"br": "\n", "td": " ", "th": " "}
        self._pieces.append("\n\n" if _BLOCK.fullmatch(tag) else breaks.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        if _BLOCK.fullmatch(tag):
            self._pieces.append("\n\n")

    def handle_data(self, data: str) -> None:
        if self._left_over and data.startswith("<"):
            self._searched += self._left_over
            if self._searched > _MOST_SEARCHED:
                raise _TooBrokenError
        if not self._is_hidden:
            self._pieces.append(data.replace("\n", " "))
