"""The people and organisations in one of DBpedia Spotlight's answers."""

import json
from bisect import bisect_left
from itertools import accumulate
from typing import Any, NamedTuple
from urllib.parse import unquote

from mean_ray.entities.mentions import Kind

_KINDS: dict[str, Kind] = {
    "DBpedia:Person": "person",
    "Schema:Person": "person",
    "DBpedia:Organisation": "organisation",
    "Schema:Organization": "organisation",
}


class Annotation(NamedTuple):
    """Characters `start` up to `end` name `entity`."""

    entity: str
    kind: Kind
    start: int
    end: int


class BadAnswer(Exception):
    """Not Spotlight's answer to this text. The message completes "the service ..."."""


def read_answer(body: bytes, text: str) -> list[Annotation]:
    """In order, and never overlapping."""
    try:
        answer = json.loads(body)
        # `Resources` is absent when nothing is found, so it cannot tell Spotlight from a proxy.
        if "@text" not in answer:
            raise KeyError("@text")
        return _annotations(answer.get("Resources", []), text)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise BadAnswer("answered with something other than Spotlight's JSON") from error


def _annotations(resources: list[dict[str, Any]], text: str) -> list[Annotation]:
    # Offsets count UTF-16 units, of which a character such as an emoji takes two.
    units = list(accumulate((1 + (char > "\uffff") for char in text), initial=0))
    taken = bytearray(len(text))
    annotations = []
    # Every type competes, so that "George Washington Bridge" is no mention of the man.
    for resource in sorted(resources, key=_strength, reverse=True):
        name = resource["@surfaceForm"]
        start = bisect_left(units, int(resource["@offset"]))
        end = start + len(name)
        if any(taken[start:end]):
            continue
        taken[start:end] = b"\1" * len(taken[start:end])
        types = resource["@types"].split(",")
        if kind := next((kind for label, kind in _KINDS.items() if label in types), None):
            if text[start:end].split() != name.split():
                raise BadAnswer("answered with offsets that do not fit the text")
            title = unquote(resource["@URI"].split("/resource/", 1)[1]).replace("_", " ")
            annotations.append(Annotation(title, kind, start, end))
    return sorted(annotations, key=lambda annotation: annotation.start)


def _strength(resource: dict[str, Any]) -> tuple[int, float]:
    return len(resource["@surfaceForm"]), float(resource["@similarityScore"])
