"""Leaves out what tells of the publisher rather than the article. Offsets stay as they were."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mean_ray.text import boilerplate
from mean_ray.text.boilerplate import OUTLET
from mean_ray.text.tokenizer import Tokenizer, aligned, unwrap
from mean_ray.text.tokens import Tokens

# Raised whenever a text may come out as other tokens. Cache keys and bundles hold it.
TEXT_RULES: int = 2

# Without a stop at its end, a line this short may be a label, a name or a link.
FRAGMENT_WORDS = 12
# With more of its tokens in such lines, the article is itself a list, or verse.
MOST_FRAGMENTS = 0.25
HEADLINE_WORDS = 4
LEAD_IN_WORDS = 6
# The search for a footer ends once this many sentences in a row pass the looser test.
CLOSING_SENTENCES = 3
# If less than this is left, the rules have misjudged the text.
LEAST_TOKENS = 10

_LIST_ITEM = re.compile(r"(?:[*•·►▪]|\d{1,2}[.)])(?: \w\S*){2}|- \S+ [a-z]")
_LINK_LABEL = re.compile(r"[A-Z ]{3,20}:")
# A hover-card repeats the surname before it, runs on with headlines, and ends in MORE.
_HOVER_CARD = re.compile(
    r"\b(?P<surname>[A-Z][\w'’-]{1,30})(?! (?P<next>[A-Z][\w'’-]{1,30}) .{0,50}(?P=next))"
    r"((?<=[a-z]) ?(?:[A-Z(][\w.()'’-]{0,30}+,? ){1,5}"
    r"(?P=surname).{20,600}?(?<!READ)(?<!SEE) MORE\b(?!:))"
)
# "WASHINGTON (Reuters) -", "(CNN)".
_DATELINE = re.compile(
    rf"((?:^(?:[A-Z][\w.,/]{{1,20}} ){{1,5}})?\((?:{OUTLET})\) ?[-–—]{{0,2}})", re.MULTILINE
)
_INSERTIONS = (
    boilerplate.AFTER_TITLE,
    _HOVER_CARD,
    boilerplate.CREDIT,
    _DATELINE,
    re.compile(  # A dateline without an outlet.
        r"^([A-Z][A-Z. ]{3,30}(?:, [A-Z][\w. ]{1,20})?\s?(?:[–—]|--|- ))(?!\s?[a-z])", re.MULTILINE
    ),
    re.compile(r"((?:https?://|pic\.twitter\.com/|www\.)\S*[\w/])"),
    re.compile(r"(#(?<!.#)#{0,5})(?= )"),  # Markdown's headings
    # Before a headline, this is no link to another story.
    re.compile(r"\A((?i:watch|read|video):)"),
    boilerplate.AS_OBJECT,
    boilerplate.AS_SUBJECT,
)
# A slow pattern cannot match without its cue, which begins with fixed letters and so is quick.
_CUES = {
    _HOVER_CARD: re.compile("MORE"),
    _DATELINE: re.compile(rf"\({OUTLET}\)"),
    boilerplate.CREDIT: boilerplate.CREDIT_CUE,
    boilerplate.AS_SUBJECT: boilerplate.AS_SUBJECT_CUE,
}


@dataclass(frozen=True)
class Cleaner:
    tokenize: Tokenizer

    def __call__(self, text: str) -> Tokens:
        unwrapped = unwrap(text)
        tokens = self.tokenize.split(_without_insertions(unwrapped))
        read = _sentences_to_read(tokens)
        if tokens.sentence_lengths[read].sum() < LEAST_TOKENS:
            return self.tokenize(text)
        return aligned(tokens.select(read, unwrapped), text)

    def kept_text(self, text: str) -> str:
        """A paragraph for each sentence that is read."""
        return "\n\n".join(self(text).sentences)


def _without_insertions(text: str) -> str:
    """Spaces take their place, so that a sentence they interrupted is whole again."""
    for pattern in _INSERTIONS:
        if not (cue := _CUES.get(pattern)):
            text = pattern.sub(_blank_last_group, text)
        elif found := cue.search(text):
            start = text.rfind("\n", 0, found.start()) + 1
            text = text[:start] + "\n".join(
                pattern.sub(_blank_last_group, line) if line and cue.search(line) else line
                for line in text[start:].split("\n")
            )
    return text


def _blank_last_group(match: re.Match[str]) -> str:
    inserted = match[match.re.groups]
    return match[0].removesuffix(inserted) + " " * len(inserted)


def _sentences_to_read(tokens: Tokens) -> NDArray[np.bool_]:
    sentences, lengths = tokens.sentences, tokens.sentence_lengths
    read = np.fromiter(_are_new_and_no_boilerplate(sentences), bool, len(lengths))
    fragments = read & np.fromiter(map(_is_fragment, sentences), bool, len(lengths))
    fragments[_headline(tokens, read)] = False
    if lengths[fragments].sum() <= MOST_FRAGMENTS * lengths[read].sum():
        read &= ~fragments
    candidates, passed = np.flatnonzero(read), 0
    for index in candidates[: (len(candidates) - 1) // 2 : -1]:
        read[index] = not boilerplate.is_footer(sentences[index])
        passed = passed + 1 if read[index] else 0
        if passed == CLOSING_SENTENCES:
            break
    return read


def _are_new_and_no_boilerplate(sentences: list[str]) -> Iterator[bool]:
    seen: set[str] = set()
    for sentence in sentences:
        yield sentence not in seen and not boilerplate.is_boilerplate(sentence)
        seen.add(sentence)


def _is_fragment(sentence: str) -> bool:
    """A label or a name, unlike an item of a list, a quotation or a clause without its stop."""
    if boilerplate.has_stop(sentence) or len(words := sentence.split()) > FRAGMENT_WORDS:
        return False
    is_clause = len(words) >= HEADLINE_WORDS and 2 * sum(map(str.islower, words)) >= len(words)
    is_clause &= not _LINK_LABEL.match(sentence)
    is_lead_in = len(words) >= LEAD_IN_WORDS and sentence.endswith(":")
    is_quoted = len(words) > 1 and sentence[0] in "\"'" and sentence[-1] == sentence[0]
    return not (is_clause or is_lead_in or is_quoted or _LIST_ITEM.match(sentence))


def _headline(tokens: Tokens, read: NDArray[np.bool_]) -> list[int]:
    """The sentences of the first line that is long enough for one. They need no stop."""
    starts = tokens.starts[tokens.sentence_bounds[:-1]]
    headline: list[int] = []
    for place, index in enumerate(np.flatnonzero(read).tolist()):
        words = tokens.sentences[index].count(" ") + 1
        if words >= HEADLINE_WORDS:
            end = tokens.text.find("\n", starts[index])
            return [*headline, *range(index, starts.searchsorted(end) if end > 0 else len(starts))]
        # A shorter one may also be a reporter's name, above the outlet's.
        if (not place and words == HEADLINE_WORDS - 1) or (not index and read[:2].all()):
            headline.append(index)
    return headline
