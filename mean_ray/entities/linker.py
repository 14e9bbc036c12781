"""The default linker: whole names first, then the short forms that refer back to them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.capitals import Run, Sentence, Word, has_capital, read_sentences
from mean_ray.entities.coreference import Coreference, gender_shown
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.lexicon import OFFICES, PARTY_WORDS, TITLES
from mean_ray.entities.mentions import Mention
from mean_ray.entities.names import PersonName, fold
from mean_ray.entities.pronouns import may_be
from mean_ray.entities.recognition import Name, Recogniser, Usage, title_before
from mean_ray.text.tokens import Tokens

_MOST_NAMESAKES = 8
# So few hold these that a title and a surname can name one of them.
_HIGH_OFFICES = ("president", "vice president", "governor", "senator")
# What other countries and the states have too, by the word that ends its name.
_BODIES = {
    "congress": "Congress",
    "court": "Supreme Court",
    "house": "House",
    "navy": "Navy",
    "party": "Democratic Party (United States)",
    "senate": "Senate",
}
# "The Georgia Senate race" is for the US Senate.
_CONTESTS = {"candidate", "campaign", "district", "election", "primary", "race", "runoff", "seat"}
# Capitalised words that stand beside a name without making a longer one.
_BEFORE = TITLES | lexicon.OWNERS | lexicon.LEAD_INS | lexicon.CALENDAR | lexicon.ROLES
_BEFORE |= {"anti", "elect", "pro", "team", "the"}
_AFTER = TITLES | PARTY_WORDS | lexicon.RETINUE | lexicon.CALENDAR | lexicon.ROLES
_AFTER |= {"acting", "congressional", "deputy", "head", "i", "majority", "minority", "presidential"}
_AFTER |= {"press", "primary", "sr", "vice"}


class AliasLinker:
    """An article's mentions depend on that article and the known names, and on nothing else."""

    def __init__(self, names: AliasTable | Gazetteer) -> None:
        self.known = names if isinstance(names, Gazetteer) else Gazetteer(names)
        self._recogniser = Recogniser(self.known)

    def link(self, articles: Sequence[Tokens]) -> list[list[Mention]]:
        return [_Reading(tokens, self.known, self._recogniser).mentions() for tokens in articles]


