"""What a report keeps of each article, as it is read."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nlargest
from typing import NamedTuple

from mean_ray.answers import has_sides
from mean_ray.corpus.article import Article
from mean_ray.corpus.dates import Written
from mean_ray.corpus.seen import outlet_name
from mean_ray.explain.report.dates import Calendar
from mean_ray.explain.report.lemmas import Uses
from mean_ray.explain.report.notes import Notes, Quotes, Scale
from mean_ray.explain.report.stories import Terms
from mean_ray.storage import Spool

EXTREMES = 20
CLOSE_CALL = 0.1
_MOST_REASONS = 50
_NUMBER = re.compile(r"\d[\d,]*")


class Treatment(NamedTuple):
    tone: float
    mentions: int


class Judged(NamedTuple):
    """`article` is kept without its text, and `story` is the one that the user gave."""

    article: Article
    outlet: str | None
    written: Written | None
    story: str | None
    label: str
    probabilities: dict[str, float]
    score: float
    names: dict[str, Treatment]


@dataclass
class Subject:
    """An entity or a pair. `labels` counts the articles naming it, and `tones` sums their tones."""

    name: str
    kind: str
    mentions: int = 0
    labels: Counter[str] = field(default_factory=Counter)
    tones: dict[str, float] = field(default_factory=partial(defaultdict, float))

    @property
    def articles(self) -> int:
        return self.labels.total()

    @property
    def tone(self) -> float:
        return sum(self.tones.values()) / self.articles

    def tone_in(self, label: str) -> float | None:
        return self.tones[label] / self.labels[label] if self.labels[label] else None


class Extreme(NamedTuple):
    """`number` is its place among the judged articles."""

    probability: float
    number: int
    sentence: str


@dataclass
class Refused:
    """Articles refused for one kind of reason, with the first as its example."""

    reason: str
    first_id: str
    articles: int = 0


class Tally:
    """It holds some kilobytes for each article. Their `quotes` and `uses` wait on disk."""

    def __init__(self, labels: list[str], quotes: Spool[Quotes], uses: Spool[Uses]) -> None:
        ends = {"left": -1, "right": 1} if has_sides(labels) else {}
        self.labels = sorted(labels, key=lambda label: ends.get(label, 0))
        self.scale, self.quotes, self.uses = Scale.of(labels), quotes, uses
        self.judged: list[Judged] = []
        self.terms: list[Terms] = []
        # In the input's order: a place in `judged`, or an article with the reason as its `error`.
        self.places: list[int | Article] = []
        self.calendar = Calendar()
        self.entities: dict[str, Subject] = {}
        self.pairs: dict[str, Subject] = {}
        self.extremes: dict[str, list[Extreme]] = {label: [] for label in self.labels}
        self.close_calls = self.in_training = 0
        self._refused: dict[str, Refused] = {}

    @property
    def refused(self) -> list[Refused]:
        return sorted(self._refused.values(), key=lambda one: -one.articles)

    def refuse(self, article: Article, reason: str) -> None:
        self.places.append(replace(article, text="", error=reason))
        kind = _NUMBER.sub("", reason)
        if kind not in self._refused and len(self._refused) >= _MOST_REASONS:
            kind = reason = "another reason"
        self._refused.setdefault(kind, Refused(reason, article.id)).articles += 1

    def add(self, article: Article, notes: Notes, story: str | None = None) -> None:
        label, probabilities = notes.label, notes.probabilities
        first, second = nlargest(2, probabilities.values())
        self.close_calls += first - second < CLOSE_CALL
        self.in_training += notes.in_training
        self._add_extreme(label, probabilities[label], notes.top_sentence)
        self.quotes.append(notes.quotes)
        self.uses.append(notes.uses)
        self.terms.append(notes.terms)
        self.places.append(len(self.judged))
        source = replace(article, text=""), outlet_name(article)
        written, names = self.calendar.add(article.date, label), self._add_subjects(notes)
        self.judged.append(
            Judged(*source, written, story, label, probabilities, notes.score, names)
        )

    def _add_subjects(self, notes: Notes) -> dict[str, Treatment]:
        """Every entity, but only the pairs that the model read, as all would grow by the square."""
        names = {}
        for name, kind, mentions, tone in notes.subjects:
            subjects = self.pairs if kind == "relation" else self.entities
            subject = subjects.get(name) or subjects.setdefault(name, Subject(name, kind))
            subject.mentions += mentions
            subject.labels[notes.label] += 1
            subject.tones[notes.label] += tone
            if subjects is self.entities:
                names[subject.name] = Treatment(tone, mentions)
        return names

    def _add_extreme(self, label: str, probability: float, sentence: str) -> None:
        kept = self.extremes[label]
        if len(kept) == EXTREMES and probability <= kept[-1].probability:
            return
        # A wire story that many outlets ran would otherwise fill the list.
        if not any((one.probability, one.sentence) == (probability, sentence) for one in kept):
            kept.append(Extreme(probability, len(self.judged), sentence))
            kept.sort(key=lambda one: -one.probability)
            del kept[EXTREMES:]
