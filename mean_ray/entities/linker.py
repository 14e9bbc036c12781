"""The default linker: whole names first, then the short forms that refer back to them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, repeat

from mean_ray.entities import context, lexicon
from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.capitals import Run, Sentence, Word, has_capital, read_sentences
from mean_ray.entities.coreference import MOST_NAMESAKES, Coreference
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.lexicon import HIGH_OFFICES, OFFICES, TITLES
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName, fold, letters
from mean_ray.entities.pronouns import may_be
from mean_ray.entities.recognition import Name, Recogniser, Usage, is_run_on
from mean_ray.text.tokens import Tokens

_ROYAL_TITLES = ("king", "lady", "pope", "prince", "princess", "queen")
_COURTESY_TITLES = lexicon.MALE_TITLES | lexicon.FEMALE_TITLES
_NATIONAL = ("federal", "us")

Names = list[tuple[Sentence, Name]]
Runs = list[tuple[Sentence, Run]]


class AliasLinker:
    """An article's mentions depend on that article and the known names, and on nothing else."""

    def __init__(self, names: AliasTable | Gazetteer) -> None:
        self.known = names if isinstance(names, Gazetteer) else Gazetteer(names)
        self._recogniser = Recogniser(self.known)

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        return [_Reading(*self._whole_names(tokens), self.known).mentions() for tokens in articles]

    def _whole_names(self, tokens: Tokens) -> tuple[Names, Runs]:
        """An article's names in order, and the capitalised words that are left."""
        names: Names = []
        runs: Runs = []
        for sentence in read_sentences(tokens):
            for name in self._recogniser.names(sentence):
                names.append(_noted(sentence, name))
            runs += zip(repeat(sentence), sentence.runs())
        person, usage = self._recogniser.person, self._usage(runs)
        found = [person(sentence, run, usage) if len(run) > 1 else None for sentence, run in runs]
        everyone = [*(name for _, name in names), *filter(None, found)]
        leftovers: Runs = []
        for (sentence, run), new in zip(runs, found, strict=True):
            if new and not self._is_epithet(sentence, new, everyone):
                names.append(_noted(sentence, new))
                run = [word for word in run if word.start < new.start]
            if run:
                leftovers.append((sentence, run))
        return sorted(names, key=lambda pair: pair[0].offset + pair[1].start), leftovers

    def _usage(self, runs: Runs) -> Usage:
        endings = Counter((run[-2].key, run[-1].key) for _, run in runs if len(run) > 1)
        parts = set(chain.from_iterable(endings))
        lone_words = set()
        for sentence, run in runs:
            if (key := run[-1].key) in parts and self._is_lone(sentence, run):
                lone_words.add(key)
                parts.remove(key)
        return Usage(lone_words, endings)

    def _is_lone(self, sentence: Sentence, run: Run) -> bool:
        """Whether the run's last word stands as a surname would."""
        if sentence.is_headline or (len(run) > 1 and run[-2].key not in TITLES):
            return False
        word, before = run[-1], sentence.key(run[0].start - 1)
        if word.key in self.known.ordinary and sentence.opens_clause(word.start):
            return sentence.word(word.end) in lexicon.SPEECH
        return before != "the" and before not in lexicon.PLACE_PREPOSITIONS

    def _is_epithet(self, sentence: Sentence, name: Name, everyone: list[Name]) -> bool:
        """Whether a headline opens as "Defiant Okafor" does, above a text on Ngozi Okafor."""
        if not (sentence.offset == name.start == 0 and sentence.words[-1] != "." and name.is_new):
            return False
        own = PersonName.of(name.text)
        others = (one for one in everyone if one is not name and one.entity.kind == "person")
        people = (PersonName.of(one.text) for one in others)
        given = {person.given for person in people if person.surname == own.surname}
        return bool(given) and not (own.given in given or own.given in self.known.given_names)


def _noted(sentence: Sentence, name: Name) -> tuple[Sentence, Name]:
    for position in range(name.start, name.end):
        sentence.named[position] = name.entity.kind
    return sentence, name


