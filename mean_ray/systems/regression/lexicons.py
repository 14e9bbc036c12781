"""The two lexicons. Their terms don't let them travel with a model, so they are downloaded."""

import re
from collections.abc import Callable

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import locate
from mean_ray.resources.sources import SOURCES


def bias_words() -> list[frozenset[str]]:
    """Recasens et al.'s, from Wikipedia's edits for a neutral point of view."""
    return [_words("bias-lexicon", r"\S+")]


def polar_words() -> list[frozenset[str]]:
    """MPQA's positive and negative words. A few of its lines have stray fields."""
    return [_words("mpqa", rf"word1=(\S+) .*priorpolarity=\w*{side}") for side in ("pos", "neg")]


LEXICONS: dict[str, Callable[[], list[frozenset[str]]]] = {
    "bias": bias_words,
    "article_polarity": polar_words,
}


def _words(name: str, pattern: str) -> frozenset[str]:
    folder, source = locate(name), SOURCES[name]
    files = (folder / file for file in (*source.contents, *source.other_contents))
    file = next(file for file in files if file.exists())
    if not (words := re.findall(pattern, file.read_text("utf-8", "replace").lower())):
        raise MeanRayError(f"{file} is not the lexicon {name}: it lacks the expected entries")
    return frozenset(words)
