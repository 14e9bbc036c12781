"""What the words around a name say about it."""

from itertools import takewhile

from mean_ray.entities import lexicon
from mean_ray.entities.capitals import Sentence, Word, has_capital
from mean_ray.entities.gazetteer import PARTISAN, Gazetteer
from mean_ray.entities.lexicon import PARTY_WORDS, TITLES
from mean_ray.entities.names import alias_key, fold
from mean_ray.entities.pronouns import PRONOUNS

_LONGEST_LIST, _LONGEST_DESCRIPTION = 40, 8
_OWNING = frozenset(("her", "his", "my", "our", "their"))
_DETERMINERS = _OWNING | {"a", "an", "the"}
_PUBLIC = lexicon.PUBLIC_LIFE | PARTY_WORDS | {"congress", "presidential", "secretary", "senate"}
_PUBLIC |= {"congressman", "congresswoman", "governor", "president", "senator", "speaker"}
_PLURAL_TITLES = frozenset(("governors", "govs", "representatives", "reps", "senators", "sens"))
POSSESSIVES = ("'s", "’s")
_GENDERS = PRONOUNS | dict.fromkeys(lexicon.MALE_TITLES, "male")
_GENDERS |= dict.fromkeys(lexicon.FEMALE_TITLES, "female")
PLACE_NOUNS = frozenset(("basin", "forest", "jungle", "rainforest", "region", "river", "valley"))
# What follows a name to make it a thing's: "the Pheu Thai party", "Prince George's County".
_THINGS = PLACE_NOUNS | {
    "airport",
    "district",
    "neighborhood",
    "neighbourhood",
    "party",
    "province",
}
_NAMED_AFTER = frozenset(("Basilica", "Cathedral", "County", "Island", "Parish", "Square"))
# What only a firm has.
FIRM_WORDS = frozenset(("CEO", "Inc", "Inc.", "executives", "founder", "shareholders"))
_BRAND_WORDS = FIRM_WORDS | {"customers", "employees", "locations", "restaurants", "stores"}
_PLATFORMS = frozenset(("facebook", "instagram", "tiktok", "twitter", "youtube"))
_POSTINGS = frozenset(("account", "feed", "message", "page", "post", "posts", "thread", "video"))
# What other countries and the states have too, by the word that ends its name.
US_BODIES = {
    "congress": "Congress",
    "court": "Supreme Court",
    "house": "House",
    "navy": "Navy",
    "party": "Democratic Party (United States)",
    "senate": "Senate",
    "service": "Secret Service",
    "force": "Air Force",
}
# "The Georgia Senate race" is for the US Senate.
_CONTESTS = {"candidate", "campaign", "district", "election", "primary", "race", "runoff", "seat"}
# Capitalised words that stand beside a name without making a longer one.
_BEFORE = TITLES | lexicon.OWNERS | lexicon.LEAD_INS | lexicon.CALENDAR | lexicon.ROLES
_BEFORE |= {"anti", "elect", "pro", "team", "the"}
_AFTER = TITLES | PARTY_WORDS | lexicon.RETINUE | lexicon.CALENDAR | lexicon.ROLES
_AFTER |= {"acting", "congressional", "deputy", "head", "i", "majority", "minority", "presidential"}
_AFTER |= {"press", "primary", "jr", "sr", "vice"}


def title_before(sentence: Sentence, start: int) -> str:
    """The title that comes straight before a token, as its key, or nothing."""
    position = start - 1
    if (key := sentence.key(position)) == "elect":
        key = sentence.key(position := position - 2)
    if sentence.word(position - 1) == "of" and sentence.key(position - 2) in (
        "secretary",
        "minister",
    ):
        return sentence.key(position - 2) if has_capital(sentence.word(position)) else ""
    if key == "president" and "vice" in (sentence.key(position - 1), sentence.key(position - 2)):
        return "vp"
    if key in ("gov", "governor") and sentence.key(position - 1) in ("lt", "lieutenant"):
        return "ltgov"
    return key if key in TITLES else ""


def _title_of_list(sentence: Sentence, start: int) -> str:
    """The title that a later name in "Sens. A B (D-Ohio), C D and E F" shares."""
    if sentence.word(start - 1) in ("and", ","):
        for word in reversed(sentence.words[max(start - _LONGEST_LIST, 0) : start]):
            if fold(word) in _PLURAL_TITLES:
                return fold(word)
            if word.islower() and word not in ("and", "of"):
                break
    return ""


