"""The article in a web page. Nothing here uses the network."""

from mean_ray.corpus.article import Article
from mean_ray.corpus.hosts import site_of

MAX_PAGE_BYTES = 10_000_000
# A search of the whole page is slow, and finds dates that are not the article's.
_DATE_SEARCH = {"extensive_search": False, "original_date": True}


def article_from_html(html: str | bytes, article_id: str = "") -> Article:
    """The page's main text, title and metadata. A page without them gives a refused article."""
    too_large = len(html) > MAX_PAGE_BYTES
    if isinstance(html, str) and not too_large:
        encoded = html.encode(errors="replace")
        html, too_large = encoded.decode(), len(encoded) > MAX_PAGE_BYTES
    if too_large:
        return Article("", article_id, error=f"the page is over {MAX_PAGE_BYTES:,} bytes")

    import trafilatura  # Slow to import, and most input is not a page.
    from trafilatura.settings import Document
    from trafilatura.utils import decode_file

    html = decode_file(html, MAX_PAGE_BYTES)
    if "<html" not in html[:2000].lower():
        html = f"<html>{html}</html>"  # A bare fragment would be rejected.
    page = trafilatura.bare_extraction(
        html, include_comments=False, with_metadata=True, date_extraction_params=dict(_DATE_SEARCH)
    )
    if not isinstance(page, Document) or not page.text:
        return Article("", article_id, error="the page holds no article text")
    title = (page.title or "").strip()
    paragraphs = [line.strip() for line in page.text.splitlines() if line.strip()]
    if paragraphs[:1] == [title] and len(paragraphs) > 1:
        del paragraphs[0]
    return Article(
        text="\n\n".join(paragraphs),
        id=article_id,
        title=title,
        outlet=site_of(page.url or "") or (page.sitename or "").lower() or None,
        url=page.url or None,
        date=page.date or None,
    )
