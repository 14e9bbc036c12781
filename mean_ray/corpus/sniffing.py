"""A file's format: by its content where that is sure, and otherwise by its name."""

import csv
import re
from zipfile import BadZipFile

from mean_ray.corpus.columns import is_text_column
from mean_ray.corpus.exports import exported_rows
from mean_ray.corpus.formats import encoding_of, open_archive, open_bytes, suffix_of
from mean_ray.corpus.options import ReadOptions
from mean_ray.corpus.tables import ROWS_SEARCHED_FOR_HEADER
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

FORMAT_OF_SUFFIX = {
    **{f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")},
    **{f".{name}": name for name in ("txt", "html", "docx", "pdf", "xml")},
    **{".ndjson": "jsonl", ".xlsm": "xlsx", ".md": "txt", ".htm": "html"},
    **{".rss": "xml", ".atom": "xml"},
}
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
