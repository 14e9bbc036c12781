"""What a file's name says about it, and opening it."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import TextIO

import pyarrow as pa

from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet")
PLAIN_TEXT = (".txt", ".md")
SEMEVAL = ".xml"
ARTICLE_FORMATS = (*TABLES, *PLAIN_TEXT, SEMEVAL)

# Far above the longest article that is judged. It stops an unclosed quote or bracket from
# pulling the rest of a large file into memory.
MAX_RECORD_CHARACTERS = 100_000_000

_ADVICE = {
    (".xlsx", ".xlsm", ".xls", ".ods"): "spreadsheets are not read; save it as CSV (UTF-8)",
    (".html", ".htm", ".mhtml"): "web pages are not read; save the article's text as .txt",
    (".pdf", ".docx", ".doc", ".odt", ".rtf"): "documents are not read; save it as .txt (UTF-8)",
    (".zip", ".tar", ".tgz", ".xz", ".bz2", ".zst", ".7z"): "archives are not read; unpack it",
}


def suffix_of(location: Location) -> str:
    """The lower-case extension, looking through `.gz`."""
    return PurePosixPath(location.name.lower().removesuffix(".gz")).suffix


def require_format(location: Location, accepted: tuple[str, ...]) -> str:
    """The file's extension, which must be one of `accepted`."""
    suffix = suffix_of(location)
    if suffix in accepted:
        return suffix
    advice = next(
        (advice for suffixes, advice in _ADVICE.items() if suffix in suffixes),
        f"unknown file type; the name must end in one of {', '.join(accepted)}",
    )
    raise MeanRayError(f"{location}: {advice}")


@contextmanager
def reading(location: Location) -> Iterator[None]:
    """Turn a failure to read this place into a message that names it."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise MeanRayError(f"{location} is not UTF-8 text; save it as UTF-8") from error
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise MeanRayError(f"cannot read {location}: {' '.join(str(error).split())}") from error


@contextmanager
def open_text(location: Location) -> Iterator[TextIO]:
    """The file as a stream of text whose lines end in a line feed."""
    with reading(location), location.open() as file:
        # Each read from an object store is a request, so ask for large pieces.
        buffered = io.BufferedReader(file, buffer_size=1 << 20)
        is_compressed = location.name.lower().endswith(".gz")
        stream = gzip.GzipFile(fileobj=buffered) if is_compressed else buffered
        with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
            yield text
