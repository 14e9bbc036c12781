"""Writes the shared table of names: `python infra/names/build.py FOLDER`.

The folder holds the files that mean_ray/ready/names/README.md lists. The ordinary words are
counted in AllSides' training articles.
"""

import csv
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import GIVEN_NAME, ORDINARY_WORD
from mean_ray.entities.candidates import find_ordinary_words
from mean_ray.entities.knowledge import COMMON_SURNAME, SHARED_TABLE
from mean_ray.entities.names import PersonName, alias_key, fold, unqualified
from mean_ray.text.tokenizer import Tokenizer

# In today's news, the name of someone born earlier more likely belongs to a namesake.
_EARLIEST_BIRTH = {"sen": "1920", "rep": "1930"}
# Before the New Deal, a president's party says little about left and right.
_EARLIEST_SIDE = "1933"
_SIDES = {"Democrat": "left", "Democratic": "left", "Republican": "right"}
_OFFICES = {"sen": "senator", "rep": "representative", "prez": "president"}
_COMMON_FROM = 3


@dataclass
class Row:
    title: str
    kind: str = "person"
    side: str = ""
    offices: set[str] = field(default_factory=set)
    aliases: set[str] = field(default_factory=set)
    ambiguous: set[str] = field(default_factory=set)
    description: str = ""

    def absorb(self, other: "Row") -> None:
        """Takes in another source's row for the same person."""
        self.offices |= other.offices
        self.aliases |= other.aliases
        self.ambiguous |= other.ambiguous
        self.description = self.description or other.description


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def spellings(title: str, first: str, middle: str, last: str, nickname: str) -> set[str]:
    # The source repeats the middle name of someone who goes by it.
    has_middle = middle and middle != first
    given = [
        first,
        nickname,
        *((f"{first} {middle}", f"{first} {middle[0]}.") if has_middle else ()),
    ]
    # Jesse Jackson Jr. must not take his father's name.
    suffix = " Jr." if PersonName.of(title).suffix == "jr" else ""
    return {f"{form} {last}{suffix}" for form in given if len(fold(form)) > 1}


def executives(folder: Path) -> Iterator[Row]:
    titles = set()
    for person in json.loads((folder / "executive.json").read_bytes()):
        name, term = defaultdict(str, person["name"]), person["terms"][-1]
        offices = {_OFFICES.get(term["type"], "vice president") for term in person["terms"]}
        if "president" in offices or person["bio"]["birthday"] >= _EARLIEST_BIRTH["sen"]:
            usual = f"{name['nickname'] or name['first']} {name['last']}"
            title = person["id"].get("wikipedia", usual)
            if title in titles:
                title = f"{name['first']} {name['middle']} {name['last']}"
            titles.add(title)
            side = _SIDES.get(term["party"], "") if term["start"] >= _EARLIEST_SIDE else ""
            forms = spellings(title, *(name[n] for n in ("first", "middle", "last", "nickname")))
            description = f"{min(offices)} of the United States, {term['party']}"
            yield Row(title, "person", side, offices, set(), forms, description)


def member(cells: dict[str, str], is_sitting: bool) -> Row:
    title = cells["wikipedia_id"].replace("_", " ") or cells["full_name"]
    parts = (cells[name] for name in ("first_name", "middle_name", "last_name", "nickname"))
    forms = spellings(title, *parts) | {cells["full_name"] or unqualified(title)}
    office = _OFFICES[cells["type"]]
    if is_sitting and office == "senator":
        title = title if fold(unqualified(title)) == "johnkennedy" else unqualified(title)
    description = f"United States {office} from {cells['state']}, {cells['party']}"
    return Row(title, "person", _SIDES.get(cells["party"], ""), {office}, set(), forms, description)


def state_officers(officers: list[dict[str, str]]) -> Iterator[Row]:
    """All but governors get a qualified title, so that a namesake is not taken for them."""
    for cells in officers:
        roles = cells["roles"].split("|")
        side = _SIDES.get(cells["party"].split("-")[0], "")
        if "governor" in roles:
            yield Row(cells["name"], "person", side, {"governor"})
        elif side:
            offices = {"mayor" if "mayor" in roles else "state officer"}
            yield Row(
                f"{cells['name']} ({cells['state'].upper()} politician)", "person", side, offices
            )


