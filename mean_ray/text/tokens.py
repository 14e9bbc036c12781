"""A text cut into sentences and tokens."""

import re
import zlib
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise
from operator import getitem, itemgetter

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.memo import Memo

LOWER, CAPITALISED, CAPITALS, OTHER_CASE = range(4)

# Soft hyphen, zero-width spaces and joiners, direction marks and the byte order mark.
INVISIBLE = re.compile("[\xad\u200b-\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
_PLAIN = str.maketrans({"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "–": "-", "—": "--"})
_DASHES = frozenset(("-", "--", "---"))
_CLOSING = frozenset((",", ".", ";", ":", "!", "?", ")", "'s"))
_KEY_BITS = 32
_SIEVE_SIZE = 1 << 16

# A token's piece without and with a space before it, its word, and its case above its key.
Forms = tuple[str, str, str, int]


@dataclass(frozen=True, eq=False)
class Tokens:
    """Token `i` is `text[starts[i]:ends[i]]`. White space is no token, and no sentence is empty."""

    text: str
    starts: NDArray[np.int32]
    ends: NDArray[np.int32]
    sentence_lengths: NDArray[np.int32]

    def __len__(self) -> int:
        return len(self.starts)

    def select(self, sentences: NDArray[np.bool_], text: str) -> "Tokens":
        """The chosen sentences, as tokens of `text`, which differs only between the tokens."""
        kept = sentences.repeat(self.sentence_lengths)
        chosen = Tokens(text, self.starts[kept], self.ends[kept], self.sentence_lengths[sentences])
        # What is worked out goes along. Only a closing mark's piece depends on the sentence before.
        known, is_kept = vars(chosen), kept.tolist()
        known["words"] = list(compress(self.words, is_kept))
        known["_cases_and_keys"] = self._cases_and_keys[kept]
        openings = (self.pieces[first].lstrip() for first in self.sentence_bounds[:-1].tolist())
        if _CLOSING.isdisjoint(openings):
            known["pieces"] = list(compress(self.pieces, is_kept))
        return chosen

    def within(self, text: str, starts: NDArray[np.int32], ends: NDArray[np.int32]) -> "Tokens":
        """The same tokens, at their places in another layout of the text."""
        moved = Tokens(text, starts, ends, self.sentence_lengths)
        if np.array_equal(starts[1:] > ends[:-1], self.starts[1:] > self.ends[:-1]):
            vars(moved).update(vars(self) | vars(moved))  # What is worked out goes along.
        return moved

    @property
    def unread(self) -> float:
        """The share of the text's words that begin in no token."""
        characters = code_points(self.text).view("U1")
        is_letter = np.strings.isalnum(characters)
        # A word begins with the first letter or digit since a space.
        plain = np.flatnonzero(is_letter | np.strings.isspace(characters))
        is_letter = is_letter[plain]
        firsts = plain[is_letter & ~np.append(False, is_letter[:-1])]
        begun, ended = (edges.searchsorted(firsts, "right") for edges in (self.starts, self.ends))
        return float(np.mean(begun == ended)) if len(firsts) else 0.0

    @cached_property
    def _forms(self) -> list[Forms]:
        text, spans = self.text, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        return [_FORMS[text[start:end]] for start, end in spans]

    @cached_property
    def _cases_and_keys(self) -> NDArray[np.int64]:
        return np.fromiter(map(itemgetter(3), self._forms), np.int64, len(self))

    @cached_property
    def words(self) -> list[str]:
        """The tokens as a reader sees them."""
        return list(map(itemgetter(2), self._forms))

    @cached_property
    def pieces(self) -> list[str]:
        """The tokens in plain typography, each with its leading space, if it has one.

        Quotes, dashes and spacing are house style, which would give the publisher away.
        """
        is_apart = np.append(True, self.starts[1:] > self.ends[:-1])[: len(self)]
        is_apart[self.sentence_bounds[:-1]] = True
        pieces: list[str] = list(map(getitem, self._forms, is_apart.tolist()))  # type: ignore[arg-type]
        openings = set(self.sentence_bounds.tolist())
        for n in _MAYBE_DASHES(self):
            if (dash := self._forms[n][0]) not in _DASHES:
                continue
            following = [forms[0] for forms in self._forms[n + 1 : n + 2]]
            if is_apart[n] or dash != "-":
                pieces[n : n + 2] = [" -", *(f" {word}" for word in following)]
            elif self._forms[n - 1][0][-1].isalpha() and n + 1 not in openings:
                pieces[n + 1] = following[0]  # A line may have been wrapped after the hyphen.
        return pieces

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        """The CRC-32 of each piece, in lower case and without its space."""
        return self._cases_and_keys & (1 << _KEY_BITS) - 1

    @cached_property
    def cases(self) -> NDArray[np.int64]:
        """LOWER, CAPITALISED, CAPITALS (two letters or more) or OTHER_CASE, for each token."""
        return self._cases_and_keys >> _KEY_BITS

    @cached_property
    def sentence_bounds(self) -> NDArray[np.int64]:
        """Each sentence's first token, and then the number of tokens."""
        return np.append(0, self.sentence_lengths.cumsum())

    @cached_property
    def quotation_marks(self) -> dict[int, bool]:
        """The double ones by their token, and whether each opens a quotation."""
        words, pieces = self.words, self.pieces
        return {
            n: words[n] == "“" or (words[n] == '"' and pieces[n] != '"')
            for n in _MAYBE_QUOTES(self)
            if pieces[n].lstrip() == '"'
        }

    @cached_property
    def is_quoted(self) -> NDArray[np.bool_]:
        """Whether each token lies within double quotation marks.

        A quotation that runs over several paragraphs opens each anew. One that is never closed
        is a misprint, and ends with its sentence.
        """
        is_quoted, opened = np.zeros(len(self), bool), None
        bounds = self.sentence_bounds.tolist()

        def end_of_sentence(token: int) -> int:
            return bounds[bisect_right(bounds, token)]

        for token, opens in self.quotation_marks.items():
            if opened is not None:
                reopens = opens and token == end_of_sentence(token - 1)
                end = token if reopens or not opens else min(token, end_of_sentence(opened))
                is_quoted[opened:end] = True
            opened = token if opens else None
        if opened is not None:
            is_quoted[opened : end_of_sentence(opened)] = True
        return is_quoted

    @cached_property
    def sentences(self) -> list[str]:
        """In plain typography."""
        bounds = pairwise(self.sentence_bounds.tolist())
        return ["".join(self.pieces[first:end]).lstrip() for first, end in bounds]

    @property
    def sentence_spans(self) -> list[tuple[int, int]]:
        """Where each sentence starts and ends in `text`."""
        starts, ends = (
            self.starts[self.sentence_bounds[:-1]],
            self.ends[self.sentence_bounds[1:] - 1],
        )
        return list(zip(starts.tolist(), ends.tolist(), strict=True))


class Sieve:
    """Picks out the tokens that are among some words, in any case, and now and then another."""

    def __init__(self, words: Iterable[str]) -> None:
        self._passes = np.zeros(_SIEVE_SIZE, bool)
        self._passes[[_key_of(word.translate(_PLAIN)) % _SIEVE_SIZE for word in words]] = True

    def __call__(self, tokens: Tokens) -> list[int]:
        return self._passes[tokens.keys & _SIEVE_SIZE - 1].nonzero()[0].tolist()


def code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _forms_of(written: str) -> Forms:
    word = plain = written
    if not written.isascii():
        word = INVISIBLE.sub("", written)
        plain = word.translate(_PLAIN)
    spaced = plain if plain in _CLOSING else f" {plain}"
    return plain, spaced, word, _case_of(word) << _KEY_BITS | _key_of(plain)


def _key_of(plain: str) -> int:
    spelling = "-" if plain in _DASHES else plain.lower()
    return zlib.crc32(spelling.encode(errors="surrogatepass"))


def _case_of(word: str) -> int:
    if word.islower():
        return LOWER
    if word.isupper() and sum(map(str.isalpha, word)) > 1:
        return CAPITALS
    return CAPITALISED if word[:1].isupper() else OTHER_CASE


_FORMS = Memo(_forms_of)
_MAYBE_DASHES, _MAYBE_QUOTES = Sieve(_DASHES), Sieve('"')
