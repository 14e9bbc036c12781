"""A text cut into sentences and tokens."""

import zlib
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.characters import INVISIBLE as INVISIBLE
from mean_ray.text.characters import are_alphanumeric, code_points, word_starts

LOWER, CAPITALISED, CAPITALS, OTHER_CASE = range(4)

_PLAIN = {"‘": "'", "’": "'", "“": '"', "”": '"', "…": "...", "–": "-", "—": "--"}
_DASHES = frozenset(("-", "--", "---"))
_CLOSING = frozenset((",", ".", ";", ":", "!", "?", ")", "'s"))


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
        firsts = word_starts(self.text)
        # The token that each could begin in is the first to end after it.
        starts = np.append(self.starts, len(self.text))[self.ends.searchsorted(firsts, "right")]
        return int(np.count_nonzero(firsts < starts)) / max(len(firsts), 1)

    @cached_property
    def words(self) -> list[str]:
        """The tokens as a reader sees them."""
        text, spans = self.text, zip(self.starts.tolist(), self.ends.tolist(), strict=True)
        words = [text[start:end] for start, end in spans]
        if INVISIBLE.search(text):
            return [word if word.isascii() else INVISIBLE.sub("", word) for word in words]
        return words

    @cached_property
    def pieces(self) -> list[str]:
        """The tokens in plain typography, each with its leading space, if it has one.

        Quotes, dashes and spacing are house style, which would give the publisher away.
        """
        joined = " " + "\n ".join(self.words)
        for fancy, plain in _PLAIN.items():
            joined = joined.replace(fancy, plain)
        pieces, dashes = joined.split("\n")[: len(self)], []
        is_apart = np.append(True, self.starts[1:] > self.ends[:-1])[: len(self)]
        is_apart[self.sentence_bounds[:-1]] = True
        # Most are a word after a space, and so are done.
        (others,) = (~(is_apart & are_alphanumeric(code_points(self.text)[self.starts]))).nonzero()
        for n, apart in zip(others.tolist(), is_apart[others].tolist(), strict=True):
            if (word := pieces[n][1:]) in _DASHES:
                dashes.append((n, apart or word != "-"))
            if not apart or word in _CLOSING:
                pieces[n] = word
        openings = set(self.sentence_bounds.tolist())
        for n, is_no_hyphen in dashes:
            if is_no_hyphen:
                pieces[n : n + 2] = [" -", *(f" {one.lstrip()}" for one in pieces[n + 1 : n + 2])]
            elif pieces[n - 1][-1].isalpha() and n + 1 not in openings:
                # A line may have been wrapped after the hyphen.
                pieces[n + 1] = pieces[n + 1].lstrip()
        return pieces

    @cached_property
    def keys(self) -> NDArray[np.int64]:
        """The CRC-32 of each piece, in lower case and without its space."""
        spellings = " ".join(self.pieces).lower().encode(errors="surrogatepass").split()
        return np.fromiter(map(zlib.crc32, spellings), np.int64, len(self))

    @cached_property
    def cases(self) -> NDArray[np.int64]:
        """LOWER, CAPITALISED, CAPITALS (two letters or more) or OTHER_CASE, for each token."""
        cases = [LOWER if word.islower() else _case_of(word) for word in self.words]
        return np.frombuffer(bytes(cases), np.uint8).astype(np.int64)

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
            for n in (self.keys == key_of('"')).nonzero()[0].tolist()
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


def key_of(word: str) -> int:
    """As in `Tokens.keys`."""
    return zlib.crc32(word.lower().encode(errors="surrogatepass"))


def _case_of(word: str) -> int:
    if word.isupper() and sum(map(str.isalpha, word)) > 1:
        return CAPITALS
    return CAPITALISED if word[0].isupper() else OTHER_CASE
