"""Every name that a linker knows: a user's own, then the shared table, then what a model learnt."""

from collections import defaultdict
from collections.abc import Mapping, Set

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.knowledge import Knowledge, shared_names
from mean_ray.entities.mentions import Side
from mean_ray.entities.names import PersonName, alias_key, fold, letters, unqualified
from mean_ray.text.spacy_rules import STOP_WORDS

# What an article can say of someone, beside an office: that they belong to a party.
PARTISAN = "partisan"


class Gazetteer:
    """An entity that the model knows keeps the model's spelling, by which its vector is found.

    `is_curated` says that the model's table holds a user's knowledge, and so outranks the shared.
    """

    def __init__(
        self, learnt: AliasTable, knowledge: Knowledge | None = None, is_curated: bool = False
    ) -> None:
        shared = shared_names()
        self.ordinary = learnt.ordinary_words | shared.aliases.ordinary_words | STOP_WORDS
        self.ordinary |= lexicon.TITLES | lexicon.HEADS
        self.given_names = learnt.given_names | shared.aliases.given_names | lexicon.GIVEN_NAMES
        self.common_surnames = shared.common_surnames
        self.entities = dict(shared.aliases.entities)
        self.sides: dict[str, Side | None] = {}
        self.offices: dict[Entity, frozenset[str]] = {}
        self.claimants: dict[str, list[Entity]] = {}
        self._by_surname: dict[str, list[Entity]] = {}
        self._middles: dict[Entity, tuple[str, ...]] = {}
        for entry in shared.entries:
            entity = Entity(entry.title, entry.kind)
            if entry.kind != "other":
                self.sides[entry.title] = None if entry.side == "none" else entry.side
            if entry.kind == "person":
                self.offices[entity] = entry.offices
                self._middles[entity] = entry.aliases + entry.ambiguous
                self._by_surname.setdefault(PersonName.of(entry.title).surname, []).append(entity)
                for alias in entry.ambiguous:
                    self.claimants.setdefault(alias_key(alias), []).append(entity)
        self._add_learnt(learnt.entities, is_curated)
        if knowledge:
            self._add_knowledge(knowledge)
        self.plain_words = self.ordinary.difference(self.entities, self.claimants, self.given_names)
        others = {key for key, one in self.entities.items() if one.kind == "other"}
        # What refers to nothing where it stands alone, unless the article has someone so named.
        self.idle_words = self.plain_words | others.difference(self.claimants)
        # The single words that say who an article is about.
        self.telling = self.claimants.keys() | {
            key.lower()
            for key, one in self.entities.items()
            if one.kind == "person" or self.sides.get(one.title)
        }

    def lookup(self, word: str) -> Entity | None:
        """What a single word means wherever it stands."""
        acronym = self.entities.get(letters(word)) if word.isupper() else None
        return acronym or self.entities.get(fold(word))

    def is_place(self, word: str) -> bool:
        """Or a people, or anything else that is neither a person nor a body; but not the US."""
        entity = self.lookup(word) if word[:1].isupper() else None
        return entity is not None and entity.kind == "other" and fold(word) not in lexicon.OWNERS

    def is_surname(self, key: str) -> bool:
        return key in self.common_surnames or key in self._by_surname

    def find_person(self, text: str, cues: Set[str] = frozenset()) -> Entity | None:
        """Looks past middle names, and past nicknames where the surname is rare.

        A name that others bear too needs `cues` from the article: a fitting office, or a party.
        Without one, Stephen King would become Representative Steve King.
        """
        key, name = alias_key(text), PersonName.of(text)
        if (known := self.entities.get(key)) and known.kind == "person":
            return known
        if key not in self.claimants and name.surname not in self._by_surname:
            return None
        found = [person for person in self.claimants.get(key, ()) if self._fits(person, cues)]
        is_rare = name.surname not in self.common_surnames
        for person in () if found else self._by_surname.get(name.surname, ()):
            own = PersonName.of(person.title)
            if name.given not in own.given_forms or not self._middle_fits(name, person):
                continue
            # A junior may be his father's namesake, unless this is an official's formal name.
            is_formal = bool(name.suffix and name.middle) and not own.suffix
            is_plain = name.suffix == own.suffix and person.title == unqualified(person.title)
            is_initialled = name.given == own.given and all(len(part) == 1 for part in name.middle)
            if (is_plain and (is_rare or is_initialled)) or (
                (is_formal or name.suffix == own.suffix) and self._fits(person, cues)
            ):
                found.append(person)
        found = [one for one in found if PersonName.of(one.title).suffix == name.suffix] or found
        return found[0] if len(found) == 1 else None

    def holders(self, office: str, surname: str) -> list[Entity]:
        """Those of this surname who hold or held the office; without one, all of them."""
        people = self._by_surname.get(surname, ())
        return [person for person in people if not office or office in self.offices.get(person, ())]

    def _fits(self, person: Entity, cues: Set[str]) -> bool:
        offices = self.offices.get(person)
        if offices and not cues.isdisjoint(lexicon.OFFICES.values()):
            return not offices.isdisjoint(cues)
        return bool(cues) and (not offices or PARTISAN in cues)

    def _middle_fits(self, name: PersonName, person: Entity) -> bool:
        if not name.middle:
            return (
                not PersonName.of(person.title).middle or name.surname not in self.common_surnames
            )
        forms = map(PersonName.of, (person.title, *self._middles.get(person, ())))
        known = [form for form in forms if form.middle]
        return not known or any(map(name.middle_agrees, known))

    def _add_learnt(self, learnt: Mapping[str, Entity], is_curated: bool) -> None:
        twins = {entity: self._twin(entity) for entity in dict.fromkeys(learnt.values())}
        spellings = defaultdict(list)
        for entity, twin in twins.items():
            if twin:
                spellings[twin].append(entity)
            elif entity.kind == "person":
                self._by_surname.setdefault(PersonName.of(entity.title).surname, []).append(entity)
        names = {twin: self._usual_spelling(twin, own) for twin, own in spellings.items()}
        own = {key: twins[one] or one for key, one in learnt.items()}
        self.entities = self.entities | own if is_curated else self.vetted(own) | self.entities
        self._rename(names)

    def _usual_spelling(self, known: Entity, spellings: list[Entity]) -> Entity:
        """A model that learnt "FBI" apart from its full name saw far more of the acronym."""
        acronyms = [one for one in spellings if one.title.isupper() and one.title in self.entities]
        return min(acronyms or ([known] if known in spellings else spellings))

    def vetted(self, learnt: Mapping[str, Entity]) -> dict[str, Entity]:
        """Without the guesses that hold only for the articles from which they were learnt."""
        return {key: one for key, one in learnt.items() if not self._is_rash(key, one)}

    def _is_rash(self, key: str, entity: Entity) -> bool:
        if entity.kind == "other":
            return False
        if entity.kind == "person":
            name, claimants = PersonName.of(entity.title), self.claimants.get(key, ())
            if name.given in lexicon.TITLES or (
                name.surname in STOP_WORDS and name.surname != "may"
            ):
                return entity not in self.offices
            if key not in (name.given, name.surname):
                return len(claimants) > 1 or bool(claimants and entity in self.offices)
            is_shared = key in self.given_names or key in self.ordinary
            return is_shared or bool(claimants) or entity in self.offices
        if " " in entity.title:
            return False
        is_personal = self.is_surname(key)
        is_pairing = "-" in entity.title and self.lookup(entity.title.split("-")[0]) is not None
        return len(key) < 3 or is_personal or key in self.given_names or is_pairing

    def _twin(self, entity: Entity) -> Entity | None:
        """The entity already known that this one is."""
        name = unqualified(entity.title).removeprefix("U.S. ")
        twin = self.find_person(name) if entity.kind == "person" else None
        twin = twin or self.entities.get(alias_key(name)) or self.entities.get(fold(name))
        return twin if twin and twin.kind == entity.kind else None

    def _add_knowledge(self, knowledge: Knowledge) -> None:
        """An entity that is known under the user's title keeps its name, and so its vector."""
        entries = [entry for entries in knowledge.sources for entry in entries]
        names: dict[str, Entity] = {}
        for title, kind, *_ in entries:
            twin = self.entities.get(alias_key(title))
            is_known = twin and twin.kind == kind and (kind != "person" or " " in title)
            names[title] = entity = twin if twin and is_known else Entity(title, kind)
            namesakes = self._by_surname.setdefault(PersonName.of(title).surname, [])
            if kind == "person" and not is_known:
                namesakes.append(entity)
        self.entities |= {key: names[one.title] for key, one in knowledge.aliases.entities.items()}
        for entry in entries:
            if entry.side:
                self.sides[names[entry.title].title] = None if entry.side == "none" else entry.side

    def _rename(self, names: Mapping[Entity, Entity]) -> None:
        self.entities = {key: names.get(one, one) for key, one in self.entities.items()}
        for people in (*self.claimants.values(), *self._by_surname.values()):
            people[:] = [names.get(one, one) for one in people]
        for old, new in names.items():
            self.sides[new.title] = self.sides.get(old.title)
            if old in self.offices:
                self.offices[new], self._middles[new] = self.offices[old], self._middles[old]
