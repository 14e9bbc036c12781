"""One news article."""

import re
from dataclasses import dataclass
from itertools import islice

from mean_ray.corpus.language import sample_of, why_not_english
from mean_ray.corpus.refusals import why_no_article

MAX_CHARACTERS = 1_000_000
MIN_WORDS = 10

_WORD = re.compile(r"[^\W_]\S*")
# Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]")


@dataclass(frozen=True)
class Article:
    """Only the title and the text ever reach a model."""

    text: str
    id: str = ""
    title: str = ""
    label: str | None = None
    outlet: str | None = None
    url: str | None = None
    date: str | None = None
    # Why its row, file or page could not be read.
    error: str | None = None

    @property
    def content(self) -> str:
        """What a model reads: the title as a first paragraph, then the text."""
        return f"{self.title}\n\n{self.text}" if self.title else self.text

    @property
    def length(self) -> int:
        return len(self.title) + len(self.text)

    @property
    def is_too_long(self) -> bool:
        return self.length > MAX_CHARACTERS

    @property
    def fault(self) -> str | None:
        """A refusal that points to a mistake in the input."""
        if self.error:
            return self.error
        if self.is_too_long:
            return f"the article has {self.length:,} characters; the limit is {MAX_CHARACTERS:,}"
        if not _WORD.search(self.text):
            return "the article has no words" if self.text.strip() else "the article is empty"
        return None

    @property
    def refusal(self) -> str | None:
        """Why this article cannot be judged, if it cannot."""
        if fault := self.fault:
            return fault
        if reason := why_no_article(self.text):
            return reason
        content = self.content
        sample, words = sample_of(content), len(list(islice(_WORD.finditer(content), MIN_WORDS)))
        if words >= MIN_WORDS:
            return why_not_english(sample)
        if _UNSPACED_SCRIPT.search(sample) and (reason := why_not_english(sample)):
            return reason
        return f"the article is too short to judge: {words} of the {MIN_WORDS} words needed"