class _Reading:
    """The linking of one article."""

    def __init__(self, tokens: Tokens, known: Gazetteer, recogniser: Recogniser) -> None:
        self._known, self._recogniser = known, recogniser
        self._names: list[tuple[Sentence, Name]] = []
        sentences = (sentence for sentence in read_sentences(tokens) if sentence.capitals)
        runs = [(sentence, run) for sentence in sentences for run in self._match(sentence)]
        # Words whose capital cannot be put down to their place or to a headline.
        self._capitalised = {
            word.key
            for sentence, run in runs
            for word in run
            if word.key in known.ordinary
            and not (sentence.is_headline or sentence.opens_clause(word.start))
        }
        self._leftovers = list(self._introduce(runs))
        self._names.sort(key=lambda pair: pair[0].offset + pair[1].start)
        self._starts = {sentence.offset + name.start for sentence, name in self._names}
        self._ends = {sentence.offset + name.end: name for sentence, name in self._names}
        self._article = Coreference(self._names, known)
        self._is_political = any(known.sides.get(name.entity.title) for _, name in self._names)
        # Words that the article uses for, or in the name of, something that is no person.
        things = (name.text for _, name in self._names if name.entity.kind != "person")
        keys = set(map(fold, " ".join(things).split()))
        self._things = {key for key in keys if known.entities.get(key) not in known.offices}
        # Famous surnames whose first use has been seen.
        self._met: set[str] = set()
        # The bodies that the article gives to another country or a state, by their last word.
        self._foreign: set[str] = set()
        for sentence, name in self._names:
            if sentence.key(name.end - 1) in _BODIES or "Court of" in name.text:
                self._note_owner(sentence, name.start, name.end)
        for sentence, run in self._leftovers:
            for word in run:
                if word.key in _BODIES:
                    self._note_owner(sentence, word.start, word.end)
                if word.key in known.telling or word.text.isupper():
                    self._survey(sentence, word)

    def _match(self, sentence: Sentence) -> list[Run]:
        """Notes the known names and institutions, and gives the capitalised words around them."""
        taken: set[int] = set()
        for name in self._recogniser.names(sentence):
            self._names.append((sentence, name))
            taken.update(range(name.start, name.end))
        return sentence.runs(taken)

    def _introduce(self, runs: list[tuple[Sentence, Run]]) -> Iterator[tuple[Sentence, Run]]:
        """Notes the people who are new, and gives the words that are still left."""
        endings = Counter((run[-2].key, run[-1].key) for _, run in runs if len(run) > 1)
        parts = set(chain.from_iterable(endings))
        lone_words = {
            run[-1].key
            for sentence, run in runs
            if run[-1].key in parts and self._is_lone(sentence, run)
        }
        person, usage = self._recogniser.person, Usage(lone_words, endings)
        found = [person(sentence, run, usage) if run[1:] else None for sentence, run in runs]
        everyone = [*(name for _, name in self._names), *filter(None, found)]
        for (sentence, run), name in zip(runs, found, strict=True):
            if name and not self._is_epithet(sentence, name, everyone):
                self._names.append((sentence, name))
                run = [word for word in run if word.start < name.start]
            if run:
                yield sentence, run

    def _is_lone(self, sentence: Sentence, run: Run) -> bool:
        """Whether the run's last word stands as a surname would."""
        word, before = run[-1], sentence.key(run[0].start - 1)
        if sentence.is_headline or (len(run) > 1 and run[-2].key not in TITLES):
            return False
        if word.key in self._known.ordinary and sentence.opens_clause(word.start):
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
        return bool(given) and not (own.given in given or own.given in self._known.given_names)

    def _note_owner(self, sentence: Sentence, start: int, end: int) -> None:
        """After "Nigeria's Senate" or "the ruling Democratic Party", the name is not the US one."""
        words, after = sentence.words[start:end], sentence.word(end).lower()
        body = next((key for key in map(fold, words) if key in _BODIES), "")
        is_owned = sentence.word(start - 1) in ("'s", "’s")
        before = sentence.word(start - 1 - is_owned)
        if body == "party":
            is_foreign = before in ("ruling", "opposition") and "Democratic" in words
        else:
            owners = (before, words[0], words[-1], sentence.word(end + 1) * (after == "of"))
            is_foreign = any(map(self._recogniser.is_place, owners)) and after not in _CONTESTS
            is_foreign &= body != "court" or "Supreme" in words
            is_foreign &= body != "house" or "White" not in words
            is_foreign |= body == "congress" and after in ("party", "leader", "mp", "mla")
        if is_foreign and not sentence.is_headline:
            self._foreign.add(body)

    def _survey(self, sentence: Sentence, word: Word) -> None:
        """Notes what one use of a word says about its other uses."""
        position = sentence.offset + word.start
        if word.text.isupper() and sentence.word(word.start - 1) == "(" and len(word.key) > 1:
            self._article.define_acronym(sentence, word.start, self._ends.get(position - 1))
        if not (usual := self._known.lookup(word.text)):
            if word.key in self._known.claimants and not self._is_personal(sentence, word):
                self._things.add(word.key)
            return
        self._is_political |= bool(self._known.sides.get(usual.title))
        if usual.kind != "person":
            return
        surname = PersonName.of(usual.title).surname
        bearers = self._article.bearers(surname)
        if usual in bearers or word.key in self._met:
            return
        if not (bearers or sentence.is_headline) and word.key == surname:
            self._met.add(word.key)
        if not self._is_personal(sentence, word):
            # "Trump Tower" leaves Trump as he is, but "Summer Trump" may be someone else.
            before = sentence.word(word.start - 1)
            is_given = before.istitle() and not (
                sentence.is_headline or has_capital(sentence.word(word.end))
            )
            if is_given or usual not in self._known.offices:
                self._things.add(word.key)
            return
        if word.key != surname:
            # "Hillary" introduces Hillary Clinton, unless the article has a Hillary of its own.
            if not (self._article.by_given_name(word.key) or self._article.bearers(word.key)):
                self._article.admit(surname, usual, position)
        elif bearers:
            # A "Trump" who comes before any "Ivanka Trump" is not she. A headline's may be.
            is_early = 0 < sentence.offset < min(bearers.values()) - len(sentence.words)
            is_leader = sentence.key(word.end) in lexicon.RETINUE and self._known.offices.get(usual)
            if (is_early and not sentence.is_headline) or is_leader:
                self._article.admit(surname, usual, position)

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
        doubtful = {_BODIES[body] for body in self._foreign}
        mentions = [
            Mention(entity.title, entity.kind, sentence.offset + start, sentence.offset + end)
            for sentence, entity, start, end in spans
            if entity.kind != "other"
            and (entity.title not in doubtful or sentence.key(start - 1) == "us")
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
        known, article = self._known, self._article
        key = word.key
        if not (
            key in known.entities
            or key in article.words
            or key in known.claimants
            or word.text.isupper()
        ):
            if key in known.ordinary or sentence.key(word.start - 1) not in TITLES:
                return None
        elif key in TITLES and has_capital(sentence.word(word.end)):
            return None
        usual, bearers = known.lookup(word.text), article.bearers(key)
        if (
            usual
            and usual.kind == "other"
            and not (bearers or word.text.isupper())
            and sentence.key(word.start - 1) not in TITLES
        ):
            return None
        given = None if bearers else article.by_given_name(key)
        is_acronym = word.text.isupper() and not (
            sentence.is_headline and word.key in known.ordinary
        )
        if is_acronym and not bearers:
            usual = article.by_acronym(word.text, usual)
        elif word.key in known.ordinary and word.key not in self._capitalised:
            is_named = bearers and (sentence.is_headline or word.key not in lexicon.OPENERS)
            if not is_named:
                return None
        is_after_capital = has_capital(sentence.word(word.start - 1))
        title = title_before(sentence, word.start) if is_after_capital or bearers else ""
        if usual and usual.kind != "person":
            before = sentence.key(word.start - 1)
            is_thing = before == "the" or before in lexicon.PLACE_PREPOSITIONS
            is_titled = title in lexicon.MALE_TITLES or title in lexicon.FEMALE_TITLES
            if is_thing or not (bearers or is_titled):
                is_whole = usual.kind == "other" or self._stands_alone(sentence, word, usual)
                return usual if is_whole else None
            usual = None
        is_candidate = usual or bearers or title or word.key in known.claimants
        if not (is_candidate or given) or not self._stands_alone(sentence, word, None):
            return None
        if given and (title or word.key not in known.ordinary):
            return given if title or self._is_personal(sentence, word) else None
        return self._person(sentence, word, title, usual)

    def _person(
        self, sentence: Sentence, word: Word, title: str, usual: Entity | None
    ) -> Entity | None:
        """What the article says outranks a surname's usual meaning."""
        known, article, position = self._known, self._article, sentence.offset + word.start
        office, gender = OFFICES.get(title, ""), gender_shown(sentence, title, word.end)
        if len(article.bearers(word.key)) > _MOST_NAMESAKES:
            return None
        bearers = list(article.bearers(word.key))
        suffix = sentence.key(word.end) if sentence.key(word.end) in ("jr", "sr") else ""
        if len(bearers) == 1 and not (office or gender or suffix):
            return bearers[0]
        people = [one for one in bearers if may_be(one.title, gender)]
        if suffix:
            fitting = ("jr",) if suffix == "jr" else ("sr", "")
            people = [one for one in people if PersonName.of(one.title).suffix in fitting]
            return people[0] if len(people) == 1 else None
        is_rare = office and word.key not in known.common_surnames
        holders = known.holders(office, word.key) if office in _HIGH_OFFICES or is_rare else []
        if office:
            titled = [one for one in people if office in article.cues.get(one, ())]
            titled = titled or [one for one in people if office in known.offices.get(one, ())]
            # Without a rival for the office, a stranger may hold it. Someone known doesn't.
            free = [] if holders else [one for one in people if not known.offices.get(one)]
            people = titled or free
        if people:
            person = people[0] if len(people) == 1 else usual if usual in people else None
            person = person or article.choose(word.key, people, position)
            if person and len(bearers) > 1 and not office:
                article.note_use(word.key, person)
            return person

        if holders:
            people = [usual] if usual in holders else holders
        elif usual:
            people = [] if word.key in self._things and not title else [usual]
        elif self._is_political and word.key not in self._things and not bearers:
            is_rare = title and not office and word.key not in known.common_surnames
            people = known.claimants.get(word.key) or (
                known.holders("", word.key) if is_rare else []
            )
        people = [one for one in people if not office or office in known.offices.get(one, [office])]
        people = [one for one in people if may_be(one.title, gender)]
        if len(people) == 1:
            if title or gender:
                article.admit(word.key, people[0], position)
            return people[0]
        is_named = title and not (people or bearers or sentence.is_headline or word.text.isupper())
        if not is_named or word.key in known.ordinary or title in lexicon.NOUN_TITLES:
            return None
        is_royal = title in ("king", "queen", "prince", "princess", "pope", "lady")
        # A report would take every Smith for one person.
        if not is_royal and (word.key in known.common_surnames or known.holders("", word.key)):
            return None
        person = Entity(f"{title.title()} {word.text}" if is_royal else word.text, "person")
        article.admit(word.key, person, position)
        article.cues[person].add(office)
        return person

    def _is_personal(self, sentence: Sentence, word: Word) -> bool:
        is_place = sentence.key(word.start - 1) in ("in", "near", "outside")
        is_place &= sentence.word(word.end) not in ("'s", "’s")
        return not is_place and self._stands_alone(sentence, word, None)

    def _stands_alone(self, sentence: Sentence, word: Word, body: Entity | None) -> bool:
        """False for a word inside a longer name: "Consumer Price Index", "Apple Valley"."""
        before, after = sentence.word(word.start - 1), sentence.word(word.end)
        if sentence.is_headline:
            is_thing = fold(after) in lexicon.OTHER_HEADS and fold(after) not in lexicon.VERB_HEADS
            is_given = (
                not body
                and fold(before) in lexicon.GIVEN_NAMES
                and fold(before) not in self._known.ordinary
            )
            return not (
                is_thing
                or is_given
                or (before.lower() != "new" and fold(before) in lexicon.PLACE_OPENERS)
            )
        is_party = word.key in PARTY_WORDS
        if has_capital(after) and fold(after) not in _AFTER:
            following = self._known.lookup(after)
            is_next = sentence.offset + word.end in self._starts or fold(after) == "jr"
            is_office = body and any(sentence.key(word.end + n) in TITLES for n in (1, 2))
            if not (
                is_next or is_office or (following and (is_party or following.kind != "other"))
            ):
                return False
        if after == "of" and body and not word.text.isupper() and not is_party:
            return not has_capital(sentence.word(word.end + 1))
        if not has_capital(before) or fold(before) in _BEFORE:
            return True
        if is_party:
            return fold(before) not in lexicon.PARTY_PREFIXES
        previous = self._known.lookup(before) or self._ends.get(sentence.offset + word.start)
        if previous:
            kind = previous.kind if isinstance(previous, Entity) else previous.entity.kind
            return kind != "other" or not body or word.text.isupper()
        is_owner = bool(body and self._article.bearers(fold(before)))
        is_word = fold(before) in self._known.ordinary or before.endswith(("ing", "ed", "ly"))
        return is_owner or (is_word and sentence.opens_clause(word.start - 1))
