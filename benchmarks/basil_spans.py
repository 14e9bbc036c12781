"""BASIL's articles with their annotators' labels (Fan et al. 2019), in two halves.

Settings are chosen on the development half. The held-out half is for reporting.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from benchmarks.basil_labels import is_found
from mean_ray.corpus.article import Article
from mean_ray.corpus.datasets import read_basil
from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.storage import Location

Half = Literal["development", "held-out"]

_SIGNS = {"neg": -1, "neu": 0, "pos": 1}
_KINDS: dict[str, Literal["lexical", "informational"]] = {"lex": "lexical", "inf": "informational"}
_FEELING = "author_feeling_"


@dataclass(frozen=True)
class Span:
    """`start` and `end` count characters in `article.text`, or in the title if `in_title`."""

    text: str
    start: int
    end: int
    in_title: bool
    target: str
    polarity: int
    kind: Literal["lexical", "informational"]
    is_quote: bool
    is_direct: bool


@dataclass(frozen=True)
class Annotated:
    """`feelings` is the author's toward each main entity: -1, 0 or 1. Three share an `event`."""

    article: Article
    event: str
    spans: list[Span]
    feelings: dict[str, int]

    def in_content(self, span: Span) -> tuple[int, int]:
        """The span's offsets in `article.content`, which is what tokens count in."""
        shift = 0 if span.in_title else len(self.article.content) - len(self.article.text)
        return span.start + shift, span.end + shift

    def aimed_at(self, target: str) -> list[Span]:
        return [span for span in self.spans if span.target.lower() == target.lower()]


def load_half(half: Half, folder: Path | None = None) -> list[Annotated]:
    """In the order of their ids, the events go to each half in turn."""
    folder = folder or locate("basil")
    files = {
        (path.relative_to(folder).parts[0], path.stem.removesuffix("_ann")): path
        for path in folder.glob("a*/**/*.json")
    }
    annotated = [
        _annotate(
            article,
            json.loads(files["articles", article.id].read_bytes()),
            json.loads(files["annotations", article.id].read_bytes()),
        )
        for article in read_basil(Location.of(folder))
    ]
    events = sorted({one.event for one in annotated})[half == "held-out" :: 2]
    return [one for one in annotated if one.event in events]


def linked_entity(target: str, entities: Iterable[str]) -> str | None:
    """The first of `entities` that is the target, or the body of which the target is a part."""
    return next((entity for entity in entities if is_found(target, [entity])), None)


def _annotate(article: Article, fields: Mapping[str, Any], labels: Mapping[str, Any]) -> Annotated:
    starts = list(_sentence_starts(article.text, fields["body-paragraphs"]))
    feelings = {
        key.removeprefix(_FEELING).replace("_", " "): _SIGNS[feeling]
        for key, feeling in labels["article-level-annotations"].items()
        if key.startswith(_FEELING) and key != f"{_FEELING}main_event"
    }
    spans = [_span(article, starts, label) for label in labels["phrase-level-annotations"]]
    return Annotated(article, fields["triplet-uuid"], spans, feelings)


def _sentence_starts(text: str, paragraphs: list[list[str]]) -> Iterator[int]:
    end = 0
    for sentences in paragraphs:
        for sentence in map(str.strip, sentences):
            yield (start := text.index(sentence, end))
            end = start + len(sentence)


def _span(article: Article, sentence_starts: list[int], label: Mapping[str, Any]) -> Span:
    # BASIL counts within a sentence, which it names "p12", or within the title.
    in_title = label["id"].startswith("t")
    shift = 0 if in_title else sentence_starts[int(label["id"][1:])]
    start, end = shift + label["start"], shift + label["end"]
    if (article.title if in_title else article.text)[start:end] != label["txt"]:
        raise MeanRayError(f"{article.id}: {label['txt']!r} is not where its annotation puts it")
    return Span(
        text=label["txt"],
        start=start,
        end=end,
        in_title=in_title,
        target=label["target"].replace("_", " "),
        polarity=_SIGNS[label["polarity"]],
        kind=_KINDS[label["bias"]],
        is_quote=label["quote"] == "yes",
        is_direct=label["aim"] == "dir",
    )
