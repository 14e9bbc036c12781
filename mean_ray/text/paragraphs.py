"""Tells the line breaks that end a paragraph from those that only wrap a long line."""

import re
from itertools import pairwise
from statistics import median, mode
from typing import NamedTuple

from mean_ray.text.tokens import INVISIBLE

PARAGRAPH_BREAK = "\n\n"

_WIDEST_WRAP = 200
# In wrapped prose, about four lines in five are plainly unfinished.
_LEAST_UNFINISHED = 0.25
# Lines set in a proportional font, or broken by hand, are full at this share of the usual length.
_RAGGED = 0.7
_JOINING_WORDS = frozenset(
    {"a", "an", "the", "and", "&", "or", "of", "to", "in", "on", "at", "by", "for", "with", "from"}
)
_LOWER_CASE_WORD = re.compile(r"[a-z]++(?![A-Z]|[./:@]\S)")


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
    joints = (" " if wraps else PARAGRAPH_BREAK for wraps in _wraps(breaks))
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