def cues_of(sentence: Sentence, start: int, end: int) -> set[str]:
    """What the words around a person's name say of them: titles, offices and PARTISAN."""
    title = title_before(sentence, start) or _title_of_list(sentence, start)
    cues = {lexicon.OFFICES.get(title, title)} if title else set()
    before = sentence.words[max(start - 3, 0) : start]
    after = sentence.words[end : end + 7]
    if after and after[0] in (",", "("):
        cues.update(lexicon.OFFICES[word] for word in after if word in lexicon.OFFICES)
        before += after[:4]
        if len(after) > 1 and after[1].partition("-")[0] in ("D", "R"):
            cues.add(PARTISAN)
    if not PARTY_WORDS.isdisjoint(map(fold, before)):
        cues.add(PARTISAN)
    return cues


def is_private(sentence: Sentence, word: Word) -> bool:
    """Whether a surname is described as no public figure's: "Mrs. Roe, a librarian"."""
    title = title_before(sentence, word.start)
    if title and title not in _GENDERS:
        return False
    link, opening = sentence.word(word.end), sentence.word(word.end + 1)
    start = word.start - bool(title)
    if title and link == "," and opening.isdigit() and len(opening) < 3:
        description = sentence.words[word.end + 1 : word.end + 3 + _LONGEST_DESCRIPTION]
    elif link in (",", "is", "was") and (opening in _DETERMINERS or (title and opening == "who")):
        # In "They thanked Roe, a rare step", it is not Roe who is described.
        is_subject = sentence.opens_clause(start) or sentence.word(start - 1) in lexicon.SPEECH
        if not (title or (is_subject and link == ",")):
            return False
        following = sentence.words[word.end + 2 : word.end + 2 + _LONGEST_DESCRIPTION]
        description = list(takewhile(lambda one: one not in (",", "."), following))
    else:
        start -= sentence.word(start - 1) == ","
        if not (
            title and sentence.key(start - 2) in _OWNING and sentence.word(start - 1).islower()
        ):
            return False
        description = [sentence.word(start - 1)]
    return bool(description) and _PUBLIC.isdisjoint(map(fold, description))


def is_medium(sentence: Sentence, word: Word) -> bool:
    """Words written "on Twitter", or in "a Facebook post", do not speak of the company."""
    if word.key not in _PLATFORMS or (after := sentence.word(word.end)) in POSSESSIVES:
        return False
    return sentence.word(word.start - 1) in ("on", "via") or after in _POSTINGS


def gender_shown(sentence: Sentence, title: str, end: int) -> str:
    """By "Mrs." before a surname, or by "said she" or "and her" after it."""
    verb = sentence.word(end)
    if title in _GENDERS or not (verb == "and" or verb in lexicon.SPEECH):
        return _GENDERS.get(title, "")
    pronoun = sentence.word(end + 1 + (sentence.word(end + 1) == "that"))
    is_subject = verb not in ("and", "told", "asked")
    is_own = (is_subject and pronoun in ("he", "she")) or (
        verb == "and" and pronoun in ("his", "her")
    )
    return _GENDERS[pronoun] if is_own else ""


def foreign_body(sentence: Sentence, start: int, end: int, known: Gazetteer) -> str | None:
    """The US body that is not meant in "Nigeria's Senate" or "the ruling Democratic Party"."""
    words, after = sentence.words[start:end], sentence.word(end).lower()
    if sentence.is_headline or "White" in words:
        return None
    body = next((key for key in map(fold, words) if key in US_BODIES), "")
    start -= 3 * (sentence.word(start - 1) in ("controlled", "dominated", "led"))
    before = sentence.word(start - 1 - (sentence.word(start - 1) in POSSESSIVES))
    if body not in US_BODIES or US_BODIES[body].split()[0] not in words:
        return None
    if body == "party":
        is_foreign = before in ("ruling", "opposition")
    else:
        owners = (before, words[0], words[-1], sentence.word(end + 1) if after == "of" else "")
        is_foreign = any(map(known.is_place, owners)) and after not in _CONTESTS
        is_foreign |= before.lower() == "state"
        is_foreign |= body == "congress" and after in ("party", "leader", "mp", "mla")
    return US_BODIES[body] if is_foreign else None


