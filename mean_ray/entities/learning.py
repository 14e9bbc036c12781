"""Learns an alias table from training text."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from mean_ray.entities import lexicon
from mean_ray.entities.aliases import AliasTable, Entity
from mean_ray.entities.candidates import (
    WIDESPREAD,
    Candidate,
    find_candidates,
    find_ordinary_words,
    type_entities,
)
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.knowledge import Knowledge
from mean_ray.entities.linker import AliasLinker
from mean_ray.entities.names import GLUED, PersonName, alias_key, fold
from mean_ray.text.spacy_rules import STOP_WORDS
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.tokens import Tokens

# The share of a short form's uses that one entity needs, to be assumed without an introduction.
_DOMINANCE = 0.7
# A word that is somebody's short form in this share of its articles names nothing else.
_PERSONAL_SHARE = 0.4
_NEVER_ALONE = lexicon.HEADS | lexicon.GIVEN_NAMES | lexicon.TITLES | lexicon.MONTHS_LIKE_NAMES


def learn_aliases(
    texts: Sequence[str], knowledge: Knowledge, pipeline: str, ner_words: int
) -> AliasTable:
    """Knowledge, extended with the names that recur in `texts`. NER reads at most `ner_words`."""
    articles = list(map(Tokenizer(), texts))
    ordinary = find_ordinary_words(articles)
    known = Gazetteer(AliasTable(), knowledge)
    candidates = find_candidates(articles, ordinary)
    # Known names are stored too, so that they keep the spelling under which they were trained.
    kept = [*knowledge.aliases.entities, *(key for key in candidates if key in known.entities)]
    entities = {key: known.entities[key] for key in kept}
    unknown = {
        key: phrase
        for key, phrase in candidates.items()
        if key not in entities and key not in known.claimants
    }
    kinds = type_entities(unknown, pipeline, ner_words)
    kinds |= {key: "other" for key, phrase in unknown.items() if _names_a_thing(phrase.spelling)}

    for key, candidate in unknown.items():
        if " " in candidate.spelling and not _is_compound(candidate, candidates):
            _add_phrase(entities, candidate, kinds.get(key), ordinary, known)
    given_names = _given_names(entities) - ordinary

    # Linking with whole names alone shows what each single word tends to stand for.
    usage = _short_forms(articles, AliasTable(entities, given_names, ordinary))
    for key, candidate in unknown.items():
        if " " in candidate.spelling:
            continue
        if entity := _meaning(candidate, kinds.get(key), usage[key], key.lower() in ordinary):
            entities.setdefault(key, entity)
    entities = known.vetted(entities) | {key: known.entities[key] for key in kept}
    return AliasTable(entities, given_names - entities.keys(), ordinary)


def _names_a_thing(spelling: str) -> bool:
    last = fold(spelling.split()[-1])
    return last in lexicon.OTHER_HEADS and " of " not in spelling


def _is_compound(candidate: Candidate, candidates: Mapping[str, Candidate]) -> bool:
    """Whether it only adds to a far commoner name, as "Trump White House" and "U.S. Senate" do."""
    words = candidate.spelling.split()

    def is_commoner(part: Sequence[str]) -> bool:
        other = candidates.get(alias_key(" ".join(part)))
        return other is not None and other.articles > 3 * candidate.articles

    first, last = fold(words[0]), fold(words[-1])
    if last in lexicon.HEADS | lexicon.SUFFIXES:
        return first == "us" and len(words) > 2 and is_commoner(words[1:])
    if last in ("administration", "campaign") and len(words) == 2:
        return is_commoner(words[:1])
    if first == "us" or first in lexicon.PARTY_WORDS:
        return is_commoner(words[:1]) and is_commoner(words[1:])
    opens_with_person = first in lexicon.GIVEN_NAMES and is_commoner(words[:2])
    return len(words) > 2 and (
        opens_with_person or (is_commoner(words[:1]) and is_commoner(words[1:]))
    )


def _add_phrase(
    entities: dict[str, Entity],
    candidate: Candidate,
    kind: str | None,
    ordinary: frozenset[str],
    known: Gazetteer,
) -> None:
    """Adds a name of several words, as another spelling of a more widespread one if it is."""
    spelling, key = candidate.spelling, alias_key(candidate.spelling)
    words = [fold(word) for word in spelling.split()]
    if _is_person(candidate, kind, ordinary):
        name = PersonName.of(spelling)
        givens = name.given_forms if candidate.is_titled else [name.given]
        earlier = (entities.get(given + name.surname + name.suffix) for given in givens)
        same = (one for one in earlier if one and name.middle_agrees(PersonName.of(one.title)))
        entity = known.find_person(spelling) or next(same, Entity(spelling, "person"))
        entities.setdefault(key, entity)
        if (plain := name.given + name.surname + name.suffix) not in known.entities:
            entities.setdefault(plain, entity)
    elif kind == "organisation" and words[-1] not in lexicon.PARTY_WORDS:
        entity = Entity(spelling, "organisation")
        if "department" in (words[0], words[-1]):
            field = "".join(word for word in words if word not in ("department", "of"))
            entity = entities.setdefault(f"departmentof{field}", entity)
            entities.setdefault(f"{field}department", entity)
        entities.setdefault(key, entity)
    elif kind == "other" and lexicon.PARTY_WORDS.isdisjoint(words):
        entities.setdefault(key, Entity(spelling, "other"))


def _is_person(candidate: Candidate, kind: str | None, ordinary: frozenset[str]) -> bool:
    """A title or a common given name outweighs NER, which often takes a person for a firm."""
    words, name = candidate.spelling.split(), PersonName.of(candidate.spelling)
    is_abbreviated = not name.suffix and (words[-1].isupper() or words[-1].endswith("."))
    if is_abbreviated or name.surname in lexicon.HEADS or name.given == name.surname:
        return False
    if name.given in lexicon.PARTY_WORDS or not lexicon.CONNECTORS.isdisjoint(words):
        return False
    if kind == "person":
        return not GLUED.search(words[-1])
    is_titled = candidate.is_titled and name.given not in ordinary
    has_given_name = name.given in lexicon.GIVEN_NAMES and name.given not in lexicon.PARTICLES
    return (is_titled or has_given_name) and not name.middle and name.surname not in ordinary


def _given_names(entities: Mapping[str, Entity]) -> frozenset[str]:
    """The words that begin more than one person's name."""
    people = {entity.title for entity in entities.values() if entity.kind == "person"}
    names = map(PersonName.of, people)
    counts = Counter(name.given for name in names if len(name.given) > 2)
    return frozenset(given for given, count in counts.items() if count > 1)


