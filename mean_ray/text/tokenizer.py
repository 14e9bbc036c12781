"""Joins wrapped lines, and splits text into tokens and sentences by spaCy's English rules.

They cut each distinct shape of a run of non-space characters once. The result is kept as one
tag per character, so an article's offsets and sentences come from a few array operations.
"""

import re
import unicodedata
from itertools import pairwise
from statistics import median, mode
from string import ascii_letters, digits
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.characters import INVISIBLE, shown
from mean_ray.text.spacy_rules import english_rules
from mean_ray.text.tokens import Tokens

MAX_SENTENCE_TOKENS = 256
_PARAGRAPH_BREAK = "\n\n"

# A character is inside a token, or begins a word, a sentence's last stop or other punctuation.
_INSIDE, _WORD, _STOP, _PUNCTUATION = range(4)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SYMBOL = re.compile(r"[\W_]")
_ROUGH_TOKEN = re.compile(r"https?://.*[\w/]|[^\W_]+|(.)\1*")
# Shorter words, and those after a digit, may be units or currencies, which spaCy's rules name.
_LETTERS = re.compile("(?<![A-Za-z0-9])[A-Za-z]{3,}")
_LONG_SHAPE = re.compile("q(q+)qq")
_NUMBER = re.compile(r"[$(]?[0-9]+(?:[,.:][0-9]+){0,2}%?[,.]?")
_ONE_DIGIT = str.maketrans(digits, "5" * 10)
_CASE_ONLY = str.maketrans(ascii_letters, "q" * 26 + "Q" * 26)
_LONGEST_RUN = 64
_PLAIN_WORDS = [bytes([_WORD]) + bytes(length) for length in range(_LONGEST_RUN)]
_MOST_SYMBOLS = 10
_REMEMBERED_RUNS = 200_000
# The stop after these ends no sentence. spaCy's own list has "Sen.", "Gov.", "Jr." and the like.
_ABBREVIATIONS = frozenset(
    re.findall(
        r"\w+",
        """Sgt Lt Lieut Col Maj Capt Cpl Pvt Pfc Spc Cmdr Cdr Brig Det Insp Supt Sr Snr Jnr
        Sens Reps Govs Pres Amb Atty Asst Hon Rt Fr Msgr Ft SGT LT COL SEN REP GOV MR MRS DR""",
    )
)
_BEFORE_NUMBERS = frozenset({"No", "Nos", "NO", "no", "Vol", "Art", "Sec", "Prop", "Res", "Fig"})

_WIDEST_WRAP = 200
# In wrapped prose, about four lines in five are plainly unfinished.
_LEAST_UNFINISHED = 0.25
# Lines set in a proportional font, or broken by hand, are full at this share of the usual length.
_RAGGED = 0.7
_JOINING_WORDS = frozenset(
    {"a", "an", "the", "and", "&", "or", "of", "to", "in", "on", "at", "by", "for", "with", "from"}
)
_LOWER_CASE_WORD = re.compile(r"[a-z]++(?![A-Z]|[./:@]\S)")


class Tokenizer:
    """Takes time linear in the text, and a bounded amount of memory however much it has read."""

    def __init__(self) -> None:
        self._tags = _TagCache()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """What it remembers is quicker to work out again than to send to a worker."""
        return type(self), ()

    def __call__(self, text: str) -> Tokens:
        return aligned(self.split(unwrap(text)), text)

    def split(self, unwrapped: str) -> Tokens:
        """For a text whose every blank line ends a paragraph, without invisible characters."""
        if len(self._tags) > _REMEMBERED_RUNS:
            self._tags.clear()
        paragraphs = list(map(self._tags.of_paragraph, unwrapped.split(_PARAGRAPH_BREAK)))
        tags, offsets = np.frombuffer(b"".join(paragraphs), np.uint8), shown(unwrapped)
        firsts = np.flatnonzero(tags)
        starts = offsets[firsts]
        ends = offsets[np.append(firsts, len(tags))[1:] - 1] + 1
        openings = np.searchsorted(firsts, np.cumsum([0, *map(len, paragraphs)]))
        bounds = np.union1d(openings, _starts_after_stops(tags[firsts], starts, ends, unwrapped))
        return Tokens(unwrapped, starts, ends, _within_limit(np.diff(bounds)))


