"""One news article."""

from dataclasses import dataclass

MAX_CHARACTERS = 1_000_000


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
    def refusal(self) -> str | None:
        """Why this article cannot be judged, if it cannot."""
        if self.is_too_long:
            return f"the article has {self.length:,} characters; the limit is {MAX_CHARACTERS:,}"
        if not any(character.isalnum() for character in self.text):
            return "the article has no words" if self.text.strip() else "the article is empty"
        return None
