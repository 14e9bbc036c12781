"""Cuts text into tokens and sentences by spaCy's English rules.

spaCy reads each distinct shape of a run of non-space characters once. Its verdict is kept as one
mark per character, so an article's offsets and sentences come from a few array operations.
"""

import re
from string import ascii_letters
from typing import cast

import numpy as np
import spacy
from numpy.typing import NDArray
from spacy.lang.lex_attrs import is_punct
from spacy.pipeline import Sentencizer
from spacy.tokenizer import Tokenizer as SpacyTokenizer

from mean_ray.text.paragraphs import PARAGRAPH_BREAK, unwrap
from mean_ray.text.tokens import INVISIBLE, Tokens

MAX_SENTENCE_TOKENS = 256

# A character is inside a token, or begins a word, a sentence's last stop or other punctuation.
_INSIDE, _WORD, _STOP, _PUNCTUATION = range(4)
_STOPS = frozenset(Sentencizer.default_punct_chars)
_SURROGATE = re.compile("[\ud800-\udfff]")
_SYMBOL = re.compile(r"[\W_]")
_ROUGH_TOKEN = re.compile(r"https?://.*[\w/]|[^\W_]+|(.)\1*")
# Shorter words, and those after a digit, may be units or currencies, which spaCy's rules name.
_LETTERS = re.compile("(?<![A-Za-z0-9])[A-Za-z]{3,}")
_CASE_ONLY = str.maketrans(ascii_letters, "q" * 26 + "Q" * 26)
_LONGEST_RUN = 64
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

# No white space or invisible character lies beyond U+FFFF, whose entry stands for all that do.
_IS_SHOWN = np.array(
    [not (chr(code).isspace() or INVISIBLE.match(chr(code))) for code in range(0x10000)]
)


class Tokenizer:
    """Takes time linear in the text, and a bounded amount of memory however much it has read."""

    def __init__(self) -> None:
        self._marks = _Marks()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """What it remembers is quicker to work out again than to send to a worker."""
        return type(self), ()

    def __call__(self, text: str) -> Tokens:
        return located(self.cut(unwrap(text)), text)

    def cut(self, unwrapped: str) -> Tokens:
        """For a text whose every blank line ends a paragraph, without invisible characters."""
        if len(self._marks) > _REMEMBERED_RUNS:
            # spaCy's vocabulary never forgets a word, so it is replaced along with the marks.
            self._marks = _Marks()
        paragraphs = [
            b"".join(map(self._marks.__getitem__, paragraph.split()))
            for paragraph in unwrapped.split(PARAGRAPH_BREAK)
        ]
        marks, offsets = np.frombuffer(b"".join(paragraphs), np.uint8), _shown(unwrapped)
        firsts = np.flatnonzero(marks)
        starts = offsets[firsts]
        ends = offsets[np.append(firsts, len(marks))[1:] - 1] + 1
        openings = np.searchsorted(firsts, np.cumsum([0, *map(len, paragraphs)]))
        bounds = np.union1d(openings, _starts_after_stops(marks[firsts], starts, ends, unwrapped))
        return Tokens(unwrapped, starts, ends, _within_limit(np.diff(bounds)))


def located(tokens: Tokens, text: str) -> Tokens:
    """The same tokens in a text that is only laid out differently."""
    if text.startswith(tokens.text):
        return tokens.within(text, tokens.starts, tokens.ends)
    moves = np.zeros(len(tokens.text), np.int32)
    moves[_shown(tokens.text)] = _shown(text)
    return tokens.within(text, moves[tokens.starts], moves[tokens.ends - 1] + 1)


def _shown(text: str) -> NDArray[np.int32]:
    """Where the visible characters are."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    return np.flatnonzero(_IS_SHOWN.take(codes, mode="clip")).astype(np.int32)


class _Marks(dict[str, bytes]):
    """The marks of each run of non-space characters, worked out on first use."""

    def __init__(self) -> None:
        self._spacy = cast(SpacyTokenizer, spacy.blank("en").tokenizer)
        # Only the boundaries are wanted, not each new word's shape, stem and flags.
        self._spacy.vocab.lex_attr_getters = {}
        self._exceptions = frozenset(re.findall("[A-Za-z]+", " ".join(self._spacy.rules)))

    def __missing__(self, run: str) -> bytes:
        if run.isascii() and run.isalpha() and run not in self._exceptions:
            marks = bytes([_WORD]) + bytes(len(run) - 1)
        elif run[-1] == "-" and run[-2:-1].isalpha():  # A word that was wrapped at its hyphen.
            marks = self[run[:-1]] + bytes([_PUNCTUATION])
        elif len(run) > _LONGEST_RUN or len(_SYMBOL.findall(run)) > _MOST_SYMBOLS:
            # spaCy peels off one symbol at a time and searches all the rest after each.
            marks = b"".join(_marks_of(match[0]) for match in _ROUGH_TOKEN.finditer(run))
        elif (shape := _LETTERS.sub(self._shape, run)) != run:
            marks = self[shape]
        else:
            tokens = self._spacy(_SURROGATE.sub("\ufffd", run))
            marks = b"".join(_marks_of(token.text) for token in tokens)
        if len(run) <= _LONGEST_RUN:
            self[run] = marks
        return marks

    def _shape(self, word: re.Match[str]) -> str:
        """Outside its exceptions, spaCy sees only a letter's case: "Paris," is cut as "Qqqqq,"."""
        return word[0] if word[0] in self._exceptions else word[0].translate(_CASE_ONLY)


def _marks_of(token: str) -> bytes:
    first = _STOP if token in _STOPS else _PUNCTUATION if is_punct(token) else _WORD
    return bytes([first]) + bytes(len(token) - 1)


def _starts_after_stops(
    marks: NDArray[np.uint8], starts: NDArray[np.int32], ends: NDArray[np.int32], text: str
) -> list[int]:
    """spaCy's sentenciser: a sentence begins with the first word after a stop.

    Unlike there, the quotation marks and brackets that open it come along.
    """
    plain = np.flatnonzero(marks != _PUNCTUATION)
    turns = np.flatnonzero((marks[plain[:-1]] == _STOP) & (marks[plain[1:]] == _WORD))
    stops, words = plain[turns], plain[turns + 1]
    firsts = []
    for stop, word in zip(stops.tolist(), words.tolist(), strict=True):
        before = text[starts[stop - 1] : starts[stop]] if text[starts[stop]] == "." else ""
        if before in _ABBREVIATIONS or (before in _BEFORE_NUMBERS and text[starts[word]].isdigit()):
            continue
        if word > stop + 1 and PARAGRAPH_BREAK in text[ends[stop] : starts[word]]:
            continue  # The sentence opens with its paragraph, perhaps at a bullet.
        apart = (token for token in range(word, stop, -1) if ends[token - 1] < starts[token])
        firsts.append(word if word == stop + 1 else next(apart, word))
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
