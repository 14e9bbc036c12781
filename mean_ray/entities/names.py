"""How names are compared."""

import re
import unicodedata
from functools import partial
from typing import NamedTuple, Self

from mean_ray.entities.lexicon import FORMS_OF_NAME, SUFFIXES
from mean_ray.text.memo import Memo

# Two words that a page's markup ran together, as in "SandersWhy".
GLUED = re.compile("[a-z]{3}[A-Z]")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_QUALIFIER = re.compile(r" \([^()]*\)$")
_PARTICLE = re.compile(r"\b(bin|da|[dD]e|del|della|de[nr]|di|dos|du|l[ae]|van|[vV]on) ")
_TWO_PLAIN_WORDS = re.compile("(?!De |Von )([A-Z][a-z]+) (?!Iii)([A-Z][a-z]{2,})")
_INITIAL = re.compile(r"(?<=\w\w) [A-Z]\.(?= \w\w)")
# Newspapers differ on whether it is "Bashar al-Assad" or "Bashar Assad".
_ARTICLE = re.compile(r" (?:[aAeE]l-|[ae]l )")


def letters(text: str) -> str:
    """Only the letters and digits, without accents: "F.B.I." is "FBI"."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_MARKS).decode()
    # One character at a time, as putting a long row of accents in order is quadratic.
    text = "".join(map(partial(unicodedata.normalize, "NFKD"), text))
    return "".join(filter(str.isalnum, text))


def _fold(text: str) -> str:
    """The same for any spacing, punctuation and case, and so for any way of cutting tokens."""
    return (text if text.isascii() and text.isalnum() else letters(text)).casefold()


fold = Memo(_fold).__getitem__


def alias_key(name: str) -> str:
    """An acronym keeps its capitals, since "ICE" is not "Ice"."""
    name = name.removeprefix("The ").removeprefix("the ")
    return letters(name) if name.isupper() and " " not in name else letters(name).casefold()


def unqualified(title: str) -> str:
    """A Wikipedia title as an article would write it: without "(politician)"."""
    return _QUALIFIER.sub("", title) if title.endswith(")") else title


def plainly(name: str) -> str:
    """Newspapers differ on whether they print accents, and on the apostrophe."""
    if name.isascii():
        return name
    parts = (unicodedata.normalize("NFD", char) for char in name.replace("’", "'"))
    return "".join(
        part[0] if part[0].isascii() else unicodedata.normalize("NFC", part) for part in parts
    )


def without_initial(name: str) -> str:
    """Newspapers differ on whether they print a middle initial."""
    return _INITIAL.sub("", name)


def _initials(name: str) -> set[str]:
    """The acronyms that a name may have: "DOJ" and "DJ" for "Department of Justice"."""
    words = name.split()
    if len(words) < 2:
        return set()
    capitals = "".join(word[0] for word in words if word[0].isupper())
    return {capitals, "".join(word[0] for word in words).upper()}


initials = Memo(_initials).__getitem__


class PersonName(NamedTuple):
    """Folded parts of a name. One of a single word has it as both `given` and `surname`."""

    given: str
    middle: tuple[str, ...]
    surname: str
    suffix: str

    @staticmethod
    def of(name: str) -> "PersonName":
        return _PERSON_NAMES[name]

    @property
    def given_forms(self) -> list[str]:
        return FORMS_OF_NAME.get(self.given, [self.given])

    def middle_agrees(self, other: Self) -> bool:
        """True unless both have middle names and those differ, as with the Presidents Bush."""
        return not (self.middle and other.middle) or self.middle[0][0] == other.middle[0][0]


def _person_name(name: str) -> PersonName:
    if plain := _TWO_PLAIN_WORDS.fullmatch(name):
        return PersonName(plain[1].lower(), (), plain[2].lower(), "")
    words = _PARTICLE.sub(r"\1-", _ARTICLE.sub(" ", unqualified(name))).split()
    parts = [part for part in map(fold, words) if part] or [""]
    suffix = parts.pop() if len(parts) > 1 and parts[-1] in SUFFIXES else ""
    return PersonName(parts[0], tuple(parts[1:-1]), parts[-1], suffix)


_PERSON_NAMES = Memo(_person_name)
