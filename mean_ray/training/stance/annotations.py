"""The folder `stance.annotations`: what the stance system learns from, beside DATA's labels."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal, Self, TypeVar

from pydantic import BaseModel, Field, ValidationError, model_validator

from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

FILES = "sentences.jsonl", "ratings.jsonl", "remarks.jsonl", "outlets.jsonl"
SENTENCES, RATINGS, REMARKS, OUTLETS = FILES

Signed = Annotated[float, Field(ge=-1, le=1)]
Share = Annotated[float, Field(ge=0, le=1)]
Row = TypeVar("Row", bound=BaseModel)


class Target(BaseModel, extra="forbid"):
    spans: Annotated[list[tuple[int, int]], Field(min_length=1)]
    tone: Literal[-1, 0, 1]
    own_voice: bool | None = None


class LabelledSentence(BaseModel, extra="forbid"):
    """Whatever is None is not taught."""

    text: Annotated[str, Field(pattern=r"\w")]
    targets: list[Target] = []
    biased: bool | None = None
    slant: Share | None = None
    wing: Literal[-1, 0, 1] | None = None
    # Names a set of labels with thresholds of its own. The model keeps those of the unnamed set.
    source: str = ""
    held_out: bool = False

    @model_validator(mode="after")
    def _has_its_spans(self) -> Self:
        for start, end in (span for target in self.targets for span in target.spans):
            if not (0 <= start < end <= len(self.text) and self.text[start:end].strip()):
                raise ValueError(f"there is no word from {start} to {end}")
        return self


class Rating(BaseModel, extra="forbid"):
    id: str
    hyperpartisan: Share | None = None
    political: Share
    # By an entity's name: how the article as a whole treats it.
    stances: dict[str, Signed] = {}
    # Where a sentence starts in the title and text, and the wing that its wording belongs to.
    wings: dict[int, Literal[-1, 1]] = {}


class Remark(BaseModel, extra="forbid"):
    """A short text, which teaches only the stances."""

    text: Annotated[str, Field(pattern=r"\w")]
    stances: dict[str, Signed]


@dataclass(frozen=True)
class Annotations:
    folder: Location

    def digest(self, name: str) -> str:
        return hashlib.sha256(self._content(name)).hexdigest()

    def sentences(self) -> list[LabelledSentence]:
        sentences = self._rows(SENTENCES, LabelledSentence)
        if len({sentence.held_out for sentence in sentences}) < 2:
            raise MeanRayError(f"some of {self.folder / SENTENCES}, and not all, must be held_out")
        return sentences

    def ratings(self) -> dict[str, Rating]:
        return {rating.id: rating for rating in self._rows(RATINGS, Rating)}

    def remarks(self) -> list[Remark]:
        return self._rows(REMARKS, Remark)

    def outlets(self) -> Iterator[Article]:
        """Articles labelled `left` or `right`, if only for their outlet."""
        self._content(OUTLETS)
        articles = open_corpus(str(self.folder / OUTLETS))
        return (one for one in articles if one.label in ("left", "right") and not one.refusal)

    def _content(self, name: str) -> bytes:
        if not (self.folder / name).exists():
            raise MeanRayError(f"stance.annotations must hold {name}, and {self.folder} does not")
        return (self.folder / name).read_bytes()

    def _rows(self, name: str, kind: type[Row]) -> list[Row]:
        rows, text = [], self._content(name).decode("utf-8-sig", errors="replace")
        for number, line in enumerate(text.split("\n"), 1):
            try:
                rows += [kind.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                first = error.errors()[0]
                cause = ": ".join([*map(str, first["loc"][:1]), first["msg"]])
                raise MeanRayError(f"{self.folder / name}, line {number}: {cause}") from None
        return rows
