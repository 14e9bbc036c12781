"""Opening a user's file: unpacked, decoded, and within limits."""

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
from zipfile import ZipFile

import pyarrow as pa

from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# Far above the longest article that is judged. They stop an unclosed quote or bracket, or a small
# file that unpacks to a huge line, from filling the memory.
MAX_RECORD_CHARACTERS = 20_000_000
MAX_RECORD_VALUES = 500_000
_GZIP = b"\x1f\x8b"
# Real Word and Excel files unpack to well under a hundred times their size.
_MOST_PACKING, _SMALL_PART = 200, 5_000_000


def suffix_of(location: Location) -> str:
    """The lower-case extension, looking through `.gz`."""
    return PurePosixPath(location.name.lower().removesuffix(".gz")).suffix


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
        unpacked = gzip.GzipFile(fileobj=stream) if stream.peek(2)[:2] == _GZIP else stream
        yield cast(io.BufferedReader, unpacked)


@contextmanager
def open_seekable(location: Location) -> Iterator[IO[bytes]]:
    """For a format that is read out of order, which a gzip stream would make very slow."""
    with reading(location), location.open() as file:
        if file.read(2) != _GZIP:
            yield file
            return
    with open_bytes(location) as packed, tempfile.TemporaryFile() as unpacked:
        shutil.copyfileobj(packed, unpacked)
        yield unpacked


@contextmanager
def open_archive(location: Location) -> Iterator[ZipFile]:
    """A Word or Excel file. No part can unpack to more than the size that it states."""
    with open_seekable(location) as file, ZipFile(file) as archive:
        for part in archive.infolist():
            is_text = part.filename.endswith((".xml", ".rels"))
            if is_text and part.file_size > max(_SMALL_PART, _MOST_PACKING * part.compress_size):
                raise MeanRayError(
                    f"{location} unpacks to {part.file_size:,} bytes, over {_MOST_PACKING} times "
                    "its size; save it as CSV or text"
                )
        yield archive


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