class _Reading:
    """The linking of one article's short forms."""

    def __init__(self, names: Names, leftovers: Runs, known: Gazetteer) -> None:
        self._names, self._known = names, known
        self._article = Coreference(names, known)
        # Many runs are one plain word or a place.
        idle, named = known.idle_words, self._article.words
        self._leftovers = [
            pair
            for pair in leftovers
            if len(run := pair[1]) > 1
            or run[0].key not in idle
            or run[0].key in named
            or run[0].text.isupper()
        ]
        self._ends = {sentence.offset + name.end: name for sentence, name in names}
        self._is_political = any(known.sides.get(name.entity.title) for _, name in names)
        # Ordinary words whose capital cannot be put down to their place or to a headline.
        self._capitalised: set[str] = set()
        # Surnames that the article uses for, or in the name of, something that is no person.
        things = " ".join(name.text for _, name in names if name.entity.kind != "person").split()
        keys = set(map(fold, things))
        self._things = {key for key in keys if known.entities.get(key) not in known.offices}
        # Famous surnames whose first use has been seen.
        self._met: set[str] = set()
        # Organisations of one word that only this article shows to be such.
        self._bodies: dict[str, Entity] = {}
        # Known bodies whose name the article uses for something else.
        self._foreign = {
            context.foreign_body(sentence, name.start, name.end, known)
            for sentence, name in names
            if name.entity.kind != "person"
            and (sentence.key(name.end - 1) in context.US_BODIES or "Court of" in name.text)
        }
        self._foreign.update(
            context.local_department(sentence, name.start, name.end, known)
            for sentence, name in names
            if "Department" in name.text
        )
        for sentence, run in self._leftovers:
            self._survey(sentence, run)

    def _survey(self, sentence: Sentence, run: Run) -> None:
        """Notes what one use of some words says about their other uses."""
        known = self._known
        for word in run:
            if (key := word.key) in known.telling:
                self._survey_famous(sentence, word)
            if sentence.is_headline:
                continue
            if word is not run[0] and key in self._article.words:
                self._article.note_title(sentence, word)
            is_acronym = word.text.isupper() and len(key) > 2
            if key in known.entities and sentence.word(word.end) in context.PLACE_NOUNS:
                body = known.entities[key]
                self._foreign.add(body.title if body.kind == "organisation" else None)
            elif key in context.US_BODIES:
                self._foreign.add(context.foreign_body(sentence, word.start, word.end, known))
            if is_acronym and sentence.word(word.start - 1) == "(":
                name = self._ends.get(sentence.offset + word.start - 1)
                self._article.define_acronym(sentence, word.start, name)
            if key in known.ordinary:
                if not sentence.opens_clause(word.start):
                    self._capitalised.add(key)
            elif not (key in known.entities or key in self._article.words) and self._is_body(
                sentence, word, run
            ):
                title = letters(word.text) if is_acronym else word.text
                self._bodies[key] = Entity(title, "organisation")

    def _is_body(self, sentence: Sentence, word: Word, run: Run) -> bool:
        if len(word.key) < 3:
            return False
        is_whole = word.text.isupper() or (
            word is run[0] and word.key not in self._known.given_names
        )
        return is_whole and context.shows_organisation(sentence, word)

    def _survey_famous(self, sentence: Sentence, word: Word) -> None:
        known, article, position = self._known, self._article, sentence.offset + word.start
        if self._is_political and word.key in self._met:
            return
        usual = known.lookup(word.text)
        is_first = not (word.key in self._met or word.key in article.words or sentence.is_headline)
        stranger = Entity(word.text, "other")
        if (
            is_first
            and (not usual or usual.kind == "person")
            and context.is_private(sentence, word)
        ):
            article.admit(word.key, stranger, position)
            self._met.add(word.key)
        if usual and not self._is_political and known.sides.get(usual.title):
            office = OFFICES.get(context.title_before(sentence, word.start))
            is_other = office and office not in known.offices.get(usual, ())
            self._is_political = not (is_other or stranger in article.bearers(word.key))
        if word.key in self._met or (usual and usual.kind != "person"):
            return
        surname = PersonName.of(usual.title).surname if usual else word.key
        bearers = article.bearers(surname)
        if usual in bearers or (bearers and not usual):
            self._met.add(word.key)
            return
        if not (bearers or sentence.is_headline) and word.key == surname:
            self._met.add(word.key)
        if not context.is_personal(sentence, word, known):
            # "Trump Tower" leaves Trump as he is, but "Summer Trump" may be someone else.
            is_last = not has_capital(sentence.word(word.end))
            is_given = is_last and sentence.word(word.start - 1).istitle()
            if not sentence.is_headline and (is_given or usual not in known.offices):
                self._things.add(word.key)
        elif usual and word.key != surname:
            # "Hillary" introduces Hillary Clinton, unless the article has a Hillary of its own.
            if word.key not in article.words:
                article.admit(surname, usual, position)
        elif usual and bearers:
            # A "Trump" who comes before any "Ivanka Trump" is not she. A headline's may be.
            is_early = 0 < sentence.offset < min(bearers.values()) - len(sentence.words)
            offices, title = (
                known.offices.get(usual, ()),
                context.title_before(sentence, word.start),
            )
            is_leader = offices and sentence.key(word.end) in lexicon.RETINUE
            is_leader = is_leader or OFFICES.get(title) in offices
            if (is_early and not sentence.is_headline) or is_leader:
                article.admit(surname, usual, position)

    def mentions(self) -> list[Mention]:
        spans = [
            (sentence, self._article.entity_of(name), name.start, name.end)
            for sentence, name in self._names
        ]
        for sentence, run in self._leftovers:
            word = run[0]
            if len(run) > 1 or "-" in word.text:
                spans += [(sentence, *found) for found in self._short_forms(sentence, run)]
            elif entity := self._resolve(sentence, word):
                spans.append((sentence, entity, word.start, word.end))
        self._foreign.update(
            entity.title
            for sentence, entity, start, end in spans
            if entity.kind == "person"
            and entity not in self._known.offices
            and context.is_thing(sentence, start, end)
        )
        mentions = [
            Mention(entity.title, entity.kind, sentence.offset + start, sentence.offset + end)
            for sentence, entity, start, end in spans
            if entity.kind != "other"
            and (entity.title not in self._foreign or sentence.key(start - 1) in _NATIONAL)
        ]
        return sorted(mentions, key=lambda mention: mention.start)

    def _short_forms(self, sentence: Sentence, run: Run) -> Iterator[tuple[Entity, int, int]]:
        reached = 0
        for n, word in enumerate(run):
            if word.start < reached:
                continue
            for words in (run[n : n + 3], run[n : n + 2]) if n + 1 < len(run) else ():
                if person := self._article.by_words.get("".join(one.key for one in words)):
                    reached = words[-1].end
                    yield person, word.start, reached
                    break
            else:
                if entity := self._resolve(sentence, word):
                    yield entity, word.start, word.end
                elif "-" in word.text:
                    yield from self._pair(sentence, word)

    def _pair(self, sentence: Sentence, word: Word) -> Iterator[tuple[Entity, int, int]]:
        """The names in "Trump-Putin", but none in a double surname such as "Parker-Trump"."""
        tokens = [n for n in range(word.start, word.end) if has_capital(sentence.words[n])]
        parts = [Word(sentence.words[n], sentence.key(n), n, n + 1) for n in tokens]
        found = [(part, self._resolve(sentence, part)) for part in parts]
        if all(entity or part.key in self._known.ordinary for part, entity in found):
            yield from ((entity, part.start, part.end) for part, entity in found if entity)
        elif found and (first := found[0][1]) and first == self._known.lookup(parts[0].text):
            yield first, parts[0].start, parts[0].end

    def _resolve(self, sentence: Sentence, word: Word) -> Entity | None:
        known, article, key = self._known, self._article, word.key
        if article.partners and (partner := article.partners.get(sentence.offset + word.start)):
            return partner
        is_upper = word.text.isupper()
        if key in known.plain_words and key not in article.words and not is_upper:
            return None
        usual = (
            known.lookup(word.text) if is_upper else known.entities.get(key)
        ) or self._bodies.get(key)
        is_named = is_upper or key in article.words or key in known.claimants
        if not (is_named or (usual and usual.kind != "other")):
            if key in known.ordinary or sentence.key(word.start - 1) not in TITLES:
                return None
        elif key in TITLES and has_capital(sentence.word(word.end)):
            return None

        bearers, is_ordinary = article.bearers(key), key in known.ordinary
        if is_upper and letters(word.text) in known.entities:
            bearers = {}  # The UN is not Kim Jong Un.
        if is_upper and not (bearers or (sentence.is_headline and is_ordinary)):
            usual = article.by_acronym(word.text, usual)
        elif is_ordinary and key not in self._capitalised:
            is_opener = key in lexicon.OPENERS and not sentence.is_headline
            if is_opener or not bearers:
                return None
        may_be_titled = bearers or has_capital(sentence.word(word.start - 1))
        title = context.title_before(sentence, word.start) if may_be_titled else ""
        if usual and usual.kind != "person":
            before = sentence.key(word.start - 1)
            if context.is_medium(sentence, word):
                return None
            is_thing = before == "the" or before in lexicon.PLACE_PREPOSITIONS
            if is_thing or not (bearers or title in _COURTESY_TITLES):
                return None if context.is_inside_name(sentence, word, known, True) else usual
            usual = None
        if not (usual or is_named or title) or context.is_inside_name(sentence, word, known):
            return None
        if not bearers and (title or not is_ordinary) and (given := article.by_given_name(key)):
            # "Gilda's Club".
            is_owner = sentence.word(word.end) in context.POSSESSIVES
            if is_owner and has_capital(sentence.word(word.end + 1)) and not sentence.is_headline:
                return None
            return given if title or context.is_personal(sentence, word, known) else None
        return self._person(sentence, word, title, usual)

    def _person(
        self, sentence: Sentence, word: Word, title: str, usual: Entity | None
    ) -> Entity | None:
        """What the article says outranks a surname's usual meaning."""
        known, article, key = self._known, self._article, word.key
        bearers, office = article.bearers(key), OFFICES.get(title, "")
        if len(bearers) > MOST_NAMESAKES:
            return None
        gender, suffix = context.gender_shown(sentence, title, word.end), sentence.key(word.end)
        if len(bearers) == 1 and not (title or gender or suffix in ("jr", "sr")):
            return next(iter(bearers))
        people = [one for one in bearers if may_be(one.title, gender)] if gender else list(bearers)
        if suffix in ("jr", "sr"):
            fitting = ("jr",) if suffix == "jr" else ("sr", "")
            people = [one for one in people if PersonName.of(one.title).suffix in fitting]
            return people[0] if len(people) == 1 else None
        if title:
            people = [one for one in people if article.may_hold(one, office or title)]
        is_telling = office in HIGH_OFFICES or (office and key not in known.common_surnames)
        holders = known.holders(office, key) if is_telling else []
        if office:
            titled = [one for one in people if office in article.cues.get(one, ())]
            titled = titled or [one for one in people if office in known.offices.get(one, ())]
            # Without a rival for the office, a stranger may hold it. Someone known doesn't.
            people = titled or [one for one in people if not (holders or known.offices.get(one))]
        position = sentence.offset + word.start
        if people:
            if len(people) > 1 and people[0].kind == "other" and context.is_private(sentence, word):
                return None
            person = people[0] if len(people) == 1 else usual if usual in people else None
            person = person or article.choose(key, people, position)
            if person and len(bearers) > 1 and not office:
                article.note_use(key, person)
            return person

        people = (
            [usual] if usual and usual in holders else holders or self._famous(key, title, usual)
        )
        people = [one for one in people if not office or office in known.offices.get(one, [office])]
        people = [one for one in people if may_be(one.title, gender)]
        people = [one for one in people if title in known.offices.get(one, ())] or people
        if not (people or bearers or sentence.is_headline) and (new := self._titled(word, title)):
            people = [new]
            article.cues[new].add(office)
        if len(people) == 1 and (title or gender):
            article.admit(key, people[0], position)
        return people[0] if len(people) == 1 else None

    def _famous(self, surname: str, title: str, usual: Entity | None) -> list[Entity]:
        """Those who may be meant by a surname that fits nobody in the article."""
        known = self._known
        if surname in self._things and not (usual and title):
            return []
        if usual:
            return [usual]
        if not self._is_political or self._article.bearers(surname):
            return []
        is_rare = title and surname not in known.common_surnames
        return known.claimants.get(surname) or (known.holders("", surname) if is_rare else [])

    def _titled(self, word: Word, title: str) -> Entity | None:
        """Someone who goes by a title and one name. A report would take every Smith for one."""
        known = self._known
        if (
            not title
            or title in lexicon.NOUN_TITLES
            or word.text.isupper()
            or word.key in known.ordinary
        ):
            return None
        if title in _ROYAL_TITLES:
            return Entity(f"{title.title()} {word.text}", "person")
        is_shared = word.key in known.common_surnames or known.holders("", word.key)
        # "Mr. Bidenis", where a page's markup has swallowed a space.
        stems = (word.key[:cut] for cut in range(4, min(len(word.key), 20)))
        is_garbled = any(stem in self._article.words or stem in known.telling for stem in stems)
        is_garbled |= word.key in known.given_names or bool(is_run_on(word.text))
        return None if is_shared or is_garbled else Entity(word.text, "person")
