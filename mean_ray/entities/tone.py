"""The tone of an article's wording around an entity, from VADER's lexicon.

It describes the words, not the entity, and does not tell the accuser from the accused.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

from vaderSentiment.vaderSentiment import N_SCALAR, NEGATE, SentimentIntensityAnalyzer, normalize

from mean_ray.answers import ToneLabel
from mean_ray.entities.aspects import Aspect
from mean_ray.entities.documents import Document
from mean_ray.entities.mentions import Mention
from mean_ray.entities.pronouns import PRONOUNS, may_be

NEUTRAL_BAND = 0.2
# Much of what VADER counts as positive ("support", "help", "win") is routine in political news.
POSITIVE_WEIGHT = 0.5
# Every aspect starts with this many neutral sentences, so that one remark cannot make it extreme.
PRIOR_SENTENCES = 10

_NEGATIONS = frozenset((*NEGATE, "n't", "no"))
_NEGATION_REACH = 3

# Model-written corrections to VADER for political news, on its scale of -4 to 4.
_CORRECTIONS = {
    -2.0: """
        accuse allegation assail backlash baseless berate bigot bigotry blast blunder bogus botch
        bungle castigate censure chastise chide controversial controversy corrupt corruption
        cronyism debunk decry demagogue denounce deride discredit disgrace divisive embattled
        erratic extremist false falsehood firestorm flounder gaffe hypocrisy hypocrite hypocritical
        improper inaccurate inappropriate incendiary indict indictment inept inflammatory lambaste
        misconduct mislead misled misstep outcry overreach pander rebuke scold setback slam smear
        stonewall stumble unconstitutional undermine unfit unfounded unpopular unsubstantiated
        uproar wrongdoing
    """,
    2.0: """
        acclaim bipartisan charismatic commend decency distinguished eloquent endorse hail laud
        principled qualified statesman steadfast tireless trailblazer
    """,
    0.0: """
        agreement allow asset benefit care certain clear create credit cut debt defense energy
        ensure hand increase intelligence interest join justice kind leave legal like lower matter
        natural no number party pay play please pretty safety security share significant special
        supreme top united value want well yes
    """,
}


@dataclass(frozen=True)
class Tone:
    """Scores run from -1 to 1. `sentences` has one for each that refers to the aspect, by index."""

    score: float
    sentences: dict[int, float]

    @property
    def label(self) -> ToneLabel:
        if abs(self.score) <= NEUTRAL_BAND:
            return "neutral"
        return "positive" if self.score > 0 else "negative"


class Tones:
    """Reads a document once, giving each sentiment word to the nearest entity in its sentence."""

    def __init__(self, document: Document) -> None:
        words = [piece.lstrip() for piece in document.tokens.pieces]
        named = {token: one for one in document.mentions for token in range(one.start, one.end)}
        in_title = int(document.tokens.starts.searchsorted(len(document.article.title)))
        self._totals: dict[str, dict[int, float]] = defaultdict(dict)

        references = _references(document, named)
        for sentence, bounds in enumerate(pairwise(document.tokens.sentence_bounds.tolist())):
            here = {token: references[token] for token in range(*bounds) if token in references}
            if not here:
                continue
            for entity in here.values():
                self._totals[entity][sentence] = 0.0
            for token, valence in _valences(words, range(*bounds), in_title):
                if token not in named:
                    for entity in _nearest(token, here):
                        self._totals[entity][sentence] += valence

    def toward(self, aspect: Aspect) -> Tone:
        """For a pair, the mean of the two's tones in the sentences that refer to both."""
        members = [self._totals.get(entity, {}) for entity in aspect.entities]
        totals = {
            sentence: sum(member[sentence] for member in members) / len(members)
            for sentence in members[0]
            if all(sentence in member for member in members)
        }
        score = math.tanh(sum(totals.values()) / (len(totals) + PRIOR_SENTENCES))
        return Tone(score, {sentence: normalize(total) for sentence, total in totals.items()})


def sentiment_of(word: str) -> float:
    """From -1 to 1, in any case of letters; 0 for a word that has none."""
    return _lexicon().get(word.lower(), 0.0) / 4


@cache
def _lexicon() -> dict[str, float]:
    # Among VADER's emoticons and slang are numbers and marks that mean nothing of the kind in news.
    vader = SentimentIntensityAnalyzer().lexicon
    return {word: valence for word, valence in vader.items() if word.isalpha()} | {
        form: valence
        for valence, words in _CORRECTIONS.items()
        for word in words.split()
        for form in _inflections(word, verbs_too=valence != 0)
    }


def _inflections(word: str, verbs_too: bool) -> list[str]:
    """More than English has. A plain word's others may have feeling: "care", but "caring"."""
    stem = f"{word[:-1]}i" if word.endswith("y") else word.removesuffix("e")
    forms = [word, f"{word}s", f"{stem}es"]
    if verbs_too:
        stems = (stem, word, word + word[-1])
        forms += [start + ending for start in stems for ending in ("ed", "ing", "ly")]
    return forms


def _references(document: Document, named: dict[int, Mention]) -> dict[int, str]:
    """The entity that each token refers to.

    A pronoun that is not resolved goes to the person last named, unless the gender is another.
    Leaving those out makes the tone agree less with BASIL's annotators.
    """
    references, person = {one.start: one.entity for one in document.pronouns}, None
    for token, word in enumerate(document.tokens.words):
        if mention := named.get(token):
            references[token] = mention.entity
            person = mention.entity if mention.kind == "person" else person
        elif person and (gender := PRONOUNS.get(word.lower())) and may_be(person, gender):
            references.setdefault(token, person)
    return references


def _valences(words: list[str], sentence: range, in_title: int) -> Iterator[tuple[int, float]]:
    """The sentiment words of a sentence. The title is the first `in_title` tokens."""
    lexicon = _lexicon()
    for token in sentence:
        if not (valence := lexicon.get(words[token].lower())):
            continue
        before = words[max(sentence.start, token - _NEGATION_REACH) : token]
        # A capital that its place doesn't explain marks a name: "Freedom Caucus", "Cold War".
        if words[token][0].isupper() and token >= in_title and before and before[-1] != '"':
            continue
        if not _NEGATIONS.isdisjoint(map(str.lower, before)):
            valence *= N_SCALAR
        yield token, valence * POSITIVE_WEIGHT if valence > 0 else valence


def _nearest(token: int, references: dict[int, str]) -> set[str]:
    least = min(abs(token - other) for other in references)
    return {references[other] for other in (token - least, token + least) if other in references}
