"""The article in a web page. Nothing here uses the network."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

from mean_ray.corpus.article import Article
from mean_ray.corpus.hosts import site_of

if TYPE_CHECKING:
    from lxml.html import HtmlElement

MAX_PAGE_BYTES = 10_000_000
# A search of the whole page is slow, and finds dates that are not the article's.
_DATE_SEARCH = {"extensive_search": False, "original_date": True}
# Headings that are links to other pages, and such links outside a paragraph.
_HEADLINES = (
    "//*[(self::h2 or self::h3 or self::h4 or self::a and not(parent::p))"
    " and descendant-or-self::a[@href][not(starts-with(@href, '#'))]]"
)
# With the control characters, which lxml reads but does not write.
_SPACE = re.compile(r"[\x00-\x20\ufffe\uffff]+")
# A shorter paragraph may be a label or a link.
_PROSE_CHARACTERS = 60
_LONGEST_CELL = 400
_LONGEST_TEASER = 500
_LEAST_TEASERS, _MOST_TEASERS = 4, 1000
_MOSTLY = 0.7


def article_from_html(html: str | bytes, article_id: str = "") -> Article:
    """The page's main text, title and metadata. A page without them gives a refused article."""
    too_large = len(html) > MAX_PAGE_BYTES
    if isinstance(html, str) and not too_large:
        encoded = html.encode(errors="replace")
        html, too_large = encoded.decode(), len(encoded) > MAX_PAGE_BYTES
    if too_large:
        return Article("", article_id, error=f"the page is over {MAX_PAGE_BYTES:,} bytes")

    # Slow to import, and most input is not a page.
    from trafilatura.utils import decode_file, load_html

    html = decode_file(html, MAX_PAGE_BYTES)
    if "<html" not in html[:2000].lower():
        html = f"<html>{html}</html>"  # A bare fragment would be rejected.
    tree = load_html(html)
    if tree is None or not (page := _extract(_as_shown(tree))):
        return Article("", article_id, error="the page holds no article text")
    if _widen_body(tree, page) and (wider := _extract(tree)):
        page = max(page, wider, key=lambda one: len(one.text))
    if _is_front_page(tree, page):
        return Article("", article_id, error="the page holds no article, only links to some")
    return replace(page, id=article_id)


def _extract(tree: "HtmlElement") -> Article | None:
    import trafilatura
    from trafilatura.settings import Document

    page = trafilatura.bare_extraction(
        tree, include_comments=False, with_metadata=True, date_extraction_params=dict(_DATE_SEARCH)
    )
    if not isinstance(page, Document) or not page.text:
        return None
    title = (page.title or "").strip()
    paragraphs = [line.strip() for line in page.text.splitlines() if line.strip()]
    if paragraphs[:1] == [title] and len(paragraphs) > 1:
        del paragraphs[0]
    return Article(
        text="\n\n".join(paragraphs),
        title=title,
        outlet=site_of(page.url or "") or (page.sitename or "").lower() or None,
        url=page.url or None,
        date=page.date or None,
    )


def _as_shown(tree: "HtmlElement") -> "HtmlElement":
    """A line break in the source is a space, and a table that only lays out prose is none."""
    for cell in tree.xpath(f"//td[string-length(normalize-space()) > {_LONGEST_CELL}]"):
        for part in (cell, *cell.iterancestors("td", "tr", "tbody", "table")):
            part.tag = "div"
    kept = {inner for outer in tree.xpath("//pre[not(ancestor::pre)]") for inner in outer.iter()}
    for element in tree.iter("*"):
        if "\n" in (element.text or "") and element not in kept:
            element.text = _SPACE.sub(" ", element.text)
        if "\n" in (element.tail or "") and element.getparent() not in kept:
            element.tail = _SPACE.sub(" ", element.tail)
    return tree


def _widen_body(tree: "HtmlElement", page: Article) -> bool:
    """The extractor reads one container, but an advertisement may part an article into several.

    If a container like the one that was read is missing, what holds both is marked as the body.
    """
    lines, sections = set(page.text.split("\n\n")), defaultdict(list)
    for paragraph in tree.iter("p"):
        if len(line := _line(paragraph)) >= _PROSE_CHARACTERS:
            sections[paragraph.getparent()].append(line)
    read = {one: sum(len(line) for line in own if line in lines) for one, own in sections.items()}
    if not any(read.values()):
        return False
    main = max(read, key=read.__getitem__)
    holders = {one: height for height, one in enumerate([main, *main.iterancestors()])}
    article = next((one for one in holders if one.tag == "article"), None)
    # Within this, any prose is the article's. Beyond it, only a container of the same class.
    reach = (
        holders[article] if article is not None else len(main.xpath("parent::*[ancestor::body]"))
    )
    body = main
    for section in (one for one in sections if not read[one]):
        shared = next(one for one in (section, *section.iterancestors()) if one in holders)
        if holders[shared] <= reach or (article is None and _class(section) == _class(main)):
            body = max(body, shared, key=holders.__getitem__)
    if body is main:
        return False
    body.set("itemprop", "articleBody")
    if body.tag == "body":
        body.tag = "div"
    return True


def _class(section: "HtmlElement") -> str:
    """Without what tells one part from the next: "body-2" and "body--rest" are both "body"."""
    first = section.get("class", "").lstrip().partition(" ")[0]
    return str(first.partition("--")[0].rstrip("-_0123456789"))


def _is_front_page(tree: "HtmlElement", page: Article) -> bool:
    """Nearly all of its text is linked headlines, and the few words below each."""
    if tree.xpath("//meta[@property='og:type'][@content='article']"):
        return False
    cards = []
    for headline in tree.xpath(_HEADLINES)[:_MOST_TEASERS]:
        card = "".join(map(_line, (headline, *islice(headline.itersiblings("*"), 2))))
        cards.append((card if len(card) <= _LONGEST_TEASER else _line(headline)).replace(" ", ""))
    lines = [line.removeprefix("- ").replace(" ", "") for line in page.text.split("\n\n")]
    lines, cards = lines[:_MOST_TEASERS], [one for one in cards if len(one) <= _LONGEST_TEASER]
    teased = [(line, next((one for one in cards if line in one), None)) for line in lines]
    is_mostly = sum(len(line) for line, card in teased if card) > _MOSTLY * sum(map(len, lines))
    return is_mostly and len({card for _, card in teased if card}) >= _LEAST_TEASERS


def _line(element: "HtmlElement") -> str:
    return " ".join(element.text_content().split())