def aligned(tokens: Tokens, text: str) -> Tokens:
    """The same tokens in a text that is only laid out differently."""
    if text.startswith(tokens.text):
        return tokens.within(text, tokens.starts, tokens.ends)
    moves = np.zeros(len(tokens.text), np.int32)
    moves[shown(tokens.text)] = shown(text)
    return tokens.within(text, moves[tokens.starts], moves[tokens.ends - 1] + 1)


class _TagCache(dict[str, bytes]):
    """The tags of each run of non-space characters, worked out on first use."""

    def __init__(self) -> None:
        self._rules = english_rules()

    def of_paragraph(self, paragraph: str) -> bytes:
        """Most runs are plain words, which are quicker to tag than to look up."""
        special, longest = self._rules.special_words, len(_PLAIN_WORDS)
        tags = [
            _PLAIN_WORDS[len(run) - 1]
            if run.isalpha() and run.isascii() and run not in special and len(run) <= longest
            else self[run]
            for run in paragraph.split()
        ]
        return b"".join(tags)

    def __missing__(self, run: str) -> bytes:
        if run[-1] == "-" and run[-2:-1].isalpha():  # A word that was wrapped at its hyphen.
            tags = self[run[:-1]] + bytes([_PUNCTUATION])
        elif len(run) > _LONGEST_RUN or (len(run) > _MOST_SYMBOLS < len(_SYMBOL.findall(run))):
            # The rules peel off one symbol at a time and search all the rest after each.
            tags = b"".join(self._tags_of(match[0]) for match in _ROUGH_TOKEN.finditer(run))
        elif (shape := _LETTERS.sub(self._shape, run)) != run:
            tags = self[shape]
        elif long := _LONG_SHAPE.search(run):
            # A word's length does not matter either, so few runs ever reach the rules.
            start, end = long.span(1)
            short = self[run[:start] + run[end:]]
            tags = short[:start] + bytes(end - start) + short[start:]
        elif _NUMBER.fullmatch(run) and (shape := run.translate(_ONE_DIGIT)) != run:
            tags = self[shape]
        else:
            tags = b"".join(map(self._tags_of, self._rules.cut(_SURROGATE.sub("\ufffd", run))))
        if len(run) <= _LONGEST_RUN:
            self[run] = tags
        return tags

    def _shape(self, word: re.Match[str]) -> str:
        """Outside its exceptions, spaCy sees only a letter's case: "Paris," is cut as "Qqqqq,"."""
        return word[0] if word[0] in self._rules.special_words else word[0].translate(_CASE_ONLY)

    def _tags_of(self, token: str) -> bytes:
        is_punctuation = all(unicodedata.category(one).startswith("P") for one in token)
        first = _STOP if token in self._rules.stops else _PUNCTUATION if is_punctuation else _WORD
        return bytes([first]) + bytes(len(token) - 1)


def _starts_after_stops(
    tags: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32], text: str
) -> list[int]:
    """spaCy's sentenciser: a sentence begins with the first word after a stop.

    Unlike there, the quotation marks and brackets that open it come along.
    """
    plain = np.flatnonzero(tags != _PUNCTUATION)
    turns = np.flatnonzero((tags[plain[:-1]] == _STOP) & (tags[plain[1:]] == _WORD))
    stops, words = plain[turns], plain[turns + 1]
    firsts = []
    places = (stops, words, starts[stops - 1], ends[stops], starts[words])
    for stop, word, before, end, start in zip(*(one.tolist() for one in places), strict=True):
        last = text[before:end].removesuffix(".")
        if last in _ABBREVIATIONS or (last in _BEFORE_NUMBERS and text[start].isdigit()):
            continue
        if word == stop + 1:
            firsts.append(word)
        elif _PARAGRAPH_BREAK not in text[end:start]:  # Else it opens with its paragraph.
            apart = (token for token in range(word, stop, -1) if ends[token - 1] < starts[token])
            firsts.append(next(apart, word))
    return firsts


