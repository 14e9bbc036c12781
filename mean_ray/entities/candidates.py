"""The capitalised phrases that recur in a corpus, and their entity types."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from mean_ray.entities.capitals import Run, Sentence, after_titles, read_sentences
from mean_ray.entities.lexicon import CONNECTORS, ORGANISATION_HEADS, SPEECH, TITLES
from mean_ray.entities.names import alias_key, fold
from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import PIPELINES, locate
from mean_ray.text.spacy_rules import STOP_WORDS
from mean_ray.text.tokens import Tokens

_EXAMPLES = 5
_CONTEXT_TOKENS = 7
_LONGEST_TOKENS = 9
# So many articles use the name that it earns all its examples.
WIDESPREAD = 30
_KINDS = {"PERSON": "person", "PER": "person", "ORG": "organisation"}
_NOT_A_NAME = ""


class Example(NamedTuple):
    """A name with a few words on each side; `start` and `end` are its characters in `text`."""

    text: str
    start: int
    end: int
    tokens: int


@dataclass
class Candidate:
    """A capitalised phrase that may be a name."""

    articles: int = 0
    titled: int = 0
    # How often a verb such as "said" follows, which it does only for people and organisations.
    speeches: int = 0
    spellings: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)

    def add_article(self, sentence: Sentence, start: int, end: int) -> None:
        """Notes the phrase's first use in one more article."""
        self.articles += 1
        self.titled += fold(sentence.word(start - 1)) in TITLES
        self.spellings[sentence.text(start, end)] += 1
        if len(self.examples) < _EXAMPLES:
            self.examples.append(_example(sentence, start, end))

    @property
    def spelling(self) -> str:
        return self.spellings.most_common(1)[0][0]

    @property
    def is_titled(self) -> bool:
        """Whether it often comes straight after a word such as "Senator"."""
        return self.titled >= max(2, self.articles / 4)


def find_ordinary_words(articles: Sequence[Tokens]) -> frozenset[str]:
    """Of the words ever seen with a capital, those that are common in lower case too."""
    lower: Counter[str] = Counter()
    upper: Counter[str] = Counter()
    for tokens in articles:
        lower.update({word for word in tokens.words if word.islower()})
        within_sentences = set()
        for sentence in read_sentences(tokens):
            for position in sentence.capitals:
                key = fold(sentence.words[position])
                upper[key] += 0
                if not (sentence.is_headline or sentence.opens_clause(position)):
                    within_sentences.add(key)
        upper.update(within_sentences)
    return frozenset(key for key, count in upper.items() if lower[key] > max(1, count / 2))


def find_candidates(articles: Sequence[Tokens], ordinary: frozenset[str]) -> dict[str, Candidate]:
    """The phrases that recur across articles, by alias key, the most widespread first."""
    candidates: dict[str, Candidate] = defaultdict(Candidate)
    for tokens in articles:
        seen = set()
        for sentence in read_sentences(tokens):
            for start, end in _phrases(sentence, ordinary):
                spelling = sentence.text(start, end)
                key = alias_key(spelling)
                candidates[key].speeches += sentence.word(end) in SPEECH
                if key not in seen:
                    seen.add(key)
                    candidates[key].add_article(sentence, start, end)
    recurring = [item for item in candidates.items() if item[1].articles > 1 and len(item[0]) > 1]
    return dict(sorted(recurring, key=lambda item: -item[1].articles))


def _phrases(sentence: Sentence, ordinary: frozenset[str]) -> Iterator[tuple[int, int]]:
    """Each run without its titles, and runs joined as in "Department of Justice"."""
    if sentence.is_headline:
        return
    runs = [_without_opening(sentence, run, ordinary) for run in sentence.runs()]
    runs = [run for run in runs if run]
    for index, run in enumerate(runs):
        name = run if run[-1].key in ORGANISATION_HEADS else after_titles(run)
        if name[-1].key not in TITLES or len(name) == 2:
            yield name[0].start, name[-1].end
        end = run[-1].end
        for following in runs[index + 1 : index + 3]:
            between = sentence.words[end : following[0].start]
            end = following[-1].end
            is_joined = between and between != ["the"] and CONNECTORS.issuperset(between)
            if not is_joined or end - run[0].start > _LONGEST_TOKENS or run[-1].key in TITLES:
                break
            if between != ["and"] or any(word.key in ordinary for word in following):
                yield run[0].start, end


def _without_opening(sentence: Sentence, run: Run, ordinary: frozenset[str]) -> Run:
    first = run[0]
    is_opening = first.key in ordinary and sentence.opens_clause(first.start)
    if not first.text.isupper() and first.key in STOP_WORDS:
        return run[1:]
    # Whether "Former" or "Bill" belongs to the name cannot be told here, so neither counts.
    return [] if is_opening or len(run) > _LONGEST_TOKENS else run


def _example(sentence: Sentence, start: int, end: int) -> Example:
    first = max(start - _CONTEXT_TOKENS, 0)
    last = min(end + _CONTEXT_TOKENS, len(sentence.words))
    name_end = len(sentence.text(first, end))
    name_start = name_end - len(sentence.text(start, end))
    return Example(sentence.text(first, last), name_start, name_end, last - first)


def type_entities(
    candidates: Mapping[str, Candidate], pipeline: str, budget: int
) -> dict[str, str]:
    """The kind that most examples give each candidate, for those that NER takes to be names."""
    examples = list(within_budget(candidates, budget))
    if not examples:
        return {}
    texts = (example.text.encode(errors="replace").decode() for _, example in examples)
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for (key, example), doc in zip(examples, load_ner(pipeline).pipe(texts), strict=True):
        votes[key][_kind(doc, example)] += 1
    winners = {key: counts.most_common(1)[0][0] for key, counts in votes.items()}
    return {key: kind for key, kind in winners.items() if kind != _NOT_A_NAME}


def within_budget(
    candidates: Mapping[str, Candidate], budget: int
) -> Iterator[tuple[str, Example]]:
    """A mistake costs more the more widespread the name is, so those get more examples."""
    for key, candidate in candidates.items():
        wanted = (
            _EXAMPLES if candidate.articles >= WIDESPREAD else 3 if candidate.articles >= 8 else 1
        )
        for example in candidate.examples[:wanted]:
            budget -= example.tokens
            if budget < 0:
                return
            yield key, example


def _kind(doc: Doc, example: Example) -> str:
    name = fold(example.text[example.start : example.end])
    for span in doc.ents:
        overlaps = span.start_char < example.end and example.start < span.end_char
        if overlaps and fold(span.text) in (name, f"the{name}", f"{name}s", f"the{name}s"):
            return _KINDS.get(span.label_, "other")
    return _NOT_A_NAME


# The entity recogniser has an encoder of its own, so it needs none of these.
_UNUSED = ("tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer")


def load_ner(name: str) -> Language:
    """The pipeline's tokeniser and entity recogniser, and nothing else."""
    if name not in PIPELINES:
        raise MeanRayError(f"{name!r} is not a spaCy pipeline; choose from {', '.join(PIPELINES)}")
    return spacy.load(locate(name), exclude=_UNUSED)
