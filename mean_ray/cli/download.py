"""A URL from the command line, within a size and a time."""

import codecs
from concurrent.futures import Future
from contextlib import suppress
from email.message import Message
from threading import Thread

import requests

from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.pages import MAX_PAGE_BYTES
from mean_ray.errors import MeanRayError
from mean_ray.resources import USER_AGENT
from mean_ray.storage import without_credentials

MOST_SECONDS = 30

_FORMATS = {
    "text/html": "html",
    "application/xhtml+xml": "html",
    "text/csv": "csv",
    "application/pdf": "pdf",
}
_NOT_ARTICLES = ("image/", "audio/", "video/")


def download(url: str) -> tuple[bytes, ReadOptions]:
    """The content, and what the server says of its format and encoding."""
    result: Future[tuple[bytes, ReadOptions]] = Future()

    def fetch() -> None:
        try:
            result.set_result(_get(url))
        except Exception as error:
            result.set_exception(error)

    # A socket's timeout starts again with every byte, so a slow server could outlast it.
    Thread(target=fetch, daemon=True).start()
    try:
        return result.result(MOST_SECONDS)
    except (TimeoutError, requests.Timeout):
        cause = f"it took over {MOST_SECONDS} seconds"
    except (requests.RequestException, ValueError) as error:
        cause = f"the connection failed: {type(error).__name__}"
    except MeanRayError as error:
        cause = str(error)
    raise MeanRayError(
        f"cannot fetch {without_credentials(url)} ({cause}); save it and give the file"
    )


def _get(url: str) -> tuple[bytes, ReadOptions]:
    with requests.get(
        url,
        headers={"User-Agent": USER_AGENT},
        stream=True,
        timeout=MOST_SECONDS,
        # Otherwise a redirection's body is read whole, whatever its size.
        hooks={"response": lambda reply, **_: reply.close() if reply.is_redirect else None},
    ) as response:
        if not response.ok:
            raise MeanRayError(f"HTTP {response.status_code}")
        declared = _declared(response.headers.get("Content-Type", ""))
        content = bytearray()
        for chunk in response.iter_content(1 << 16):
            content += chunk
            if len(content) > MAX_PAGE_BYTES:
                raise MeanRayError(f"it is over {MAX_PAGE_BYTES:,} bytes")
        return bytes(content), declared


def _declared(content_type: str) -> ReadOptions:
    header = Message()
    header["Content-Type"] = content_type
    kind, encoding = header.get_content_type(), ""
    if kind.startswith(_NOT_ARTICLES):
        raise MeanRayError(f"it is {kind}, not a page or a table")
    with suppress(LookupError):
        encoding = codecs.lookup(header.get_content_charset("")).name
    # On the web, Latin-1 means its Windows superset, which has curly quotes.
    return ReadOptions(_FORMATS.get(kind, ""), "cp1252" if encoding == "iso8859-1" else encoding)
