"""An article's own words, out of the markup that a content system, a scraper or a mail left."""

import html
import re
from dataclasses import replace
from html.parser import HTMLParser

from mean_ray.corpus.article import Article
from mean_ray.corpus.pages import MAX_PAGE_BYTES, article_from_html

_BLOCK = re.compile(
    "p|h[1-6]|[uod]l|li|d[dt]|blockquote|pre|hr|table|tr|figure|figcaption"
    "|article|section|main|aside|header|footer|nav|body|html"
)
_INLINE = "div|span|a|b|i|u|em|strong|font|sup|sub|small|cite|q|mark|td|iframe"
_TAG = re.compile(
    rf"<(?:/(?:{_BLOCK.pattern}|{_INLINE})\s*>|(?:br|p|hr)\s*+/?>|!--more"
    r"|(?:img|p|br|div) ++[\w-]++=(?:[\"'/]|http))",
    re.I,
)
_OPENING_TAG = re.compile(r"[\s\ufeff]*<[!?a-z]", re.I)
_PAGE_TAG = re.compile(r"<(?:!doctype|html|head|body)[\s>]", re.I)
_NEVER_SHOWN = ("script", "style")
_BETWEEN_BLOCKS = "\u2029"
_MOST_SEARCHED = 10_000_000
# Without its semicolon, "&copy" is as likely to be part of an address.
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[A-Za-z]\w{1,30});")
# WordPress's own tags. What these enclose is a picture with its caption, or an address.
_SHORTCODE = re.compile(
    r"\[(caption|embed)\b[^\[\]]*\](?:[^\[]*\[/\1\])?"
    r"|\[/?(?:gallery|video|audio|vc_\w+|et_pb_\w+)(?: [\w-]+=[^\[\]]*)\]|\[/?(?:vc|et_pb)_\w+\]"
)
_MAIL_QUOTE = re.compile(r"^[ \t]*+(?:>[ \t]?)+", re.MULTILINE)
# UTF-8 read as Windows-1252, Latin-1 or Mac Roman leaves one of these pairs.
_GARBLED = re.compile("[Â-Åâðï][\x80-\xbfŒ-ƒˆ˜–-›€™]|‚Ä|√[^\\s\\d]|¬†")
# Windows-1252 has no letter for the last byte of a closing quote, so that byte is often lost.
_LOST_QUOTE = re.compile(r"â€(?:[\ufffd?]|(?![^\s.,;:)]))")
# Each export may have escaped the text once more.
_MOST_LAYERS = 4


def is_html(text: str) -> bool:
    """Whether it is markup from its start, and not prose with tags in it."""
    return bool(_OPENING_TAG.match(text) and _TAG.search(text))


def is_plain(text: str) -> bool:
    """Whether reading it takes no parsing and no repair, and so next to no time."""
    return not (_TAG.search(text) or _ENTITY.search(text) or _is_garbled(text))


def article_from_text(text: str, article_id: str = "") -> Article:
    return as_plain_text(Article(text, article_id))


def as_plain_text(article: Article) -> Article:
    """The article as an answer shows it. Plain text is left as it is.

    A whole page has menus to leave out, but all of a fragment is the article.
    """
    text = article.text
    if is_html(text) and _PAGE_TAG.search(text):
        page = article_from_html(text)
        found = {name: value for name, value in vars(page).items() if not getattr(article, name)}
        article = replace(article, **found | {"text": page.text})
    if article.length > MAX_PAGE_BYTES:
        return article
    try:
        title, text = _plain(article.title).strip(), _plain(article.text)
    except _TooBrokenError:
        return replace(article, text="", error="the HTML has too many tags that never end")
    return replace(article, title=_without_outlet(title, article.outlet or ""), text=text)


def _plain(text: str) -> str:
    for _ in range(_MOST_LAYERS):
        given = text
        text = _SHORTCODE.sub("", text)
        text = _Fragment().read(text) if _TAG.search(text) else _ENTITY.sub(_character, text)
        if ">" in text:
            text = _MAIL_QUOTE.sub("", text)
        if _is_garbled(text):
            import ftfy  # Slow to import, and seldom needed.

            lines = _LOST_QUOTE.sub("â€\x9d", text).split("\n")
            text = "\n".join(ftfy.fix_encoding(one) if _is_garbled(one) else one for one in lines)
        if text == given:
            break
    return text


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(entity[0])
    return character if len(character) <= 2 else entity[0]  # "&notice;" only starts as one.


def _is_garbled(text: str) -> bool:
    return not text.isascii() and bool(_GARBLED.search(text))


def _without_outlet(title: str, outlet: str) -> str:
    """A feed or a browser's tab adds the outlet's name to the title."""
    parts = re.split(r" (?:[-–—|·•»]|--) (?!.* [-–—|·•»]-? )", title[-200:])
    site = outlet.rpartition(".")[0] or outlet
    if len(parts) == 2 and _letters(parts[1]) in {_letters(outlet), _letters(site)} - {""}:
        return title.removesuffix(parts[1]).rstrip(" -–—|·•»")
    return title


def _letters(name: str) -> str:
    return re.sub(r"^the|\W", "", name.lower())


class _TooBrokenError(Exception):
    pass


class _Fragment(HTMLParser):
    """Outside every block, the source's own line breaks count, as they do in WordPress."""

    def __init__(self) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._is_hidden = False
        self._starts_line = True
        self._depth = self._left_over = self._searched = 0

    def read(self, markup: str) -> str:
        self.feed(markup.replace("\ufeff", ""))
        # Older Pythons search all that is left for each tag without an end, then call it data.
        self._left_over = len(self.rawdata)
        self.close()
        blocks = (
            "\n".join(" ".join(line.split()) for line in block.split("\n")).strip()
            for block in "".join(self._pieces).split(_BETWEEN_BLOCKS)
        )
        return "\n\n".join(filter(None, blocks))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._is_hidden = tag in _NEVER_SHOWN
        if tag == "br":
            self._break("\n")
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        self._edge(tag, tag not in ("hr", "pre"))

    def handle_endtag(self, tag: str) -> None:
        self._is_hidden = False
        self._edge(tag, -(tag != "pre"))

    def _edge(self, tag: str, step: int) -> None:
        if tag == "div" or _BLOCK.fullmatch(tag):
            self._depth = max(self._depth + step, 0)
            self._break(_BETWEEN_BLOCKS if tag != "div" else "" if self._starts_line else "\n")

    def _break(self, mark: str) -> None:
        self._pieces.append(mark)
        self._starts_line = True

    def handle_data(self, data: str) -> None:
        if self._left_over and data.startswith("<"):
            self._searched += self._left_over
            if self._searched > _MOST_SEARCHED:
                raise _TooBrokenError
        if not self._is_hidden and (data := data.lstrip() if self._starts_line else data):
            self._pieces.append(data.replace("\n", " ") if self._depth else data)
            self._starts_line = False