def local_department(sentence: Sentence, start: int, end: int, known: Gazetteer) -> str | None:
    """The federal department that is not meant in "Ohio's Department of Education"."""
    owner = sentence.word(start - 1 - (sentence.word(start - 1) in POSSESSIVES))
    if known.is_place(sentence.words[start]) and end - start > 2:
        start += 1
    elif not (owner in ("city", "county", "state") or known.is_place(owner)):
        return None
    federal = known.entities.get(alias_key(sentence.text(start, end)))
    return federal.title if federal and federal.title in known.sides else None


def is_thing(sentence: Sentence, start: int, end: int) -> bool:
    """Whether what looks like a person's name is a place's, a party's or a band's."""
    after, before = sentence.word(end), sentence.word(start - 1)
    if after in POSSESSIVES and sentence.word(end + 1) in _NAMED_AFTER:
        return not sentence.is_headline
    if before == "The" and end - start > 1:
        return not (sentence.is_headline or sentence.opens_clause(start - 1))
    return after in _THINGS and (end - start > 1 or fold(before) in TITLES)


def shows_organisation(sentence: Sentence, word: Word) -> bool:
    """Whether an acronym or a brand has a spokesman, or any word has what only a firm has."""
    end = word.end + (sentence.word(word.end) in POSSESSIVES)
    if not (word.text.isupper() or word.text.count("-") > 1):
        return sentence.word(end) in FIRM_WORDS
    before = set(sentence.words[max(word.start - 3, 0) : word.start])
    after = sentence.words[end : end + (3 if end > word.end else 1)]
    has_staff = not lexicon.STAFF.isdisjoint(map(fold, after))
    has_staff |= bool(before & lexicon.STAFF and before & {"at", "for", "of"})
    has_staff |= "-" in word.text and sentence.word(end) in _BRAND_WORDS
    return word.key.isalpha() and (
        has_staff or (word.text.isupper() and sentence.word(word.end) in lexicon.SPEECH)
    )


def is_inside_name(sentence: Sentence, word: Word, known: Gazetteer, is_body: bool = False) -> bool:
    """As the person is in "Consumer Price Index", and the body in "Apple Valley"."""
    if sentence.is_headline:
        before, after = sentence.key(word.start - 1), sentence.key(word.end)
        is_thing = after in lexicon.OTHER_HEADS and after not in lexicon.VERB_HEADS
        is_given = before in lexicon.GIVEN_NAMES and before not in known.ordinary and not is_body
        return is_thing or is_given or (before in lexicon.PLACE_OPENERS and before != "new")
    after, before = sentence.word(word.end), sentence.word(word.start - 1)
    if (has_capital(after) or after == "of") and _goes_on(sentence, word, known, is_body):
        return True
    return has_capital(before) and _began_earlier(sentence, word, known, is_body)


def _goes_on(sentence: Sentence, word: Word, known: Gazetteer, is_body: bool) -> bool:
    after, is_party = sentence.word(word.end), word.key in PARTY_WORDS
    if after == "of" and is_body and not (word.text.isupper() or is_party):
        return has_capital(sentence.word(word.end + 1))
    if (
        after.islower()
        or not has_capital(after)
        or fold(after) in _AFTER
        or word.end in sentence.named
    ):
        return False
    if is_body and sentence.key(word.end + 1) in TITLES:
        return False
    following = known.lookup(after)
    return not following or (following.kind == "other" and not is_party)


def _began_earlier(sentence: Sentence, word: Word, known: Gazetteer, is_body: bool) -> bool:
    before = sentence.word(word.start - 1)
    if before in lexicon.FUNCTION_WORDS or fold(before) in _BEFORE:
        return False
    if word.key in PARTY_WORDS:
        return fold(before) in lexicon.PARTY_PREFIXES
    previous = known.lookup(before)
    if kind := sentence.named.get(word.start - 1) or (previous and previous.kind):
        return kind == "other" and is_body and not word.text.isupper()
    if fold(before) in known.claimants if is_body else title_before(sentence, word.start):
        return False
    is_word = fold(before) in known.ordinary or before.endswith(("ing", "ed", "ly"))
    return not (is_word and sentence.opens_clause(word.start - 1))


def is_personal(sentence: Sentence, word: Word, known: Gazetteer) -> bool:
    """Whether a word stands where a person's name could."""
    is_place = sentence.key(word.start - 1) in ("in", "near", "outside")
    is_place &= sentence.word(word.end) not in POSSESSIVES
    return not (is_place or is_inside_name(sentence, word, known))
