"""The names that a user asks about, as a model knows them."""

from collections.abc import Callable, Iterable

from mean_ray.corpus.article import Article
from mean_ray.entities.knowledge import as_a_name
from mean_ray.entities.names import PersonName, fold
from mean_ray.systems.attribution import Attribution


def entities_meant(
    names: Iterable[str], attribute: Callable[[Article], Attribution]
) -> dict[str, list[str]]:
    """What the model links each name to in a plain sentence: "AOC" is Alexandria Ocasio-Cortez."""
    meant = {}
    for name in map(as_a_name, names):
        sentence = Article(f"It was late in the day when {name} came up in the debate.")
        meant[name] = [one.entity for one in attribute(sentence).document.mentions]
    return meant


def is_meant(asked: str, meant: list[str], name: str, kind: str) -> bool:
    """A surname that stands for nobody in particular finds all who bear it."""
    key = fold(asked)
    if name in meant or fold(name) == key:
        return True
    is_bare = all(fold(one) == key for one in meant)
    return is_bare and kind == "person" and PersonName.of(name).surname == key
