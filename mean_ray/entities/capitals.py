"""Finds the runs of capitalised words in which names can lie."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mean_ray.entities.lexicon import (
    CALENDAR,
    FUNCTION_WORDS,
    MONTHS_LIKE_NAMES,
    PARTICLES,
    SUFFIXES,
    SYLLABLES,
    TITLES,
)
from mean_ray.entities.names import fold
from mean_ray.text.characters import INVISIBLE, code_points
from mean_ray.text.spacy_rules import STOP_WORDS
from mean_ray.text.tokens import Tokens

_HYPHENS = ("-", "\u2010", "\u2011")
_JOINING = PARTICLES.union(_HYPHENS)
# Beyond the punctuation that ends here, any character may be one.
_MAY_BE_CAPITAL = np.array([*(chr(code).isupper() for code in range(0x2030)), True])
_DATES = CALENDAR | MONTHS_LIKE_NAMES | {"jan"}
_BEFORE_MONTHS = ("in", "last", "next", "since", "until", "early", "late")


@dataclass(slots=True)
class Word:
    """Tokens `start` up to `end`: one, or several as in "Ocasio-Cortez" and "de Blasio"."""

    text: str
    key: str
    start: int
    end: int


Run = Sequence[Word]


def spell(run: Run) -> str:
    return " ".join(word.text for word in run)


def after_titles(run: Run) -> Run:
    """What follows the last title. In "Peter King" and "Luther King Jr." there is none."""
    last = len(run) - (2 if run[-1].key in SUFFIXES else 1)
    for n in reversed(range(last)):
        if run[n].key in TITLES:
            return run[n + 1 :]
    return run


@dataclass(slots=True)
class Sentence:
    """Positions count from the sentence's first token, which is the article's `offset`th."""

    words: list[str]
    offset: int
    capitals: list[int]
    # In Title Case or ALL CAPS, where a capital says nothing about a word.
    is_headline: bool
    tokens: Tokens
    # The kind of entity at each token that lies in a whole name, as such names are found.
    named: dict[int, str] = field(default_factory=dict)

    def word(self, position: int) -> str:
        return self.words[position] if 0 <= position < len(self.words) else ""

    def text(self, start: int, end: int) -> str:
        """These tokens as written, with plain spaces between them."""
        first, last = self.offset + start, self.offset + end - 1
        written = self.tokens.text[self.tokens.starts[first] : self.tokens.ends[last]]
        if written.isascii() and written.isprintable() and "  " not in written:
            return written
        return " ".join(INVISIBLE.sub("", written).split())

    def opens_clause(self, position: int) -> bool:
        """Whether any word would have a capital here."""
        before = self.word(position - 1)
        return position == 0 or not (before[0].isalnum() or before in (",", "'s", "’s"))

    def key(self, position: int) -> str:
        return fold(self.words[position]) if 0 <= position < len(self.words) else ""

    def is_hyphen(self, position: int) -> bool:
        """Whether this token ties its neighbours together, unlike a dash between spaces."""
        if self.word(position) not in _HYPHENS or not 0 < position < len(self.words) - 1:
            return False
        token = self.offset + position
        return bool(self.tokens.starts[token + 1] - self.tokens.ends[token - 1] == 1)

    def runs(self) -> list[Run]:
        """Capitalised words that follow one another, outside the names found so far."""
        runs: list[Run] = []
        run: list[Word] = []
        words, taken, reached = self.words, self.named, 0
        has_joins = not _JOINING.isdisjoint(words)
        for position in self.capitals:
            if position < reached or position in taken:
                continue
            if (key := fold(words[position])) in _DATES and self._is_date(position):
                continue
            if has_joins and not _JOINING.isdisjoint(words[max(position - 1, 0) : position + 2]):
                word = self._compound_at(position, reached)
            else:
                word = Word(words[position], key, position, position + 1)
            if not word.key:
                continue
            is_suffix = key in ("jr", "sr") and words[reached : word.start] == [","]
            if run and (reached == word.start or is_suffix):
                run.append(word)
            else:
                runs.append(run := [word])
            reached = word.end
        return runs

    def _is_date(self, position: int) -> bool:
        word = self.words[position].lower()
        if word not in MONTHS_LIKE_NAMES:
            return word == "jan." or word.rstrip(".") in CALENDAR
        before = self.word(position - 1).lower()
        return before in _BEFORE_MONTHS or before.isdigit() or self.word(position + 1).isdigit()

    def _compound_at(self, position: int, earliest: int) -> Word:
        start, end, taken = position, position + 1, self.named
        if self.words[position] in PARTICLES:
            last = end + (self.word(end) in PARTICLES)
            if self.word(last).istitle() and last not in taken:
                end = last + 1
        while self.is_hyphen(end) and end + 1 not in taken:
            following = self.words[end + 1]
            # A brand can have a small syllable between two capitals: "Pick-n-Pay".
            if (
                len(following) < 4
                and self.is_hyphen(end + 2)
                and has_capital(self.word(end + 3))
                and following not in STOP_WORDS
            ):
                end += 2
                continue
            if not (following[0].isupper() or following in SYLLABLES or following == "elect"):
                break
            end += 2
        while True:
            particle = start - (2 if self.is_hyphen(start - 1) else 1)
            if particle < earliest or particle in taken or self.words[particle] not in PARTICLES:
                break
            start = particle
        text = self.words[start] if end - start == 1 else self.text(start, end)
        return Word(text, fold(text), start, end)


def read_sentences(tokens: Tokens) -> Iterator[Sentence]:
    """Those in which a name can lie."""
    all_words, bounds = tokens.words, tokens.sentence_bounds.tolist()
    maybe = _maybe_capitals(tokens)
    candidates = map(all_words.__getitem__, maybe.tolist())
    found = maybe.compress(
        [word not in FUNCTION_WORDS and has_capital(word) for word in candidates]
    )
    cuts = found.searchsorted(bounds)
    places = (found - tokens.sentence_bounds[:-1].repeat(np.diff(cuts))).tolist()
    for (offset, end), (first, last) in zip(pairwise(bounds), pairwise(cuts.tolist()), strict=True):
        if first == last:
            continue
        words, capitals = all_words[offset:end], places[first:last]
        if "." in words[:-2]:
            # The stop of "Sgt." can be a token of its own, which then stands for the title.
            for n in capitals:
                if words[n + 1 : n + 2] == ["."] and fold(words[n]) in TITLES:
                    words[n + 1] = words[n]
        yield Sentence(words, offset, capitals, _is_headline(words, len(capitals)), tokens)


def _maybe_capitals(tokens: Tokens) -> NDArray[np.intp]:
    """The tokens that may have a capital among their first two characters."""
    codes = code_points(tokens.text)
    firsts, seconds = codes[tokens.starts], codes[np.minimum(tokens.starts + 1, tokens.ends - 1)]
    is_capital = _MAY_BE_CAPITAL.take(firsts, mode="clip") | _MAY_BE_CAPITAL.take(
        seconds, mode="clip"
    )
    return np.flatnonzero(is_capital)


def has_capital(word: str) -> bool:
    """At its start, or just after as in "eBay"; and all of it can be written to a file."""
    if word.islower():
        return False
    return (word[:1].isupper() or word[1:2].isupper()) and word[0].isalpha() and word.isprintable()


def _is_headline(words: list[str], capitals: int) -> bool:
    if capitals < 3 or 4 * capitals < len(words) - 8:
        return False
    before = ""
    for word in words:
        # Title Case may leave a compound's second half as it is: "Soul-searching".
        is_small = word.islower() and word.isalpha() and before not in _HYPHENS
        if is_small and (len(word) > 4 or _is_content(word)):
            return False
        before = word
    return True


def _is_content(word: str) -> bool:
    """Whether Title Case would give this short word a capital."""
    return word in ("is", "was", "are", "has", "had", "say", "will") or (
        len(word) > 2 and word not in STOP_WORDS and word not in PARTICLES
    )
