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
_HEADINGS = ("h1", "h2", "h3", "h4")
# With the control characters, which lxml reads but does not write.
_SPACE = re.compile(r"[\x00-\x20\ufffe\uffff]+")
# A shorter paragraph may be a label or a link.
_PROSE_CHARACTERS = 60
_LONGEST_TEASER = 500
_LEAST_TEASERS = 3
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
    if tree is None or not (page := _extract(_unwrap_source(tree))):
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


def _unwrap_source(tree: "HtmlElement") -> "HtmlElement":
    """A browser shows a line break in the source as a space."""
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
    place, holders = _place(main), {one: n for n, one in enumerate([main, *main.iterancestors()])}
    missing = {
        next(one for one in (section, *section.iterancestors()) if one in holders)
        for section in sections
        if not read[section] and _place(section) == place
    }
    if not missing:
        return False
    body = max(missing, key=holders.__getitem__)
    body.set("itemprop", "articleBody")
    if body.tag == "body":
        body.tag = "div"
    return True


def _place(section: "HtmlElement") -> object:
    """The article that it is in, or without one, its depth and its class."""
    above = [section, *section.iterancestors()]
    article = next((one for one in above if one.tag == "article"), None)
    kind = section.get("class", "").lstrip().partition(" ")[0].partition("--")[0]
    return (len(above), kind.rstrip("-_0123456789")) if article is None else article


def _is_front_page(tree: "HtmlElement", page: Article) -> bool:
    """Nearly all of its text is links, and the few words below a linked headline."""
    if tree.xpath("//meta[@property='og:type'][@content='article']"):
        return False
    links = [link for link in tree.iter("a") if not link.get("href", "#").startswith("#")]
    headings = {one for link in links for one in islice(link.iterancestors(*_HEADINGS), 1)}
    below = [one for heading in headings for one in islice(heading.itersiblings("*"), 2)]
    cards = (part for card in (*links, *headings, *below) for part in (card, *card.findall("*")))
    teasers = {line for line in map(_line, cards) if len(line) <= _LONGEST_TEASER}
    lines = [line.removeprefix("- ") for line in page.text.split("\n\n")]
    teased = [line for line in lines if line in teasers]
    return len(teased) >= _LEAST_TEASERS and sum(map(len, teased)) > _MOSTLY * sum(map(len, lines))


def _line(element: "HtmlElement") -> str:
    return " ".join(element.text_content().split())