def _within_limit(lengths: NDArray[np.int64]) -> NDArray[np.int32]:
    """Splits each overlong sentence into the fewest parts that fit, as equal as can be."""
    if lengths.max(initial=0) <= MAX_SENTENCE_TOKENS:
        return lengths.astype(np.int32)
    parts: list[int] = []
    for length in lengths.astype(int).tolist():
        count = -(-length // MAX_SENTENCE_TOKENS)
        parts.extend((length + part) // count for part in range(count))
    return np.array(parts, np.int32)


class _Break(NamedTuple):
    newlines: int
    # The length of the line before it, alone and with the next word.
    length: int
    reach: int
    before_lower_case: bool
    is_unfinished: bool
    # It has no stop, and with the next word would be the text's longest.
    overflows: bool


def unwrap(text: str) -> str:
    """The same visible characters, with single spaces, and a blank line between paragraphs."""
    numbered = enumerate(map(str.strip, INVISIBLE.sub("", text).splitlines()))
    lines = [(number, line) for number, line in numbered if line]
    widest = max((len(line) for _, line in lines[1:]), default=0)
    breaks = [_break(line, after, m - n, widest) for (n, line), (m, after) in pairwise(lines)]
    joints = (" " if wraps else _PARAGRAPH_BREAK for wraps in _wraps(breaks))
    return "".join(_single_spaced(line) + next(joints, "") for _, line in lines)


def _single_spaced(line: str) -> str:
    return line if line.isprintable() and "  " not in line else " ".join(line.split())


def _break(line: str, following: str, newlines: int, widest: int) -> _Break:
    next_word = following.split(maxsplit=1)[0]
    before_lower_case = bool(_LOWER_CASE_WORD.match(next_word))
    last_word = line.rsplit(maxsplit=1)[-1].lower()
    is_unfinished = before_lower_case or last_word in _JOINING_WORDS or line.endswith(",")
    reach = len(line) + 1 + len(next_word)
    overflows = reach > widest and line[-1].isalnum()
    return _Break(newlines, len(line), reach, before_lower_case, is_unfinished, overflows)


def _wraps(breaks: list[_Break]) -> list[bool]:
    """The lines that are plainly unfinished show how the others were wrapped."""
    wraps = [one.before_lower_case for one in breaks]
    if wraps and breaks[0].newlines > 1:
        wraps[0] = False  # A title stands apart, whatever follows it.
    is_titled = bool(breaks) and breaks[0].newlines > 1 and not breaks[0].is_unfinished
    short = [one for one in breaks[is_titled:] if one.length <= _WIDEST_WRAP]
    if not (sure := [one for one in short if one.is_unfinished or one.overflows]):
        return wraps
    spacing = mode(one.newlines for one in sure)
    usual = median(one.reach for one in sure if one.newlines == spacing)
    alike = [one for one in breaks if one.newlines == spacing]
    sure = [one for one in sure if one.newlines == spacing and _is_about(one.length, usual)]
    if len(sure) < max(spacing, _LEAST_UNFINISHED * len(alike)):
        return wraps
    width, reaches = max(one.length for one in sure), sorted(one.reach for one in sure)
    is_exact = len(sure) >= 5 and reaches[len(sure) // 10] > width
    full = width + 1 if is_exact else _RAGGED * usual
    for n, one in enumerate(breaks):
        if one.newlines == spacing and n >= is_titled:
            wraps[n] |= one.reach >= full and one.length <= usual / _RAGGED
    return wraps


def _is_about(length: int, usual: float) -> bool:
    return _RAGGED * usual <= length <= usual / _RAGGED