def newsmakers() -> Iterator[Row]:
    lines = Path(__file__).with_name("newsmakers.txt").read_text(encoding="utf-8").splitlines()
    for line in lines:
        if line.startswith("["):
            kind, *rest = line.strip("[]").split()
            side = rest.pop(0) if rest and rest[0] in _SIDES.values() else ""
        elif line and not line.startswith("#"):
            for entry in line.split("; "):
                title, *parts = entry.split("|")
                marked = defaultdict(set)
                for part in parts:
                    marked[part[0] if part[0] in "?@=" else ""].add(part.lstrip("?@="))
                offices = marked["@"].union(rest)
                yield Row(title, kind, side, offices, marked[""], marked["?"], "".join(marked["="]))


def merged(rows: Iterable[Row]) -> list[Row]:
    """One row a person. The earlier row keeps its title and side."""
    kept: list[Row] = []
    by_name: dict[str, Row] = {}
    for row in rows:
        # The source calls some presidents by a name that others bear: "George Bush".
        formal = sorted(name for name in row.ambiguous if name.count(" ") > 1)
        names = [*(formal if "president" in row.offices else ()), unqualified(row.title)]
        same = next(filter(None, map(by_name.get, map(alias_key, names))), None)
        # Where Wikipedia qualifies a name, it takes the same party and office to be one person.
        is_same = same is not None and (
            row.title == unqualified(row.title)
            or (same.side == row.side and "namesake" not in same.offices)
        )
        if same and is_same:
            same.absorb(row)
            same.offices |= {"namesake"} if row.title != unqualified(row.title) else set()
        else:
            kept.append(row)
            if row.title == unqualified(row.title):
                for name in (row.title, *row.aliases):
                    by_name.setdefault(alias_key(name), row)
    for row in kept:
        row.offices.discard("namesake")
    return kept


def settle_names(row: Row, common: set[str]) -> None:
    """A formal name is safe with a rare surname: "Charles Schumer", but not "Michael Lee"."""
    name = unqualified(row.title)
    if row.kind == "person" and name != row.title:
        row.ambiguous.add(name)
    else:
        is_rare = PersonName.of(name).surname not in common
        in_full = {form for form in row.ambiguous if form.count(" ") > 1 and "." not in form}
        safe = {form for form in row.ambiguous if " " in form} if is_rare else in_full
        row.aliases, row.ambiguous = row.aliases | safe, row.ambiguous - safe
    row.aliases.discard(row.title)
    row.ambiguous -= {row.title, *row.aliases}


def ordinary_words() -> frozenset[str]:
    tokenize, articles = Tokenizer(), islice(open_corpus("allsides"), 0, None, 3)
    return find_ordinary_words([tokenize(article.content) for article in articles])


def build(folder: Path, ordinary: frozenset[str]) -> None:
    sitting = read(folder / "legislators-current.csv")
    former = read(folder / "legislators-historical.csv")
    officers = read(folder / "state-executives.csv")
    recent = [cells for cells in former if cells["birthday"] >= _EARLIEST_BIRTH[cells["type"]]]
    recent.sort(key=lambda cells: cells["birthday"], reverse=True)
    members = [*(member(one, True) for one in sitting), *(member(one, False) for one in recent)]
    members = [row for row in members if row.title]
    rows = merged([*newsmakers(), *executives(folder), *members, *state_officers(officers)])

    mayors = [PersonName.of(cells["name"]) for cells in officers]
    surnames = Counter(fold(cells["last_name"]) for cells in (*sitting, *former))
    surnames.update(name.surname for name in mayors)
    common = {surname for surname, count in surnames.items() if count >= _COMMON_FROM}
    for row in rows:
        settle_names(row, common)
    people = [*mayors, *(PersonName.of(row.title) for row in rows if row.kind == "person")]
    things = {fold(row.title) for row in rows if row.kind != "person"}
    given = {name.given for name in people if len(name.given) > 2} - ordinary - things

    with SHARED_TABLE.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["title", "type", "side", "offices", "aliases", "ambiguous", "description"])
        for row in sorted(rows, key=lambda row: (row.kind, row.title)):
            lists = ("|".join(sorted(part)) for part in (row.offices, row.aliases, row.ambiguous))
            writer.writerow([row.title, row.kind, row.side, *lists, row.description])
        words = {COMMON_SURNAME: common, GIVEN_NAME: given, ORDINARY_WORD: ordinary}
        for kind, group in words.items():
            writer.writerows(
                [word, kind, *[""] * 5] for word in sorted(group) if re.match("[a-z]", word)
            )


if __name__ == "__main__":
    build(Path(sys.argv[1]), ordinary_words())
