"""Which of BASIL's main entities name a person or an organisation, and what counts as finding one.

BASIL's annotators (Fan et al. 2019) chose the entities. The lists here are model-labelled. Those
of the matching rule were fixed before the linker was first run on BASIL.
"""

import re
import unicodedata
from collections.abc import Iterable

from mean_ray.entities.lexicon import FORMS_OF_NAME, SUFFIXES

NOT_NAMES = frozenset(
    """benghazi attacks|birthright citizenship|catholics|colorado officials|fiscal conservatives
    |internet companies|joint tax rule for homosexual couples|law enforcement federal authorities
    |lawmakers|nebraska and oklahoma officials|nebraska officials|oklahoma officials|plaintiffs
    |police|protesters|protestors|religious freedom restoration act|sb 1062 bill
    |social media companies|social security""".replace("\n    ", "").split("|")
)

_DEMOCRATS, _REPUBLICANS = "democratic party", "republican party"
# A body's members, staff or work count as found when the person or body that they name is.
PARTS = {
    "alabama republicans": _REPUBLICANS,
    "democratic lawmakers": _DEMOCRATS,
    "democrats presidential candidates": _DEMOCRATS,
    "gop committee members": _REPUBLICANS,
    "gop leaders": _REPUBLICANS,
    "house democrats": _DEMOCRATS,
    "house republicans": _REPUBLICANS,
    "national security agency programs": "national security agency",
    "obama administration": "barack obama",
    "obama campaign": "barack obama",
    "obama s administration": "barack obama",
    "republican lawmakers": _REPUBLICANS,
    "romney campaign": "mitt romney",
    "senate democrats": _DEMOCRATS,
    "senate republicans": _REPUBLICANS,
    "state department officials": "state department",
    "white house officials and lawmakers": "white house",
}

_COUPLES = {
    "duncan and margaret hunter": ("duncan hunter", "margaret hunter"),
    "sasha and malia obama": ("sasha obama", "malia obama"),
}

# Fathers and sons of one name, who are both in the news.
_DYNASTIES = ("bush", "jackson", "trump")

# Other spellings of one name, BASIL's misprints among them.
_SPELLINGS = {
    "bernard sanders": "bernie sanders",
    "bill barr": "william barr",
    "buzzfeed news": "buzzfeed",
    "charles grassley": "chuck grassley",
    "charles schumer": "chuck schumer",
    "dave brat": "david brat",
    "democrats": _DEMOCRATS,
    "department of justice": "justice department",
    "department of state": "state department",
    "felipe calder": "felipe calderon",
    "hillary rodham clinton": "hillary clinton",
    "irs": "internal revenue service",
    "jim mattis": "james mattis",
    "joseph biden": "joe biden",
    "joseph lieberman": "joe lieberman",
    "kevil mccarthy": "kevin mccarthy",
    "lawrence summers": "larry summers",
    "mo cowan": "william cowan",
    "national association for the advancement of colored people": "naacp",
    "nra": "national rifle association",
    "nsa": "national security agency",
    "republicans": _REPUBLICANS,
    "tea party movement": "tea party",
    "trump": "donald trump",
    "us congress": "congress",
    "wal mart": "walmart",
}


def plain(name: str) -> str:
    """Without case, accents, punctuation, a leading "the", or a qualifier in brackets."""
    name = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    name = re.sub(r"^the | \(.*\)|\.", "", name)
    return " ".join(re.findall(r"\w+", name))


def is_found(label: str, entities: Iterable[str]) -> bool:
    """Whole names must agree, middle initials aside; a couple needs both of its members."""
    wanted = _COUPLES.get(plain(label), (PARTS.get(plain(label), label),))
    return set(map(_spelling, wanted)) <= set(map(_spelling, entities))


def _spelling(name: str) -> str:
    name = plain(name)
    if not name.endswith(" bush"):  # Only their initials tell the two presidents apart.
        name = re.sub(r" \w(?= )", "", name)
    return _SPELLINGS.get(name, name)


def is_one_person(first: str, second: str) -> bool:
    """Whether two names in the reports of one event are likely to be one person's.

    They are where one is the other's surname, or where only a middle name, a suffix or the form of
    the given name differs.
    """
    short, long = sorted((_without_suffix(first), _without_suffix(second)), key=len)
    if short[-1] != long[-1] or (short[0] == long[0] and short[-1] in _DYNASTIES):
        return False
    forms = FORMS_OF_NAME.get(short[0], [short[0]])
    return len(short) == 1 or short[0] in long or long[0] in forms or long[0][:3] == short[0][:3]


def _without_suffix(name: str) -> list[str]:
    return [word for word in plain(name).split() if word not in SUFFIXES] or [name]
