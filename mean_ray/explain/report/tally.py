"""What a report counts, an article at a time, and the ranked findings that result."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nlargest
from typing import NamedTuple, Self

from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen, outlet_name
from mean_ray.evaluation.tally import wilson_interval
from mean_ray.explain.explanation import Explainer
from mean_ray.explain.report.dates import Calendar, Timeline
from mean_ray.explain.report.lemmas import Lemmas, Rankings
from mean_ray.systems.attribution import Attribution

EXTREMES = 20
CLOSE_CALL = 0.1
_MOST_REASONS = 50
_NUMBER = re.compile(r"\d[\d,]*")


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
    """`article` is kept without its text."""

    probability: float
    article: Article
    sentence: str


@dataclass
class Refused:
    """Articles refused for one kind of reason, with the first as its example."""

    reason: str
    first_id: str
    articles: int = 0


class Tally:
    """Its memory grows with the outlets, days, entities and pairs, and holds no article."""

    def __init__(self, labels: list[str], seen: Seen) -> None:
        self.labels, self._seen = labels, seen
        self.predicted: Counter[str] = Counter()
        self.outlets: dict[str, Counter[str]] = defaultdict(Counter)
        self.calendar = Calendar()
        self.entities: dict[str, Subject] = {}
        self.pairs: dict[str, Subject] = {}
        self.extremes: dict[str, list[Extreme]] = {label: [] for label in labels}
        self.without_outlet = self.close_calls = self.in_training = 0
        self._refused: dict[str, Refused] = {}

    @property
    def refused(self) -> list[Refused]:
        return sorted(self._refused.values(), key=lambda one: -one.articles)

    def refuse(self, article: Article, reason: str) -> None:
        kind = _NUMBER.sub("", reason)
        if kind not in self._refused and len(self._refused) >= _MOST_REASONS:
            kind = reason = "another reason"
        self._refused.setdefault(kind, Refused(reason, article.id)).articles += 1

    def add(self, attribution: Attribution) -> None:
        article, label = attribution.document.article, attribution.prediction["label"]
        first, second = nlargest(2, attribution.prediction["probabilities"].values())
        self.predicted[label] += 1
        self.close_calls += first - second < CLOSE_CALL
        self.in_training += self._seen.has_article(article)
        self.calendar.add(article.date, label)
        if outlet := outlet_name(article):
            self.outlets[outlet][label] += 1
        else:
            self.without_outlet += 1
        self._add_subjects(attribution, label)
        self._add_extreme(attribution, label)

    def _add_subjects(self, attribution: Attribution, label: str) -> None:
        """Every entity, but only the pairs that the model read, as all would grow by the square."""
        for aspect, tone in attribution.tones.items():
            subjects = self.pairs if aspect.kind == "relation" else self.entities
            subject = subjects.setdefault(aspect.name, Subject(aspect.name, aspect.kind))
            subject.mentions += aspect.mentions
            subject.labels[label] += 1
            subject.tones[label] += tone.score

    def _add_extreme(self, attribution: Attribution, label: str) -> None:
        kept, probability = self.extremes[label], attribution.prediction["probabilities"][label]
        if len(kept) == EXTREMES and probability <= kept[-1].probability:
            return
        sentences = Explainer(attribution).sentences()
        favouring = [one for one in sentences if one["favours"] == label]
        sentence = max(favouring, key=lambda one: one["weight"])["text"] if favouring else ""
        # A wire story that many outlets ran would otherwise fill the list.
        if not any((one.probability, one.sentence) == (probability, sentence) for one in kept):
            kept.append(
                Extreme(probability, replace(attribution.document.article, text=""), sentence)
            )
            kept.sort(key=lambda one: -one.probability)
            del kept[EXTREMES:]


SUBJECTS_WITH_LEMMAS = 100


class Outlet(NamedTuple):
    name: str
    labels: Counter[str]

    @property
    def articles(self) -> int:
        return self.labels.total()

    def share(self, label: str) -> float:
        return self.labels[label] / self.articles

    def interval(self, label: str) -> tuple[float, float]:
        return wilson_interval(self.share(label), self.articles)


@dataclass(frozen=True)
class Findings:
    """Outlets, entities and pairs run from the most articles to the fewest."""

    tally: Tally
    outlets: list[Outlet]
    timeline: Timeline
    entities: list[Subject]
    pairs: list[Subject]
    lemmas: Rankings

    @classmethod
    def of(cls, tally: Tally, lemmas: Lemmas) -> Self:
        outlets = [Outlet(*outlet) for outlet in tally.outlets.items()]
        outlets.sort(key=lambda one: (-one.articles, one.name))
        entities, pairs = _ranked(tally.entities.values()), _ranked(tally.pairs.values())
        leading = entities[:SUBJECTS_WITH_LEMMAS] + pairs[:SUBJECTS_WITH_LEMMAS]
        rankings = lemmas.rankings({subject.name for subject in leading})
        return cls(tally, outlets, tally.calendar.timeline(), entities, pairs, rankings)


def _ranked(subjects: Iterable[Subject]) -> list[Subject]:
    return sorted(subjects, key=lambda one: (-one.articles, -one.mentions, one.name))
