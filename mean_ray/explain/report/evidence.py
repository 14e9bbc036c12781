"""The data in a report's page: figures from every article, and sentences from as many as fit."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from itertools import chain
from textwrap import shorten
from typing import Any

import numpy as np

from mean_ray.corpus.hosts import is_url
from mean_ray.explain.report.estimates import Estimate
from mean_ray.explain.report.findings import FEWEST_TO_RANK, Coverage, Findings, Story
from mean_ray.explain.report.notes import Quotes
from mean_ray.explain.report.tally import Judged

MOST_ARTICLES = 3000
MOST_OUTLETS, MOST_STORIES = 500, 300
GRID_NAMES, GRID_OUTLETS = 40, 24
_SENTENCES_A_NAME = 3
_NAMES_A_DIFFERENCE = 5
_LEMMAS = 5
_LONGEST_SENTENCE, _LONGEST_TITLE = 800, 200


@dataclass(frozen=True)
class Evidence:
    """Outlets, names and stories are known to the page by their places in these lists."""

    findings: Findings

    @cached_property
    def outlets(self) -> dict[str, int]:
        """The largest, and any other that a finding names."""
        findings, ends = self.findings, (name for one in self.names for name in one.ends())
        shown = [*findings.outlets[:MOST_OUTLETS], *findings.ranking[:1], *findings.ranking[-1:]]
        names = dict.fromkeys([*(one.name for one in shown), *ends])
        return {name: place for place, name in enumerate(names)}

    @cached_property
    def names(self) -> list[Coverage]:
        asked = {name for names in self.findings.followed.values() for name in names}
        return [*self.findings.coverage.values()][: GRID_NAMES + len(asked)]

    @cached_property
    def stories(self) -> list[Story]:
        return self.findings.stories[:MOST_STORIES]

    @cached_property
    def articles(self) -> dict[int, dict[str, Any]]:
        """By their places among the judged."""
        chosen, listed = self._sample(), {one.subject.name for one in self.names}
        stories = {n: place for place, story in enumerate(self.stories) for n in story.numbers}
        compared = {n: self._compared(one) for one in self.stories for n in (one.low, one.high)}
        everything = zip(self.findings.judged, self.findings.tally.quotes, strict=True)
        return {
            n: _article(judged, quotes, listed.union(compared.get(n, ())))
            | {"story": stories.get(n), "period": self.findings.periods[n]}
            for n, (judged, quotes) in enumerate(everything)
            if n in chosen
        }

    def data(self) -> dict[str, Any]:
        findings, timeline = self.findings, self.findings.timeline
        outlets = {outlet.name: outlet for outlet in findings.outlets}
        return {
            "scale": findings.tally.scale._asdict(),
            "labels": findings.tally.labels,
            "fewest": FEWEST_TO_RANK,
            "gridOutlets": GRID_OUTLETS,
            "outlets": [
                {"name": one.name, "score": _figures(one.score), "plain": round(one.plain_score, 3)}
                | {"labels": [one.labels[label] for label in findings.tally.labels]}
                for one in map(outlets.__getitem__, self.outlets)
            ],
            "periods": timeline.with_gaps() if timeline.periods else [],
            "overTime": {key: _figures(findings.over_time[key]) for key in timeline.periods},
            "names": [*map(self._name, self.names)],
            "stories": [*map(self._story, self.stories)],
            "articles": [{"number": n, **article} for n, article in self.articles.items()],
        }

    def _columns(self, coverage: Coverage) -> Iterator[str | None]:
        """None, for all the articles, and then the outlets that have a cell for this name."""
        tones, grid = coverage.tones, [*self.outlets][:GRID_OUTLETS]
        sure = [
            key for key in self.outlets if key in tones and tones[key].articles >= FEWEST_TO_RANK
        ]
        most = nlargest(GRID_OUTLETS, sure, key=lambda outlet: tones[outlet].articles)
        return filter(tones.__contains__, dict.fromkeys([None, *grid, *most, *coverage.ends()]))

    def _name(self, coverage: Coverage) -> dict[str, Any]:
        name, lemmas = coverage.subject.name, self.findings.lemmas
        cells: dict[str | None, dict[str, Any]] = {
            outlet: {"tone": _figures(coverage.tones[outlet]), "overTime": {}}
            for outlet in self._columns(coverage)
        }
        for (outlet, period), tone in coverage.over_time.items():
            if outlet in cells:
                cells[outlet]["overTime"][period] = _figures(tone)
        return {
            "name": name,
            "cells": {self.outlets[key] if key else "all": cell for key, cell in cells.items()},
            "words": [
                [one.lemma for one in lemmas.get((name, label), ()) if one.articles > 1][:_LEMMAS]
                for label in self.findings.tally.labels
            ],
        }

    def _story(self, story: Story) -> dict[str, Any]:
        return {
            **story._asdict(),
            "name": _short(story.name, _LONGEST_TITLE),
            "numbers": len(story.numbers),
            "scores": [round(self.findings.judged[n].score, 2) for n in _spaced(story.numbers, 40)],
            "names": self._compared(story),
        }

    def _compared(self, story: Story) -> list[str]:
        """The names that set its two articles apart, and the main ones that both have."""
        only_low, only_high, in_tone = self.findings.differences(story)
        low, high = (self.findings.judged[n].names for n in (story.low, story.high))
        shared = [name for name in low if name in high][:2]
        kinds = (in_tone, shared, only_low, only_high)
        return [*dict.fromkeys(name for names in kinds for name in names[:_NAMES_A_DIFFERENCE])]

    def _sample(self) -> set[int]:
        """Everything that can be clicked keeps its two extremes, and as many between as fit."""
        findings, judged = self.findings, self.findings.judged
        if len(judged) <= MOST_ARTICLES:
            return set(range(len(judged)))

        def by_score(numbers: Iterable[int]) -> list[int]:
            return sorted(numbers, key=lambda n: judged[n].score)

        periods: dict[str | None, list[int]] = {period: [] for period in findings.over_time}
        for number in by_score(range(len(judged))):
            periods[findings.periods[number]].append(number)
        groups = [*periods.values(), *(story.numbers for story in self.stories)]
        groups += [by_score(one.numbers) for one in findings.outlets if one.name in self.outlets]
        for coverage in self.names:
            name = coverage.subject.name
            tones = {n: judged[n].names[name].tone for n in coverage.numbers[None]}
            cells = map(coverage.numbers.__getitem__, self._columns(coverage))
            groups += [sorted(numbers, key=tones.__getitem__) for numbers in cells]
        needed = {n for story in self.stories for n in (story.low, story.high)}
        needed |= {one.number for one in chain(*findings.tally.extremes.values())}
        for size in (500, 200, 100, 50, 30, 20, 12, 8, 5, 3, 2):
            chosen = needed.union(*(_spaced(group, size) for group in groups))
            if len(chosen) <= MOST_ARTICLES:
                break
        return chosen


def _article(judged: Judged, quotes: Quotes, listed: set[str]) -> dict[str, Any]:
    places: dict[int, int] = {}

    def place(sentence: int) -> int:
        return places.setdefault(sentence, len(places))

    article, names = judged.article, []
    weightiest = [(place(n), float(f"{force:.2g}")) for n, force in quotes.weightiest.items()]
    for name in filter(listed.__contains__, judged.names):
        (tone, mentions), tones = judged.names[name], quotes.tones[name]
        # First come those that did most to give it its tone.
        telling = sorted(tones, key=tones.__getitem__, reverse=tone >= 0)[:_SENTENCES_A_NAME]
        names.append(
            {
                "name": name,
                "tone": round(tone, 3),
                "mentions": mentions,
                "spellings": sorted(quotes.spellings[name]),
                "quotes": [(place(n), round(tones[n], 2)) for n in telling],
            }
        )
    return {
        "title": _short(article.title or f"Article {article.id}", _LONGEST_TITLE),
        "outlet": judged.outlet,
        "date": article.date,
        "url": article.url if article.url and is_url(article.url) else None,
        "label": judged.label,
        "score": round(judged.score, 3),
        "weightiest": weightiest,
        "names": names,
        "sentences": [_short(quotes.sentences[n], _LONGEST_SENTENCE) for n in places],
    }


def _spaced(numbers: list[int], most: int) -> list[int]:
    places = np.linspace(0, len(numbers) - 1, min(most, len(numbers))).round().astype(int)
    return [numbers[place] for place in places]


def _figures(estimate: Estimate) -> list[float | None]:
    return [None if figure is None else round(figure, 3) for figure in estimate]


def _short(text: str, most: int) -> str:
    return text if len(text) <= most else shorten(text, most, placeholder=" …")