def _short_forms(articles: Sequence[Tokens], table: AliasTable) -> dict[str, Counter[Entity]]:
    """For each single word, in how many articles it stands for each entity named in full."""
    usage: dict[str, Counter[Entity]] = defaultdict(Counter)
    for tokens, mentions in zip(articles, AliasLinker(table).link(articles), strict=True):
        meanings = {
            alias_key("".join(tokens.words[start:end])): Entity(title, kind)
            for title, kind, start, end in mentions
            if " " in title
        }
        for key, entity in meanings.items():
            usage[key][entity] += 1
    return usage


def _meaning(
    candidate: Candidate, kind: str | None, usage: Counter[Entity], is_ordinary: bool
) -> Entity | None:
    """What a single word names in an article that gives no clue."""
    word = candidate.spelling
    if fold(word) in _NEVER_ALONE:
        return None
    if usage:
        usual, count = usage.most_common(1)[0]
        is_dominant = count > 2 and count >= _DOMINANCE * usage.total()
        may_be_place = kind == "other" and count < candidate.articles / 2
        if usual.kind == "organisation" and is_dominant and not may_be_place:
            return usual
        is_personal = kind == "person" or candidate.is_titled
        if is_personal or usage.total() >= _PERSONAL_SHARE * candidate.articles:
            return usual if is_dominant and not may_be_place else None
    if is_ordinary:
        is_organisation = kind == "organisation" and candidate.articles >= WIDESPREAD
        is_organisation &= fold(word) not in STOP_WORDS
    elif kind == "other":
        return Entity(word, "other")
    else:
        speaks = candidate.speeches > 1 and not candidate.is_titled
        is_organisation = kind == "organisation" or speaks
    return Entity(word, "organisation") if is_organisation else None
