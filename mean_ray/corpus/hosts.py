"""The site that a URL belongs to."""

from urllib.parse import urlsplit


def host_of(url: str) -> str | None:
    """The URL's host, in lower case and without "www."; None if it has none."""
    try:
        host = urlsplit(url if "//" in url else f"//{url}").hostname or ""
    except ValueError:
        return None
    return host.removeprefix("www.") if "." in host and " " not in host else None


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))
