"""What a report keeps of each article, as it is read."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from heapq import nlargest
from typing import NamedTuple, Self

import numpy as np

from mean_ray.answers import has_sides
from mean_ray.corpus.article import Article
from mean_ray.corpus.dates import Written
from mean_ray.corpus.seen import Seen, outlet_name
from mean_ray.explain.explanation import Explainer
from mean_ray.explain.report.dates import Calendar
from mean_ray.explain.report.stories import Terms, terms_of
from mean_ray.storage import Spool
from mean_ray.systems.attribution import Attribution, by_sentence

EXTREMES = 20
CLOSE_CALL = 0.1
WEIGHTIEST = 3
_MOST_REASONS = 50
_NUMBER = re.compile(r"\d[\d,]*")


class Scale(NamedTuple):
    """From left at -1 to right at 1; for a model without sides, its first label's probability."""

    low: str
    high: str
    least: int

    @classmethod
    def of(cls, labels: Sequence[str]) -> Self:
        if has_sides(labels):
            return cls("left", "right", -1)
        return cls(labels[1] if len(labels) == 2 else f"not {labels[0]}", labels[0], 0)

    def position(self, probabilities: dict[str, float]) -> float:
        return probabilities[self.high] - (probabilities[self.low] if self.least else 0)

    def is_high(self, score: float) -> bool:
        return score > (self.least + 1) / 2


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


class Quotes(NamedTuple):
    """An article's sentences that a report may show, by their number in it."""

    sentences: dict[int, str]
    # Those that count most toward its end of the scale.
    weightiest: list[int]
    # By name: the tone of each sentence that refers to it, and the ways in which it is written.
    tones: dict[str, dict[int, float]]
    spellings: dict[str, set[str]]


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
    """It holds some kilobytes for each article. Their sentences wait on disk, in `quotes`."""

    def __init__(self, labels: list[str], seen: Seen, quotes: Spool[Quotes]) -> None:
        ends = {"left": -1, "right": 1} if has_sides(labels) else {}
        self.labels = sorted(labels, key=lambda label: ends.get(label, 0))
        self.scale, self.quotes, self._seen = Scale.of(labels), quotes, seen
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

    def add(self, attribution: Attribution, story: str | None = None) -> None:
        article, label = attribution.document.article, attribution.prediction["label"]
        probabilities = attribution.prediction["probabilities"]
        first, second = nlargest(2, probabilities.values())
        self.close_calls += first - second < CLOSE_CALL
        self.in_training += self._seen.has_article(article)
        score, names = self.scale.position(probabilities), self._add_subjects(attribution, label)
        self._add_extreme(attribution, label)
        self.quotes.append(self._quotes(attribution, score))
        self.terms.append(terms_of(attribution.document.tokens))
        self.places.append(len(self.judged))
        source = replace(article, text=""), outlet_name(article)
        written = self.calendar.add(article.date, label)
        self.judged.append(Judged(*source, written, story, label, probabilities, score, names))

    def _add_subjects(self, attribution: Attribution, label: str) -> dict[str, Treatment]:
        """Every entity, but only the pairs that the model read, as all would grow by the square."""
        names = {}
        for aspect, tone in attribution.tones.items():
            subjects = self.pairs if aspect.kind == "relation" else self.entities
            subject = subjects.setdefault(aspect.name, Subject(aspect.name, aspect.kind))
            subject.mentions += aspect.mentions
            subject.labels[label] += 1
            subject.tones[label] += tone.score
            if subjects is self.entities:
                names[subject.name] = Treatment(tone.score, aspect.mentions)
        return names

    def _add_extreme(self, attribution: Attribution, label: str) -> None:
        kept, probability = self.extremes[label], attribution.prediction["probabilities"][label]
        if len(kept) == EXTREMES and probability <= kept[-1].probability:
            return
        sentences = Explainer(attribution).sentences()
        favouring = [one for one in sentences if one["favours"] == label]
        sentence = max(favouring, key=lambda one: one["weight"])["text"] if favouring else ""
        # A wire story that many outlets ran would otherwise fill the list.
        if not any((one.probability, one.sentence) == (probability, sentence) for one in kept):
            kept.append(Extreme(probability, len(self.judged), sentence))
            kept.sort(key=lambda one: -one.probability)
            del kept[EXTREMES:]

    def _quotes(self, attribution: Attribution, score: float) -> Quotes:
        document, scale = attribution.document, self.scale
        tokens, spans = document.tokens, document.tokens.sentence_spans
        effects = by_sentence(attribution.word_effects, document).T
        pushes = scale.position(
            dict(zip(attribution.prediction["probabilities"], effects, strict=True))
        )
        agrees = (np.asarray(pushes) > 0) == scale.is_high(score)
        in_text = np.array(spans)[:, 0] >= len(document.article.title)
        ranked = np.argsort(-attribution.sentence_weights, kind="stable")
        weightiest = ranked[(agrees & in_text)[ranked]][:WEIGHTIEST].tolist()
        entities = (one for one in attribution.tones.items() if one[0].kind != "relation")
        tones = {entity.name: tone.sentences for entity, tone in entities}
        spellings = defaultdict(set)
        for one in document.mentions:
            written = tokens.text[tokens.starts[one.start] : tokens.ends[one.end - 1]]
            spellings[one.entity].add(" ".join(written.split()))
        sentences = {
            number: " ".join(tokens.text[slice(*spans[number])].split())
            for number in set(weightiest).union(*tones.values())
        }
        return Quotes(sentences, weightiest, tones, spellings)
