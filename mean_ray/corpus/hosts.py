"""The site that a URL belongs to."""

import re
from functools import cache
from typing import Any
from urllib.parse import urlsplit

# Unrelated outlets live under these, though the Public Suffix List does not say so.
_SHARED_SITES = ("go.com", "medium.com", "substack.com", "tumblr.com", "wordpress.com")
# Sites that carry or point to other outlets' articles. A library's proxy keeps the name inside.
_AGGREGATOR = re.compile(
    r"(?:^|[.-])(?:google|yahoo|msn|bing|aol|apple|flipboard|feedly|feedburner|smartnews|newsbreak"
    r"|newsnow|ground|allsides|reddit|facebook|twitter|archive|ampproject|pressreader|proquest"
    r"|lexis|nexis|lexisnexis|factiva|newsbank|ebscohost|meltwater)[.-]"
    r"|^(?:t\.co|x\.com|bit\.ly|ow\.ly|trib\.al|dlvr\.it|tinyurl\.com)$"
)


def host_of(url: str) -> str | None:
    """The URL's host, in lower case and without "www."; None if it has none."""
    try:
        host = (urlsplit(url if "//" in url else f"//{url}").hostname or "").strip(".")
    except ValueError:
        return None
    return host.removeprefix("www.") if "." in host and " " not in host else None


def site_of(url: str) -> str | None:
    """The URL's registered site: cnn.com for edition.cnn.com."""
    if not (host := host_of(url)):
        return None
    parts = _suffix_list()(host)
    if parts.suffix or parts.ipv4:
        return parts.top_domain_under_public_suffix or host
    return ".".join(host.split(".")[-2:])


def is_aggregator(url: str) -> bool:
    return bool(_AGGREGATOR.search(host_of(url) or ""))


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


@cache
def _suffix_list() -> Any:
    """The copy that comes with the library: nothing is fetched or cached."""
    from tldextract import TLDExtract  # Slow to import, and most input has no URL.

    return TLDExtract(
        cache_dir=None,
        suffix_list_urls=(),
        include_psl_private_domains=True,
        extra_suffixes=_SHARED_SITES,
    )
