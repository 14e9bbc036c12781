"""Recognises whole names: those in the gazetteer, and new ones that an article introduces."""

import re
import sys
from bisect import bisect_left
from collections import Counter
from itertools import accumulate, chain
from typing import NamedTuple

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import Entity
from mean_ray.entities.capitals import Run, Sentence, Word, after_titles, has_capital, spell
from mean_ray.entities.context import title_before
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.lexicon import HEADS, ORGANISATION_HEADS, PARTY_WORDS, TITLES
from mean_ray.entities.names import GLUED, alias_key, fold
from mean_ray.text.memo import Memo
from mean_ray.text.spacy_rules import STOP_WORDS

_INSIDE_NAMES = frozenset("-\u2010\u2011&.,'’\"“”()/")
_OPENING = 12
_LONGEST_PERSON, _LONGEST_BODY, _LONGEST_SURNAME = 4, 8, 20
_NO_SURNAMES = PARTY_WORDS | lexicon.RETINUE | TITLES - {"king", "bishop", "pope", "prince"}
_NO_SURNAMES |= STOP_WORDS - {"may", "still"}
_NO_MIDDLES = HEADS | STOP_WORDS - {"may", "will", "an", "do", "he", "so"}
_NO_GIVEN_NAMES = PARTY_WORDS | lexicon.PLACE_OPENERS
_NO_INITIALS = TITLES | {"us", "uk", "un", "dc", "eu", "ny", "la", "tv", "ai", "am", "et", "fc"}
_NO_INITIALS |= {"bc", "nc", "sf", "uc", "ut"}
_WORDS_LIKE_NAMES = frozenset(("will", "bill", "grant", "hope", "chip", "grace", "rich", "pat"))
# The end of "Editor-in-Chief" or "Co-Founder".
_POSTS = TITLES | lexicon.ROLES - {"son", "man"}
_AFTER_BODIES = TITLES - {"justice", "general"}
# Words that a page's markup ran together: "Smithsaid", "Mondaythe", "SandersWhy", "Ukraine.)The".
_VERBS = "|".join(sorted(lexicon.SPEECH | {"reported", "reports"}))
_RUN_ON = re.compile(
    rf"(....({_VERBS}|after|from|that|with)|day(the|that)|[a-z]{{11}}ed|‘s)$|{GLUED.pattern}"
    r"|....said|..['’]s\w|[a-z]\.\w|[^\w .'’‘\u2010\u2011-]"
    r"|^(?!Mac|Van|Von|De[ls]|Ben)[A-Z][a-z]{2}[A-Z]|^[A-Z]{2,}[a-z]"
)
is_run_on = Memo(_RUN_ON.search).__getitem__
# A word that has swallowed the start of the next name: "toJohns Hopkins University".
_swallows_name = re.compile(r"[a-z].*[A-Z][a-z]+").fullmatch
# Brands, such as "FedEx", are shorter than words that ran together.
_LONGEST_BRAND = 10
# These end too many real surnames: "Richards-on".
_TAILS = STOP_WORDS - {"a", "i", "on", "an"}
_COMPANIES = ("co", "corp", "corporation", "inc", "llc", "ltd", "plc")
_DESCRIPTIONS = _POSTS | {"a", "an", "the", "D", "R"}
_BEFORE_THINGS = lexicon.PLACE_PREPOSITIONS | {"the", "a", "an"}


class Name(NamedTuple):
    """Tokens `start` up to `end` of a sentence. The entity of a new name is its own spelling."""

    entity: Entity
    text: str
    start: int
    end: int
    is_new: bool = False


class Usage(NamedTuple):
    """How an article uses its capitalised words."""

    # Those that also stand by themselves, as a surname would.
    lone_words: set[str]
    # How often each pair of words ends a run.
    endings: Counter[tuple[str, str]]


