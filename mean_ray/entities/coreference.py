"""Which of an article's people and organisations a surname or an acronym refers to."""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Sequence

from mean_ray.entities.aliases import Entity
from mean_ray.entities.capitals import Sentence, Word, has_capital
from mean_ray.entities.context import cues_of, is_personal, title_before
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.lexicon import HIGH_OFFICES, OFFICES, SOLE_OFFICES
from mean_ray.entities.names import PersonName, fold, initials, letters, plainly, without_initial
from mean_ray.entities.pronouns import gender_of
from mean_ray.entities.recognition import Name

MOST_NAMESAKES = 8
_KIN = frozenset(("dad", "elder", "father", "son", "Sr", "Sr.", "younger"))
_LONGEST_SURNAME = 20
# About the length of two sentences.
_NEARBY_TOKENS = 50


class Coreference:
    """The entities that one article names in full, by each of their shorter forms."""

    def __init__(self, names: Sequence[tuple[Sentence, Name]], known: Gazetteer) -> None:
        self._known = known
        self._same_as: dict[Entity, Entity] = {}
        self.cues: dict[Entity, set[str]] = defaultdict(set)
        self.by_words: dict[str, Entity] = {}
        # Every word by which one of the article's people can go.
        self.words: set[str] = set()
        # The first of "Bill and Hillary Clinton", by its token.
        self.partners: dict[int, Entity] = {}
        self._acronyms: dict[str, Entity] = {}
        self._defined: dict[str, Entity] = {}
        # Where each bearer of a surname is named beyond doubt, as (token, person) in order.
        self._named: dict[str, list[tuple[int, Entity]]] = defaultdict(list)
        self._bearers: dict[str, dict[Entity, int]] = defaultdict(dict)
        self._short_uses: dict[str, Counter[Entity]] = defaultdict(Counter)
        self._by_given_name: dict[str, set[Entity]] = defaultdict(set)

        people = [pair for pair in names if pair[1].entity.kind == "person"]
        for sentence, name in people:
            self.cues[name.entity] |= cues_of(sentence, name.start, name.end)
        self._join_spellings([name for _, name in people])
        if self._same_as:
            self._join_juniors(people)
            self._drop_run_ons([name for _, name in people])
        people = [pair for pair in people if self.entity_of(pair[1]).kind == "person"]
        for sentence, name in people:
            self._index(name.text, self.entity_of(name), sentence.offset + name.start)
            if sentence.word(name.start - 1) == "and":
                self._add_partner(sentence, name)
        for name in {name.text: name for _, name in names}.values():
            if name.entity.kind == "organisation":
                for acronym in initials(name.text):
                    self._acronyms.setdefault(acronym, name.entity)

    def _join_spellings(self, names: list[Name]) -> None:
        """Known people go first, so that a new spelling joins the known one; then short names."""
        by_name: dict[tuple[str, ...], tuple[PersonName, Entity]] = {}
        distinct = {name.text: name for name in names}.values()
        ordered = sorted(distinct, key=lambda name: (name.is_new, name.text.count(" ")))
        for name in ordered:
            parts, entity = PersonName.of(name.text), name.entity
            key = (parts.given_forms[0], parts.surname, parts.suffix)
            earlier, same = by_name.get(key, (parts, None))
            same = same if parts.middle_agrees(earlier) else None
            if name.is_new:
                found = self._known.find_person(name.text, self.cues[entity])
                entity = self._same_as[name.entity] = found or same or self._stranger(name.text)
            elif office := self._other_calling(entity):
                entity = self._same_as[name.entity] = Entity(f"{name.text} ({office})", "person")
            if key not in by_name or (same == entity and not earlier.middle):
                by_name[key] = (parts, entity)
        # "Van Hollen" and "Maria Lopez" are short for Chris Van Hollen and Maria Lopez Ruiz.
        for name in sorted(ordered, key=lambda name: -name.text.count(" ")):
            words = [fold(word) for word in name.text.split()]
            is_shared = name.entity in self._known.offices
            if not is_shared and (longer := self.by_words.get("".join(words))):
                self._same_as[name.entity] = longer
            entity = self.entity_of(name)
            self.cues[entity] |= self.cues[name.entity]
            forms = [words[n:] for n in range(len(words))] + [words[:2]]
            for form in forms[:1] if PersonName.of(name.text).suffix else forms:
                if len(form) > 1 and len(form[-1]) > 1:
                    self.by_words.setdefault("".join(form), entity)

    def _join_juniors(self, people: list[tuple[Sentence, Name]]) -> None:
        """Where no father or son comes into it, "John Q. Public Jr." is only a formal name."""
        juniors = [name for _, name in people if name.is_new and PersonName.of(name.text).suffix]
        if not juniors:
            return
        everyone = {self.entity_of(name) for _, name in people}
        families = {
            PersonName.of(name.text).surname
            for sentence, name in people
            if not _KIN.isdisjoint(sentence.words[max(name.start - 8, 0) : name.end + 8])
        }
        for name in juniors:
            junior = self.entity_of(name)
            if junior in self._known.offices or PersonName.of(name.text).surname in families:
                continue
            plain = Entity(junior.title.rsplit(" ", 1)[0], "person")
            known = self._known.find_person(name.text.rsplit(" ", 1)[0])
            if without_initial(name.text) != name.text:
                self._same_as[name.entity] = known or self._stranger(
                    without_initial(name.text.rsplit(" ", 1)[0])
                )
            elif not (known or (plain in everyone and self.cues[plain])):
                self._same_as[name.entity] = plain

    def _drop_run_ons(self, names: list[Name]) -> None:
        """Beside Joe Biden, "Joe Bidenspoke" is nobody: a page's markup has swallowed a space."""
        parts = {name.text: PersonName.of(name.text) for name in names}
        written = {(part.given, part.surname) for part in parts.values()}
        for name in {name.text: name for name in names if name.is_new}.values():
            given, _, surname, _ = parts[name.text]
            cuts = range(4, min(len(surname) - 1, _LONGEST_SURNAME))
            if "-" not in name.text and any((given, surname[:cut]) in written for cut in cuts):
                self._same_as[name.entity] = Entity(name.text, "other")
                self.by_words.pop(fold(name.text), None)

    def _other_calling(self, person: Entity) -> str:
        """Sgt. Mike Johnson is not the Speaker, and must not be given his side."""
        cues, offices = self.cues[person], self._known.offices.get(person)
        is_namesake = offices and offices.isdisjoint(cues) and cues <= {"officer", "coach"}
        return min(cues, default="") if is_namesake else ""

    def _stranger(self, text: str) -> Entity:
        """Without a middle initial, unless that is all that tells them from someone known."""
        text = plainly(text) + "." * text.endswith((" Jr", " Sr"))
        plain = without_initial(text)
        return Entity(text if plain == text or self._known.find_person(plain) else plain, "person")

    def _add_partner(self, sentence: Sentence, name: Name) -> None:
        given, position = sentence.word(name.start - 2), sentence.offset + name.start - 2
        if has_capital(given) and name.start - 2 not in sentence.named:
            person = self._known.entities.get(fold(given) + sentence.key(name.end - 1))
            if person and person.kind == "person":
                self.partners[position] = person
                self._by_given_name[fold(given)].add(person)
                self.words.add(fold(given))

    def _index(self, text: str, person: Entity, position: int) -> None:
        written, own = PersonName.of(text), PersonName.of(person.title)
        last = fold(text.split()[-1 - bool(written.suffix)])
        for surname in {own.surname, written.surname, last}:
            self.admit(surname, person, position)
        # A Spanish name's first surname, or a Chinese or Korean family name, comes earlier.
        for word in (written.given, *written.middle[-1:]):
            self._by_given_name[word].add(person)
            self.words.add(word)

    def entity_of(self, name: Name) -> Entity:
        """The same for each spelling."""
        return self._same_as.get(name.entity, name.entity)

    def admit(self, surname: str, person: Entity, position: int) -> None:
        self.words.add(surname)
        self._bearers[surname].setdefault(person, position)
        named = self._named[surname]
        insort(named, (position, person))

    def bearers(self, surname: str) -> dict[Entity, int]:
        """Those of this surname, each with the token at which the article first names them."""
        return self._bearers.get(surname) or {}

    def may_hold(self, person: Entity, office: str) -> bool:
        """Unless the article gives them another office, and no table gives them this one."""
        if office not in SOLE_OFFICES or office in self._known.offices.get(person, ()):
            return True
        return office in self.cues[person] or SOLE_OFFICES.isdisjoint(self.cues[person])

    def note_title(self, sentence: Sentence, word: Word) -> None:
        """Beside Sen. Ann Roe, "Secretary Roe" is someone else, who may be a bare "Roe" too."""
        known, bearers = self._known, self.bearers(word.key)
        title = title_before(sentence, word.start)
        office = OFFICES.get(title, title)
        if not 0 < len(bearers) <= MOST_NAMESAKES:
            return
        if any(self.may_hold(one, office) for one in bearers) or not is_personal(
            sentence, word, known
        ):
            return
        is_public = office in HIGH_OFFICES and any(one in known.offices for one in bearers)
        holders = known.holders(office, word.key) if is_public else []
        person = holders[0] if len(holders) == 1 else Entity(f"{office} {word.text}", "other")
        self.cues[person].add(office)
        self.admit(word.key, person, sentence.offset + word.start)

    def by_given_name(self, given: str) -> Entity | None:
        bearers = self._by_given_name.get(given)
        return next(iter(bearers)) if bearers and len(bearers) == 1 else None

    def define_acronym(self, sentence: Sentence, position: int, name: Name | None) -> None:
        """After "Name (ACRONYM)", the acronym means that name, whatever it means elsewhere."""
        acronym, last = letters(sentence.words[position]), sentence.word(position - 2)
        usual = self._known.entities.get(acronym)
        if name and name.entity.kind != "person" and acronym[0] in name.text:
            is_usual = usual and name.is_new and last in usual.title and name.text in usual.title
            self._defined[acronym] = usual if usual and is_usual else name.entity
        elif usual and has_capital(last) and " " in usual.title and last not in usual.title:
            self._defined[acronym] = Entity(acronym, "other")

    def by_acronym(self, word: str, usual: Entity | None) -> Entity | None:
        acronym = letters(word)
        spelt_out = self._acronyms.get(acronym)
        # Two letters fit too many names by chance.
        if spelt_out and len(acronym) < 3 and spelt_out.title not in self._known.sides:
            spelt_out = None
        is_bare = usual is None or (usual.title == word and word not in self._known.sides)
        # Beside the Bureau of Land Management, "BLM" is not Black Lives Matter.
        is_bare |= len(acronym) > 2 and bool(spelt_out and spelt_out.title in self._known.sides)
        return self._defined.get(acronym) or (is_bare and spelt_out) or usual

    def choose(self, surname: str, people: list[Entity], position: int) -> Entity | None:
        """The namesake for whom the article keeps the bare surname, if that is clear."""
        first_named = self._bearers[surname]
        met = [person for person in people if first_named[person] < position]
        if len(met) < 2:
            return met[0] if met else min(people, key=first_named.__getitem__)
        uses, usual = self._short_uses[surname], self._known.claimants.get(surname, ())
        subject, other, *_ = sorted(met, key=lambda one: (-uses[one], first_named[one]))
        is_in_lead = first_named[subject] < _NEARBY_TOKENS <= first_named[other]
        if not (
            uses[subject] > uses[other] or is_in_lead or (subject in usual and other not in usual)
        ):
            return None
        # A namesake has a claim to the surname for as long as it keeps recurring after their name.
        named = self._named[surname]
        where, latest = named[bisect_left(named, (position,)) - 1]
        if latest == subject or position - where > _NEARBY_TOKENS:
            return subject
        if {gender_of(subject.title), gender_of(latest.title)} != {"male", "female"}:
            self.admit(surname, latest, position)
        return None

    def note_use(self, surname: str, person: Entity) -> None:
        self._short_uses[surname][person] += 1
