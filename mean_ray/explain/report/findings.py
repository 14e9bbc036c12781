"""A finished tally, ranked: what both the page and the tables are made from."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, Self

from mean_ray.evaluation.tally import wilson_interval
from mean_ray.explain.report.dates import Timeline
from mean_ray.explain.report.lemmas import Lemmas, Rankings
from mean_ray.explain.report.tally import Subject, Tally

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
