"""Recognises whole names: those in the alias table, and new ones that an article introduces."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from spacy.lang.en.stop_words import STOP_WORDS

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import AliasTable, Entity, find_person
from mean_ray.entities.capitals import Run, Sentence, Word, after_titles, spell
from mean_ray.entities.names import GLUED, fold, letters

_INSIDE_NAMES = frozenset("-\u2010\u2011&.,'’\"“”()/")
_LONGEST_NAME = 4
_NO_SURNAMES = lexicon.PARTY_WORDS | (STOP_WORDS - {"may", "still"})
_NO_GIVEN_NAMES = lexicon.PARTY_WORDS | lexicon.PLACE_OPENERS


class Name(NamedTuple):
    """Tokens `start` up to `end` of a sentence. The entity of a new name is its own spelling."""

    entity: Entity
    text: str
    start: int
    end: int
    is_new: bool = False


class Recogniser:
    def __init__(self, table: AliasTable) -> None:
        self._entities = table.entities
        self._keys = sorted(table.entities)
        self._given = table.given_names | lexicon.GIVEN_NAMES
        self._ordinary = table.ordinary_words | STOP_WORDS | lexicon.TITLES | lexicon.HEADS

    def is_ordinary(self, key: str) -> bool:
        return key in self._ordinary

    def is_given_name(self, key: str) -> bool:
        return key in self._given

    def lookup(self, word: Word) -> Entity | None:
        acronym = self._entities.get(letters(word.text)) if word.text.isupper() else None
        return acronym or self._entities.get(word.key)

    def phrases(self, sentence: Sentence) -> Iterator[Name]:
        """The table's names of more than one token, leftmost and then longest first."""
        reached = 0
        for start in sentence.capitals:
            if start >= reached and (name := self._longest_phrase(sentence, start)):
                reached = name.end
                yield name

    def _longest_phrase(self, sentence: Sentence, start: int) -> Name | None:
        words = sentence.words
        key, found = fold(words[start]), None
        for end in range(start + 2, len(words) + 1):
            word = words[end - 1]
            part = fold(word)
            if not part and word not in _INSIDE_NAMES:
                break
            key += part
            nearest = bisect_left(self._keys, key)
            if nearest == len(self._keys) or not self._keys[nearest].startswith(key):
                break
            if part and (entity := self._entities.get(key)):
                # "Trump's" is not the Trumps, nor "Will power" a man.
                is_spelt_out = entity.kind != "person" and " " in entity.title
                if not word.islower() or is_spelt_out or words[end - 2] == "-":
                    found = Name(entity, sentence.text(start, end), start, end)
        return None if found is None or self._continues(sentence, found) else found

    def _continues(self, sentence: Sentence, name: Name) -> bool:
        """Whether this only begins a longer name, as in "George Washington University"."""
        following = sentence.word(name.end)
        key = fold(following)
        if name.entity.kind == "organisation" or not following[:1].isupper():
            return False
        if name.entity.kind == "other":
            return key in lexicon.ORGANISATION_HEADS
        if key in lexicon.SUFFIXES or sentence.is_headline:
            return key in ("jr", "sr") or (key in lexicon.SUFFIXES and not sentence.is_headline)
        is_word = key in self._ordinary or key in lexicon.CALENDAR or following.isupper()
        is_another = key in self._given or key in self._entities
        return key in lexicon.HEADS or not (is_word or is_another)

    def introduced(self, sentence: Sentence, run: Run, lone_words: set[str]) -> Name | None:
        """The name that ends this run, if its form or setting shows what it names.

        `lone_words` are those that the article also uses by themselves, as it would a surname.
        """
        if len(run) < 2 or sentence.is_headline:
            return None
        if run[-1].key not in lexicon.HEADS:
            return self._person(sentence, run, lone_words)
        while run and (run[0].key in STOP_WORDS or self._is_opening_word(sentence, run[0])):
            run = run[1:]
        if len(run) < 2:
            return None
        is_named = not all(word.key in self._ordinary for word in run) or len(run) > 2
        is_whole = sentence.word(run[-1].end) != "of"
        is_organisation = is_named and is_whole and run[-1].key in lexicon.ORGANISATION_HEADS
        entity = Entity(spell(run), "organisation" if is_organisation else "other")
        return Name(entity, entity.title, run[0].start, run[-1].end, is_new=True)

    def _is_opening_word(self, sentence: Sentence, word: Word) -> bool:
        return word.key in self._ordinary and sentence.opens_clause(word.start)

    def _person(self, sentence: Sentence, run: Run, lone_words: set[str]) -> Name | None:
        untitled = after_titles(run)
        name = self._without_lead_in(sentence, untitled, is_titled=len(untitled) < len(run))
        core = [word for word in name if word.key not in lexicon.SUFFIXES]
        if not 2 <= len(core) <= _LONGEST_NAME or not _can_end_name(core[-1]):
            return None

        is_titled = len(name) == len(untitled) < len(run)
        text, start, end = spell(name), name[0].start, name[-1].end
        if known := find_person(self._entities, text, is_titled):
            return Name(known, text, start, end)
        before, after = sentence.word(start - 1), sentence.word(end)
        if before.lower() in ("the", "a", "an") and core[0].key not in self._given:
            return None
        speaks = after in lexicon.SPEECH or (before == "said" and after in (",", ".", "of"))
        if self._is_person(core[0], core[-1], is_titled, speaks, lone_words):
            return Name(Entity(text, "person"), text, start, end, is_new=True)
        return None

    def _is_person(
        self, first: Word, last: Word, is_titled: bool, speaks: bool, lone_words: set[str]
    ) -> bool:
        """One sign is enough, unless a word of the name usually means something else."""
        has_given_name, recurs = first.key in self._given, last.key in lone_words
        if last.key in self._ordinary:
            is_vouched_for = (is_titled or speaks) and first.key not in self._ordinary
            return is_vouched_for or has_given_name + is_titled + speaks + recurs >= 2
        known = self.lookup(last)
        if not has_given_name and self.lookup(first):
            # "Warren Buffett" and "Virginia Foxx", but not "Trump Steaks".
            return is_titled or (not known and (speaks or (recurs and first.key not in lone_words)))
        is_surname = known.kind == "person" if known else recurs
        return is_titled or has_given_name or speaks or is_surname

    def _without_lead_in(self, sentence: Sentence, name: Run, is_titled: bool) -> Run:
        """Drops words such as "Former" and "Republican" that come before the name itself."""
        while name and not self._can_begin_name(name[0], is_titled, len(name)):
            name = name[1:]
        given = next((n for n, word in enumerate(name[:-1]) if word.key in self._given), 0)
        return name[given:] if given and sentence.opens_clause(name[0].start) else name

    def _can_begin_name(self, word: Word, is_titled: bool, length: int) -> bool:
        if word.key in self._given:
            return True
        if word.text.isupper():
            return word.text.endswith(".") and word.key not in ("us", "uk", "un", "dc", "eu")
        if is_titled and length == 2 and word.key in ("will", "bill", "grant", "hope", "chip"):
            return True
        if word.key in self._ordinary or word.key in _NO_GIVEN_NAMES:
            return False
        if not is_titled and len(word.key) > 6 and word.key.endswith(("ed", "ing")):
            return False
        return length == 2 or self.lookup(word) is None


def _can_end_name(word: Word) -> bool:
    return not (word.text.isupper() or word.key in _NO_SURNAMES or GLUED.search(word.text))
