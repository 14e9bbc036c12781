"""Leaves out what tells of the publisher rather than the article. Offsets stay as they were."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mean_ray.text.boilerplate import is_boilerplate, is_publishers_voice
from mean_ray.text.outlets import AS_OBJECT, AS_SUBJECT, AS_SUBJECT_CUE, OUTLET
from mean_ray.text.tokens import Tokens

# Raised whenever a text may come out as other tokens. Cache keys and bundles hold it.
TEXT_RULES: int = 2

# Without a stop at its end, a line this short is a label, a name or a link.
FRAGMENT_WORDS = 12
HEADLINE_WORDS = 4
LEAD_IN_WORDS = 6
# The search for a footer ends once this many sentences in a row pass the looser test.
CLOSING_SENTENCES = 3
# If less than this is left, the rules have misjudged the text.
LEAST_TOKENS = 10

# A hover-card repeats the surname before it, runs on with headlines, and ends in MORE.
_HOVER_CARD = re.compile(
    r"\b(?P<surname>[A-Z][\w'’-]{1,30})(?!\s(?P<next>[A-Z][\w'’-]{1,30})\s.{0,50}(?P=next))"
    r"((?<=[a-z])\s*+(?:[A-Z(][\w.()'’-]{0,30}+,?\s++){1,5}"
    r"(?P=surname)(?s:.{20,600}?)\sMORE\b)"
)
# "WASHINGTON (Reuters) -", "(CNN)".
_DATELINE = re.compile(
    rf"((?:^[A-Z][\w., ]{{2,40}})?\((?:{OUTLET})\)\s?[-–—]{{0,2}})", re.MULTILINE
)
_INSERTIONS = (
    _HOVER_CARD,
    _DATELINE,
    re.compile(  # A dateline without an outlet.
        r"^([A-Z][A-Z. ]{3,30}(?:, [A-Z][\w. ]{1,20})?\s?(?:[–—]|--|- ))(?!\s?[a-z])", re.MULTILINE
    ),
    re.compile(r"((?:https?://|pic\.twitter\.com/|www\.)\S*[\w/])"),
    re.compile(r"^(#{1,6})(?= )", re.MULTILINE),  # Markdown's headings
    # Before a headline, this is no link to another story.
    re.compile(r"\A((?i:watch|read|video):)"),
    AS_OBJECT,
    AS_SUBJECT,
)
# A slow pattern cannot match without its cue, which begins with fixed letters and so is quick.
_CUES = {
    _HOVER_CARD: re.compile("MORE"),
    _DATELINE: re.compile(rf"\({OUTLET}\)"),
    AS_SUBJECT: AS_SUBJECT_CUE,
}


@dataclass(frozen=True)
class Cleaner:
    tokenize: Callable[[str], Tokens]

    def __call__(self, text: str) -> Tokens:
        tokens = self.tokenize(_without_insertions(text))
        lengths = tokens.sentence_lengths
        sentences = np.fromiter(_belongs(tokens), bool, len(lengths))
        _trim_footer(sentences, tokens.sentences)
        if lengths[sentences].sum() < LEAST_TOKENS:
            return self.tokenize(text)
        return tokens.only(sentences, text)

    def kept_text(self, text: str) -> str:
        """A paragraph for each sentence that is read."""
        return "\n\n".join(self(text).sentences)


def _without_insertions(text: str) -> str:
    """Spaces take their place, so that a sentence they interrupted is whole again."""
    for pattern in _INSERTIONS:
        if pattern not in _CUES or _CUES[pattern].search(text):
            text = pattern.sub(_blank_last_group, text)
    return text


def _blank_last_group(match: re.Match[str]) -> str:
    inserted = match[match.re.groups]
    return match[0].removesuffix(inserted) + " " * len(inserted)


def _belongs(tokens: Tokens) -> Iterator[bool]:
    """For each sentence. The first line that belongs may be a headline, and so needs no stop."""
    seen: set[str] = set()
    headline_end = None
    for sentence, (start, _) in zip(tokens.sentences, tokens.sentence_spans, strict=True):
        words = sentence.count(" ") + 1
        if sentence in seen or is_boilerplate(sentence):
            yield False
            continue
        if headline_end is None and words >= HEADLINE_WORDS:
            headline_end = tokens.text.find("\n", start)
        in_headline = headline_end is not None and (start < headline_end or headline_end < 0)
        in_headline |= not seen and words == HEADLINE_WORDS - 1  # It may also be a reporter's name.
        seen.add(sentence)
        stops = (".", "!", "?", ":") if words >= LEAD_IN_WORDS else (".", "!", "?")
        yield in_headline or words > FRAGMENT_WORDS or sentence.rstrip("\"')] ").endswith(stops)


def _trim_footer(belongs: NDArray[np.bool_], sentences: list[str]) -> None:
    """Once the publisher speaks, the article is over. Its first quarter is always spared."""
    candidates, passed = np.flatnonzero(belongs), 0
    for index in candidates[: (len(candidates) - 1) // 4 : -1]:
        passed += 1
        if is_publishers_voice(sentences[index]):
            belongs[index:], passed = False, 0
        elif passed == CLOSING_SENTENCES:
            return
