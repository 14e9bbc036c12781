"""What a file's name says about it, and opening it."""

import codecs
import gzip
import io
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, TextIO, cast

import pyarrow as pa

from mean_ray.corpus.options import DEFAULT_OPTIONS, ReadOptions
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

WORKBOOKS = (".xlsx", ".xlsm")
TABLES = (".csv", ".tsv", ".jsonl", ".ndjson", ".json", ".parquet", *WORKBOOKS)
PAGES = (".html", ".htm")
PLAIN_TEXT = (".txt", ".md")
SEMEVAL = ".xml"
ARTICLE_FORMATS = (*TABLES, *PLAIN_TEXT, *PAGES, SEMEVAL)

# Far above the longest article that is judged. It stops an unclosed quote or bracket from
# pulling the rest of a large file into memory.
MAX_RECORD_CHARACTERS = 100_000_000

_ADVICE = {
    (".xls", ".xlsb", ".ods"): "this kind of spreadsheet is not read; save it as .xlsx or CSV",
    (".mhtml", ".mht", ".webarchive"): "web archives are not read; save the page as .html",
    (".pdf", ".docx", ".doc", ".odt", ".rtf"): "documents are not read; save it as .txt (UTF-8)",
    (".zip", ".tar", ".tgz", ".xz", ".bz2", ".zst", ".7z"): "archives are not read; unpack it",
}


def suffix_of(location: Location) -> str:
    """The lower-case extension, looking through `.gz`."""
    return PurePosixPath(location.name.lower().removesuffix(".gz")).suffix


def format_of(location: Location, options: ReadOptions) -> str:
    return f".{options.format}" if options.format else suffix_of(location)


def require_format(
    location: Location, accepted: tuple[str, ...], options: ReadOptions = DEFAULT_OPTIONS
) -> str:
    """The file's extension, which must be one of `accepted`."""
    suffix = format_of(location, options)
    if suffix in accepted:
        return suffix
    advice = next(
        (advice for suffixes, advice in _ADVICE.items() if suffix in suffixes),
        f"unknown file type; give --format, or end the name in one of {', '.join(accepted)}",
    )
    raise MeanRayError(f"{location}: {advice}")


@contextmanager
def reading(location: Location) -> Iterator[None]:
    """Turn a failure to read this place into a message that names it."""
    try:
        yield
    except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
        raise MeanRayError(f"cannot read {location}: {' '.join(str(error).split())}") from error


@contextmanager
def open_bytes(location: Location) -> Iterator[io.BufferedReader]:
    """The file as a stream, unpacked if it is gzipped."""
    with reading(location), location.open() as file:
        # Each read from an object store is a request, so ask for large pieces.
        stream = io.BufferedReader(file, buffer_size=1 << 20)
        unpacked = gzip.GzipFile(fileobj=stream) if _is_gzipped(location) else stream
        yield cast(io.BufferedReader, unpacked)


@contextmanager
def open_seekable(location: Location) -> Iterator[IO[bytes]]:
    """For a format that is read out of order, which a gzip stream would make very slow."""
    if _is_gzipped(location):
        with open_bytes(location) as packed, tempfile.TemporaryFile() as unpacked:
            shutil.copyfileobj(packed, unpacked)
            yield unpacked
    else:
        with reading(location), location.open() as file:
            yield file


@contextmanager
def open_text(location: Location, encoding: str = "") -> Iterator[TextIO]:
    """The file as a stream of text whose lines end in a line feed."""
    with open_bytes(location) as stream:
        try:
            with io.TextIOWrapper(stream, encoding_of(stream.peek(4), encoding)) as text:
                yield text
        except UnicodeError as error:
            # The option applies to every file, and would garble the UTF-8 ones beside this one.
            advice = (
                "leave out --encoding if it is UTF-8, or else give the one it was saved in"
                if encoding
                else "save it as UTF-8, or read this file alone, apart from any UTF-8 files, "
                "with its encoding, such as --encoding cp1252 for Western Windows"
            )
            raise MeanRayError(f"{location} is not {encoding or 'UTF-8'} text; {advice}") from error


def encoding_of(opening: bytes, chosen: str) -> str:
    """What a byte-order mark declares, or else the user's choice. Nothing is guessed."""
    if opening.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    return chosen if chosen and not opening.startswith(codecs.BOM_UTF8) else "utf-8-sig"


def _is_gzipped(location: Location) -> bool:
    return location.name.lower().endswith(".gz")
