"""Opening a user's file, within limits, and telling its format by its content and its name."""

import codecs
import csv
import gzip
import io
import re
import shutil
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import IO, TextIO, cast
from zipfile import BadZipFile, ZipFile

import pyarrow as pa

from mean_ray.corpus.columns import is_text_column
from mean_ray.corpus.exports import exported_rows
from mean_ray.corpus.options import FORMAT_OF_SUFFIX, ReadOptions
from mean_ray.corpus.tables import ROWS_SEARCHED_FOR_HEADER
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# Far above the longest article that is judged. They stop an unclosed quote or bracket, or a small
# file that unpacks to a huge line, from filling the memory.
MAX_RECORD_CHARACTERS = 20_000_000
MAX_RECORD_VALUES = 500_000
_GZIP = b"\x1f\x8b"
# Real Word, Excel and Parquet files unpack to well under a hundred times their size.
MOST_PACKING, _SMALL_PART = 200, 5_000_000

_NOT_READ = {
    "xls xlsb ods doc odt office": "old Office and OpenDocument files, and those with a password, "
    "are not read; save it as .xlsx or .docx",
    "rtf": "RTF is not read; save it as .docx or .txt",
    "eml mbox msg": "mail is not read; save its text as .txt, or give --format txt if it is text",
    "mhtml mht webarchive": "web archives are not read; save the page as .html",
    "zip tar tgz xz bz2 zst 7z": "archives are not read; unpack it",
    "binary": "it is not text, or it needs --encoding",
    "other-xml": "it is not SemEval XML, RSS or Atom; convert it to CSV or JSON Lines",
}
_MAGIC = {
    "pdf": rb"\s*%PDF-",
    "parquet": rb"PAR1",
    "zip": rb"PK\x03\x04",
    "office": rb"\xd0\xcf\x11\xe0",
    "rtf": rb"(?:\xef\xbb\xbf)?\s*\{\\rtf",
    "tar": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|(?s:.{257})ustar[\0 ]",
    "webarchive": rb"bplist00",
}
_ZIPPED = {"word/document.xml": "docx", "xl/workbook.xml": "xlsx", "content.xml": "odt"}
_XML_ROOT = re.compile(
    r"(?:<\?.*?\?>\s*|<!--.*?-->\s*|<!DOCTYPE[^>[]*(?:\[.*?\])?>\s*)*+<([\w:]+)", re.S
)
_XML_ROOTS = {"articles": "semeval", "rss": "feed", "feed": "feed", "rdf:RDF": "feed"}
_JSON = re.compile(r'(\[\s*)?\{\s*["}]|\[\s*(\]\s*$|"[^"\n]*"\s*[,\]]\s*("|$)|\[\s*[\["{])')
_MAIL_HEADERS = re.compile(r"(?:From .*\n)?(?:[A-Za-z][\w-]*:.*\n(?:[ \t].*\n)*)+")
_MAIL_SIGN = re.compile(r"^(?:From:.*@|MIME-Version:|Message-ID:)", re.M | re.I)
# Short names with no space after the separator, which prose would have, and then a row.
_BARE_HEADER = re.compile(
    r'[\w" -]{0,30}(?:([,;\t|])(?:[^\W\d][\w -]{0,30}|"[^"\n]{1,30}"))+\n.*\1'
)
_OPENING_BYTES = 1 << 15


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
            if is_text and part.file_size > max(_SMALL_PART, MOST_PACKING * part.compress_size):
                raise packed_too_tightly(location, part.file_size)
        yield archive


def packed_too_tightly(location: Location, size: int) -> MeanRayError:
    return MeanRayError(
        f"{location} unpacks to {size:,} bytes, over {MOST_PACKING} times its size; "
        "save it as CSV or text"
    )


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


def format_of(location: Location, options: ReadOptions) -> str:
    """One of FORMAT_OF_SUFFIX's, with "feed" or "semeval" for XML. Any other is an error."""
    found = _format_of(location, options)
    if found in (*FORMAT_OF_SUFFIX.values(), "feed", "semeval"):
        return found
    advice = next(
        (advice for names, advice in _NOT_READ.items() if found in names.split()),
        f"unknown file type; give --format, or end the name in {', '.join(FORMAT_OF_SUFFIX)}",
    )
    raise MeanRayError(f"{location}: {advice}")


def _format_of(location: Location, options: ReadOptions) -> str:
    with open_bytes(location) as file:
        opening = file.read(_OPENING_BYTES)
    if found := next((name for name, magic in _MAGIC.items() if re.match(magic, opening)), ""):
        return _zipped_format(location) or options.format or found if found == "zip" else found
    text = opening.decode(encoding_of(opening, options.encoding), errors="replace")
    text = re.sub(r"\r\n?", "\n", text).lstrip()
    # A copy of standard input or of a download has no name to go by.
    suffix = suffix_of(location)
    named = options.format or (
        "" if location.shown else FORMAT_OF_SUFFIX.get(suffix, suffix[1:] or "?")
    )
    root = root[1] if (root := _XML_ROOT.match(text)) else ""
    if root in _XML_ROOTS and options.format in ("", "xml"):
        return _XML_ROOTS[root]
    if named in ("xlsx", "docx"):
        raise MeanRayError(f"cannot read {location}: it is damaged or not .{named}")
    if named == "xml" and not text:
        raise MeanRayError(f"{location} is empty")
    if named == "xml" or (not named and text.startswith("<?xml")):
        return "html" if root.lower() == "html" else "other-xml"
    if named in ("", "txt", "html") and text.count("\0", 0, 1000) > 3:
        return "binary"
    if options.format or named not in ("", "txt"):
        return named
    if (headers := _MAIL_HEADERS.match(text)) and _MAIL_SIGN.search(headers[0]):
        return "mhtml" if "multipart/related" in headers[0] else "eml"
    if _JSON.match(text):
        return "json"
    if not named and re.match("<[!?a-zA-Z]", text):
        return "html"
    is_told = not named and (options.text_column or options.separator)
    looks_so = _BARE_HEADER.match(text) and not exported_rows(text)
    return "csv" if is_told or looks_so or _has_header(text, options) else "txt"


def _zipped_format(location: Location) -> str:
    try:
        with open_archive(location) as archive:
            return next((_ZIPPED[name] for name in archive.namelist() if name in _ZIPPED), "")
    except BadZipFile as error:
        raise MeanRayError(f"cannot read {location}: it is damaged or cut off") from error


def _has_header(text: str, options: ReadOptions) -> bool:
    """Whether an early line names a text column, and the next ones could be rows."""
    lines = [line for line in text.split("\n") if line.strip()][:ROWS_SEARCHED_FOR_HEADER]
    for index, line in enumerate(lines):
        below = "\n".join(lines[index + 1 : index + 4])
        for mark in options.separator or ",;\t|":
            names = next(csv.reader([line], delimiter=mark))
            if not any(is_text_column(name.strip(' "'), options) for name in names):
                continue
            if len(names) == 1:  # An article may stand under the heading "Article".
                if index == 0 and (line.islower() or '"' in line + below[:1]):
                    return True
            elif (mark in below or '"' in below) and all(
                len(name.split()) <= (1 if name.startswith(" ") else 6) for name in names
            ):
                return True
    return False
