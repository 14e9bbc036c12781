"""DATA, together with what the user has said about how to read it."""

from dataclasses import dataclass

FORMAT_OF_SUFFIX = {
    **{f".{name}": name for name in ("csv", "tsv", "json", "jsonl", "parquet", "xlsx")},
    **{f".{name}": name for name in ("txt", "html", "docx", "pdf", "xml")},
    **{".ndjson": "jsonl", ".xlsm": "xlsx", ".md": "txt", ".htm": "html"},
    **{".rss": "xml", ".atom": "xml"},
}


@dataclass(frozen=True)
class ReadOptions:
    """Each settles something that a file can leave open. Empty means "as the file suggests"."""

    format: str = ""
    encoding: str = ""
    separator: str = ""
    sheet: str = ""
    text_column: str = ""
    label_column: str = ""
    outlet_column: str = ""
    date_column: str = ""
    # "dmy" or "mdy", for dates such as 3/4/20.
    date_order: str = ""


DEFAULT_OPTIONS = ReadOptions()


@dataclass(frozen=True)
class Source:
    """It is a path to `Location.of`, so it goes wherever a plain string of DATA does."""

    place: str
    options: ReadOptions = DEFAULT_OPTIONS
    # Where the file came from, if it is a passing copy of standard input or of a download.
    origin: str = ""
    # Why that copy could not be made.
    error: str = ""

    def __fspath__(self) -> str:
        return self.place


Data = str | Source