class Recogniser:
    def __init__(self, gazetteer: Gazetteer) -> None:
        self._known = gazetteer
        self._entities = gazetteer.entities
        # The last key lies beyond every name, so that a search always ends on one.
        self._keys = [*sorted(gazetteer.entities), chr(sys.maxunicode)]
        self._openings = set(
            chain.from_iterable(accumulate(key[:_OPENING]) for key in gazetteer.entities)
        )
        self._given = gazetteer.given_names
        self._ordinary = gazetteer.ordinary

    def names(self, sentence: Sentence) -> list[Name]:
        """The known names of more than one token, and new ones that end as an institution's do."""
        names, heads, reached = [], [], 0
        words, openings, last = sentence.words, self._openings, len(sentence.words) - 1
        for start in sentence.capitals:
            key = fold(words[start])
            if key in HEADS:
                heads.append(start)
            if start < reached or start == last:
                continue
            # Most capitals are ruled out by the very next word.
            opening = key + (
                fold(words[start + 1]) or (sentence.key(start + 2) if start + 1 < last else " ")
            )
            if opening[:_OPENING] in openings and (
                name := self._longest_phrase(sentence, start, key)
            ):
                reached = name.end
                names.append(name)
        if sentence.is_headline or not heads:
            return names
        reached = 0
        for head in heads:
            if head >= reached and (name := self._institution(sentence, head, names)):
                reached = name.end
                names = [one for one in names if one.end <= name.start or name.end <= one.start]
                names.append(name)
        return names

    def _longest_phrase(self, sentence: Sentence, start: int, key: str) -> Name | None:
        words, keys = sentence.words, self._keys
        found, nearest = None, 0
        for end in range(start + 2, len(words) + 1):
            word = words[end - 1]
            if not (part := fold(word)):
                if word in _INSIDE_NAMES:
                    continue
                break
            key += part
            nearest = bisect_left(keys, key, nearest)
            if not keys[nearest].startswith(key):
                break
            if entity := self._entities.get(key):
                # "Trump's" is not the Trumps, nor "Will power" a man, nor "Paul, Ryan" one.
                is_spelt_out = entity.kind != "person" and " " in entity.title and part != "s"
                is_list = end - start == 3 and words[start + 1] == "," and part not in ("jr", "inc")
                if not is_list and (not word.islower() or is_spelt_out or words[end - 2] == "-"):
                    found = entity, end
        if found is None:
            return None
        name = Name(found[0], sentence.text(start, found[1]), start, found[1])
        return None if self._is_part(sentence, name) else name

    def _is_part(self, sentence: Sentence, name: Name) -> bool:
        """Whether this is only part of a longer name, as in "Jesse Jackson Jr."."""
        before, following = sentence.word(name.start - 1), sentence.word(name.end)
        key = fold(following)
        if name.entity.kind != "person":
            is_party = sentence.key(name.start) in PARTY_WORDS and not sentence.is_headline
            return is_party and fold(before) in lexicon.PARTY_PREFIXES and has_capital(before)
        if following == "," and sentence.key(name.end + 1) == "jr":
            return True
        if sentence.is_hyphen(name.end) and sentence.word(name.end + 1).istitle():
            return self._known.lookup(sentence.word(name.end + 1)) is None
        if not has_capital(following):
            return False
        if key in lexicon.SUFFIXES or sentence.is_headline:
            return key == "jr" or (key in ("ii", "iii", "iv") and not sentence.is_headline)
        is_word = key in self._ordinary or key in lexicon.CALENDAR or following.isupper()
        is_another = key in self._given or key in self._entities
        return not (is_word or is_another)

    def _institution(self, sentence: Sentence, head: int, known: list[Name]) -> Name | None:
        """The name around a word such as "Union" or "Airport", unless it is a known one."""
        key, following = sentence.key(head), sentence.key(head + 1)
        is_last = not has_capital(sentence.word(head + 1)) or following in lexicon.CALENDAR
        if (
            head - 1 not in sentence.capitals
            and following not in ("of", "for", "on")
            and sentence.word(head - 1).isalpha()
        ):
            return None
        is_shouted = sentence.words[head].isupper() and key not in ("llc", "plc")
        if is_shouted or not (is_last or (following in TITLES and key != "press")):
            return None
        start = self._opening(sentence, head)
        end = self._complement(sentence, head + 1) if key in ORGANISATION_HEADS else head + 1
        if end - start < 2:
            return None
        for name in known:
            if name.start < start < name.end or name.start < end < name.end:
                return None
            if name.start <= head < name.end == end and self._are_owners(sentence, start, name):
                return None
            is_extended = name.start == start and head < name.end < end
            if is_extended and not self._known.is_place(sentence.word(end - 1)):
                return None
        if sentence.key(start) in TITLES and sentence.key(head - 1) in self._given:
            return None
        country = (
            2 if sentence.words[start : start + 2] == ["U.", "S."] else sentence.key(start) == "us"
        )
        start += country if end - start - country > 1 else 0
        text = sentence.text(start, end)
        words = [word for word in sentence.words[start:end] if has_capital(word)]
        is_named = len(words) > 2 or end > head + 1 or fold(words[0]) not in self._ordinary
        is_whole = sentence.word(end) != "of" and not (end > head + 1 and is_run_on(words[-1]))
        is_whole &= not _swallows_name(sentence.word(start - 1))
        is_whole &= not any(len(word) > _LONGEST_BRAND and is_run_on(word) for word in words)
        is_organisation = is_named and is_whole and key in ORGANISATION_HEADS
        entity = self._entities.get(alias_key(text))
        if key in _COMPANIES and (
            firm := self._entities.get(
                alias_key(sentence.text(start, head) if head > start else "")
            )
        ):
            entity = entity or (firm if firm.kind == "organisation" else None)
        new = Entity(text, "organisation" if is_organisation else "other")
        return Name(entity or new, text, start, end, is_new=not entity)

    def _opening(self, sentence: Sentence, head: int) -> int:
        """The first of the capitalised words that lead up to `head`."""
        start = head
        while head - start < _LONGEST_BODY:
            is_tied = sentence.is_hyphen(start - 1) or sentence.word(start - 1) == "&"
            earlier = start - 1 - is_tied
            key = sentence.key(earlier)
            if earlier not in sentence.capitals or key in lexicon.CALENDAR:
                break
            is_filler = key in STOP_WORDS or key in lexicon.LEAD_INS or key.endswith("ly")
            if is_filler and key != "us" and sentence.opens_clause(earlier):
                break
            start = earlier
        # "Health and Welfare Committee", but not "the Senate and Welfare Committee".
        before = sentence.key(start - 2)
        is_field = before in self._ordinary and before not in HEADS and before not in self._entities
        if sentence.word(start - 1) == "and" and is_field and has_capital(sentence.word(start - 2)):
            return self._opening(sentence, start - 2) if head > start else start
        return start

    def _complement(self, sentence: Sentence, end: int) -> int:
        """The end of any "of Rail Safety and Standards" that follows."""
        connectors: tuple[str, ...] = ("of", "for", "on")
        while sentence.word(end) in connectors:
            first = last = end + 1 + (sentence.word(end + 1) == "the" and "of" in connectors)
            while has_capital(sentence.word(last)) and sentence.key(last) not in lexicon.CALENDAR:
                if last > first and sentence.key(last) in _AFTER_BODIES:
                    break
                last += 1 + (sentence.is_hyphen(last + 1) and has_capital(sentence.word(last + 2)))
            is_field = (key := sentence.key(last - 1)) in self._ordinary and key != "may"
            if last == first or not (is_field or sentence.word(end) == "of"):
                break
            if sentence.word(end) == "and" and key in ORGANISATION_HEADS:
                break
            end, connectors = last, ("and", "&") if is_field else ()
        return end

    def _are_owners(self, sentence: Sentence, start: int, name: Name) -> bool:
        """Whether the words before a known name leave it as it is: "Trump White House"."""
        for position in range(start, name.start):
            key, entity = sentence.key(position), self._known.lookup(sentence.words[position])
            is_person = key in self._known.claimants or (entity and entity.kind == "person")
            is_lead_in = key in self._ordinary and sentence.opens_clause(position)
            if key and not (is_person or is_lead_in or key in lexicon.OWNERS):
                return False
        return True

    def person(self, sentence: Sentence, run: Run, usage: Usage) -> Name | None:
        """The person's name that ends this run, if its form or setting shows it to be one."""
        if sentence.is_headline or not (_can_end_name(run[-1]) or run[-1].key in lexicon.SUFFIXES):
            return None
        untitled = after_titles(run)
        name = self._without_lead_in(sentence, untitled, is_titled=len(untitled) < len(run))
        core = [word for word in name if word.key not in lexicon.SUFFIXES]
        if not 2 <= len(core) <= _LONGEST_PERSON or not _can_end_name(core[-1]):
            return None
        if any(is_run_on(word.text) for word in core):
            return None
        if any(word.key in _NO_MIDDLES and len(word.key) > 1 for word in core[1:-1]):
            return None
        text, start, end = spell(name), name[0].start, name[-1].end
        if known := self._known.find_person(text):
            return Name(known, text, start, end)
        if self._is_person(sentence, core, end, usage) and not self._is_garbled(
            sentence, core, usage
        ):
            return Name(Entity(text, "person"), text, start, end, is_new=True)
        return None

    def _is_garbled(self, sentence: Sentence, name: Run, usage: Usage) -> bool:
        """Whether the name has lost its first word, or gained the next: "Carl Schmittin"."""
        first, surname = name[0].key, name[-1].key
        before = sentence.word(name[0].start - 1)
        if first not in self._given and _swallows_name(before):
            return True
        if len(first) == 1 and before.istitle() and fold(before) not in _POSTS:
            return True
        if surname in usage.lone_words or self._known.is_surname(surname) or "-" in name[-1].text:
            return False
        for cut in range(4, min(len(surname) - 1, _LONGEST_SURNAME)):
            stem, tail = surname[:cut], surname[cut:]
            if tail in self._ordinary and (
                len(tail) > 7
                or first + stem in self._entities
                or (tail in _TAILS and cut > 4 and self._known.is_surname(stem))
            ):
                return True
        return False

    def _is_person(self, sentence: Sentence, name: Run, end: int, usage: Usage) -> bool:
        """One sign is enough, unless a word of the name usually means something else."""
        first, last = name[0], name[-1]
        before, after, then = sentence.key(first.start - 1), *map(sentence.word, (end, end + 1))
        is_titled = bool(title_before(sentence, first.start)) or before in lexicon.ROLES
        is_described = after == "," and (then == "who" or (then.isdigit() and len(then) < 3))
        speaks = after in lexicon.SPEECH and then not in ("it", "its")
        speaks |= is_described or (before in lexicon.SPEECH and after in (",", ".", "of"))
        has_given_name = first.key in self._given or (is_titled and first.key in _WORDS_LIKE_NAMES)
        recurs = last.key in usage.lone_words
        # A firm is named in full each time, where a person goes on by one name.
        is_firm = usage.endings[first.key, last.key] > 1 and first.key not in usage.lone_words
        speaks &= is_described or has_given_name or recurs or not is_firm
        if last.key in self._ordinary:
            is_vouched_for = (is_titled or speaks) and first.key not in self._ordinary
            signs = has_given_name + is_titled + speaks + recurs
            return (is_vouched_for and last.key not in HEADS and len(name) == 2) or signs >= 2
        if before in _BEFORE_THINGS:
            return has_given_name and (recurs or speaks)
        known = self._known.lookup(last.text)
        is_surname = last.key in self._known.common_surnames or last.key in self._known.claimants
        if has_given_name or is_titled:
            return is_titled or speaks or recurs or is_surname or not known
        if known and not self._known.lookup(first.text):
            # A stranger with a famous surname must not be taken for its famous bearer.
            is_headline = sentence.offset == first.start == 0 and sentence.words[-1] != "."
            is_word = first.key in self._ordinary or first.key.endswith("ly") or is_headline
            return is_described or (known.kind == "person" and not is_word)
        if self._known.lookup(first.text):
            # "Virginia Foxx", but not "Trump Steaks" or "Boston Braves".
            return not known and (speaks or (recurs and is_surname))
        # A usual surname is not enough: "Brize Norton" is an air base.
        is_borne_out = (after == "," and then.partition("-")[0] in _DESCRIPTIONS) or (
            first.key in usage.lone_words or any(word.key in self._given for word in name[1:-1])
        )
        return speaks or recurs or (is_surname and is_borne_out)

    def _without_lead_in(self, sentence: Sentence, name: Run, is_titled: bool) -> Run:
        """Drops words such as "Former" and "Republican" that come before the name itself."""
        while name and not self._can_begin_name(name, is_titled):
            if name[0].key in lexicon.PLACE_OPENERS and len(name) == 2:
                return []
            name = name[1:]
        given = next((n for n, word in enumerate(name[:-1]) if word.key in self._given), 0)
        is_lead_in = given and (
            sentence.opens_clause(name[0].start)
            or name[0].key in self._known.claimants
            or name[0].key.endswith("ian")
        )
        is_forename = (
            given
            and name[0].key in self._known.common_surnames
            and name[0].key not in self._known.claimants
        )
        return name[given:] if is_lead_in and not is_forename else name

    def _can_begin_name(self, name: Run, is_titled: bool) -> bool:
        word = name[0]
        if is_run_on(word.text):
            return False
        if word.text.isupper():
            is_initials = word.text.endswith(".") or (len(word.key) == 2 == len(name))
            return (
                is_initials and word.key not in _NO_INITIALS and not self._known.lookup(word.text)
            )
        if word.key in _NO_GIVEN_NAMES or fold(word.text.rpartition("-")[2]) in _POSTS:
            return False
        if word.key in self._given or (
            word.key in _WORDS_LIKE_NAMES and (is_titled or len(name) == 2)
        ):
            return True
        if word.key in self._ordinary:
            return False
        if not is_titled and len(word.key) > 6 and word.key.endswith(("ed", "ing")):
            return False
        return len(name) == 2 or self._known.lookup(word.text) is None


def _can_end_name(word: Word) -> bool:
    return not (word.text.isupper() or word.key in _NO_SURNAMES)
