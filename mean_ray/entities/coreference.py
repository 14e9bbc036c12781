"""The people and organisations that one article names in full, and their short forms."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import Entity
from mean_ray.entities.names import PersonName, fold, initials
from mean_ray.entities.recognition import Name


class Coreference:
    def __init__(self, names: Sequence[Name]) -> None:
        self._same_as: dict[Entity, Entity] = {}
        self._by_full_name: dict[tuple[str, ...], tuple[PersonName, Entity]] = {}
        self._by_last_words: dict[str, Entity] = {}
        # Known people go first, so that a new spelling joins the known one; then short names.
        for name in sorted(names, key=lambda name: (name.is_new, name.text.count(" "))):
            if name.entity.kind == "person":
                self._meet(name)

        self._by_surname: dict[str, Counter[Entity]] = defaultdict(Counter)
        self._by_given_name: dict[str, set[Entity]] = defaultdict(set)
        self._by_acronym: dict[str, Entity] = {}
        self._choices: dict[tuple[str, str, Entity | None], Entity | None] = {}
        for name in names:
            entity = self.entity_of(name)
            if entity.kind == "person":
                parts = PersonName.of(name.text)
                self._by_surname[parts.surname][entity] += 1
                if (written := fold(name.text.split()[-1])) not in (parts.surname, parts.suffix):
                    self._by_surname[written][entity] += 1
                self._by_given_name[parts.given].add(entity)
            elif entity.kind == "organisation":
                for acronym in initials(name.text):
                    self._by_acronym.setdefault(acronym, entity)

    def _meet(self, name: Name) -> None:
        parts = PersonName.of(name.text)
        key = (parts.given_forms[0], parts.surname, parts.suffix)
        earlier, entity = self._by_full_name.setdefault(key, (parts, name.entity))
        if not earlier.middle:
            self._by_full_name[key] = (parts, entity)
        if name.is_new:
            entity = entity if parts.middle_agrees(earlier) else name.entity
            self._same_as.setdefault(name.entity, entity)
        if parts.middle and len(parts.middle[-1]) > 1:
            self._by_last_words.setdefault(parts.middle[-1] + parts.surname, self.entity_of(name))

    def entity_of(self, name: Name) -> Entity:
        """The same for each spelling, and for "Van Hollen" as for "Chris Van Hollen"."""
        entity = self._same_as.get(name.entity, name.entity)
        return self._by_last_words.get(fold(name.text), entity)

    def admit(self, surname: str, person: Entity) -> None:
        """Adds someone so well known that the article does not spell the name out."""
        self._by_surname[surname][person] += 1

    def has_surname(self, surname: str) -> bool:
        return surname in self._by_surname

    def by_surname(self, surname: str, title: str, usual: Entity | None) -> Entity | None:
        """Among namesakes whom the title fits, the name's usual bearer, or the most named."""
        if surname not in self._by_surname:
            return None
        if (surname, title, usual) not in self._choices:
            bearers = [person for person, _ in self._by_surname[surname].most_common()]
            fitting = [person for person in bearers if fits(title, person)]
            choice = usual if usual in fitting else next(iter(fitting), None)
            self._choices[surname, title, usual] = choice
        return self._choices[surname, title, usual]

    def by_given_name(self, given: str) -> Entity | None:
        bearers = self._by_given_name.get(given, set())
        return next(iter(bearers)) if len(bearers) == 1 else None

    def by_acronym(self, acronym: str) -> Entity | None:
        return self._by_acronym.get(acronym) if len(acronym) > 1 and acronym != "US" else None


def fits(title: str, person: Entity) -> bool:
    """False for "Mrs." with Bill Clinton, and for "Mr." with Hillary."""
    if title in lexicon.MALE_TITLES:
        return PersonName.of(person.title).given not in lexicon.FEMALE_NAMES
    if title in lexicon.FEMALE_TITLES:
        return PersonName.of(person.title).given not in lexicon.MALE_NAMES
    return True
