"""Which outlets and articles a model has met, as hashes."""

import hashlib
import re
import unicodedata
from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pyarrow as pa

from mean_ray.corpus.article import Article

_SCHEMA = pa.schema([("outlets", pa.list_(pa.uint64())), ("articles", pa.list_(pa.uint64()))])
_HASH = np.dtype("<u8")
# U+02BC is an apostrophe that Unicode counts as a letter.
_NOT_WORDING = re.compile(r"[\W_\u02bc]+")


@dataclass(frozen=True)
class Seen:
    """Each field is sorted 64-bit hashes, packed so that the value is small and immutable."""

    outlets: bytes = field(default=b"", repr=False)
    articles: bytes = field(default=b"", repr=False)

    @classmethod
    def of(cls, articles: Iterable[Article]) -> Self:
        outlets: set[int] = set()
        texts = array("Q")
        for article in articles:
            outlets.update(_outlet_hashes(article))
            texts.extend(_text_hashes(article))
        return cls(_packed(outlets), _packed(texts))

    def __or__(self, other: Self) -> Self:
        pairs = ((self.outlets, other.outlets), (self.articles, other.articles))
        return type(self)(*(_packed(np.frombuffer(ours + theirs, _HASH)) for ours, theirs in pairs))

    def has_article(self, article: Article) -> bool:
        """Whatever its spacing, case and punctuation, and with or without its title."""
        return bool(self.articles) and _holds_any(self.articles, _text_hashes(article))

    def has_outlet(self, article: Article) -> bool:
        return _holds_any(self.outlets, _outlet_hashes(article))

    def to_table(self) -> pa.Table:
        """One row, with a list of hashes in each column."""
        columns = {name: [np.frombuffer(getattr(self, name), _HASH)] for name in _SCHEMA.names}
        return pa.table(columns, schema=_SCHEMA)

    @classmethod
    def from_table(cls, table: pa.Table) -> Self:
        # Arrow's `to_numpy` would import pandas, which takes longer than loading a model.
        return cls(*(_packed(table[name][0].as_py()) for name in _SCHEMA.names))


def outlet_name(article: Article) -> str | None:
    """One spelling for an outlet, also for an article that came through no reader."""
    return (article.outlet or "").strip().lower().removeprefix("www.") or None


def _outlet_hashes(article: Article) -> list[int]:
    name = outlet_name(article)
    return [_hash(name.casefold())] if name else []


def _text_hashes(article: Article) -> list[int]:
    """The text alone, and after its title, since another copy may have the title as a line."""
    text, title = _wording(article.text), _wording(article.title)
    return [_hash(wording) for wording in {text, title + text}] if text else []


def _wording(text: str) -> str:
    return _NOT_WORDING.sub("", unicodedata.normalize("NFKC", text).casefold())


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode(errors="replace")).digest()[:8])


def _packed(hashes: Iterable[int]) -> bytes:
    return np.unique(np.fromiter(hashes, _HASH)).astype(_HASH).tobytes()


def _holds_any(packed: bytes, hashes: list[int]) -> bool:
    known, wanted = np.frombuffer(packed, _HASH), np.array(hashes, _HASH)
    return bool((known.searchsorted(wanted, "right") > known.searchsorted(wanted)).any())
