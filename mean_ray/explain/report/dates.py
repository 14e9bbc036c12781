"""Articles' dates, counted by day, month or year."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Literal

import numpy as np

from mean_ray.corpus.dates import Written, read_date
from mean_ray.text.memo import Memo

Unit = Literal["day", "month", "year"]
Order = Literal["month/day/year", "day/month/year"]

_ISO_LENGTHS = {"day": 10, "month": 7, "year": 4}
_MOST_DAYS, _MOST_MONTHS = 31, 36
# Earlier dates are a database's stand-ins for none, such as 0001-01-01.
_EARLIEST = date(1800, 1, 1)
_DATES = Memo(read_date)


@dataclass(frozen=True)
class Timeline:
    """`periods` are in order, named in ISO form. `order` is how a date like 3/4/20 was read."""

    unit: Unit
    periods: dict[str, Counter[str]]
    order: Order | None
    missing: int
    unreadable: int
    ambiguous: int
    # Of each date that has only one.
    period_of: dict[Written, str]
    day_of: dict[Written, date]

    def with_gaps(self) -> list[str | None]:
        """Every period from the first to the last, with one None for a long run of empty ones."""
        first, last = np.datetime64(min(self.periods)), np.datetime64(max(self.periods))
        shown: list[str | None] = []
        every = map(str, np.arange(first, last + 1))
        for has_articles, run in groupby(every, self.periods.__contains__):
            names = list(run)
            shown += names if has_articles or len(names) <= 3 else [None]
        return shown


class Calendar:
    """Only the whole column shows whether the day or the month comes first, so it waits."""

    def __init__(self) -> None:
        self._counts: dict[Written, Counter[str]] = defaultdict(Counter)
        self._missing = self._unreadable = 0

    def add(self, text: str | None, label: str) -> Written | None:
        if not text or not text.strip():
            self._missing += 1
        elif _is_possible(written := _DATES[text]):
            self._counts[written][label] += 1
            return written
        else:
            self._unreadable += 1
        return None

    def timeline(self) -> Timeline:
        order, ambiguous = self._order(), 0
        meanings = {written: _meanings(written, order) for written in self._counts}
        unit = _unit([(min(meanings[one]), mix.total()) for one, mix in self._counts.items()])
        periods: dict[str, Counter[str]] = defaultdict(Counter)
        period_of = {}
        for written, labels in self._counts.items():
            period, *others = {day.isoformat()[: _ISO_LENGTHS[unit]] for day in meanings[written]}
            if others:
                ambiguous += labels.total()
            else:
                periods[period] += labels
                period_of[written] = period
        in_order = dict(sorted(periods.items()))
        day_of = {written: min(days) for written, days in meanings.items() if len(days) == 1}
        left_out = self._missing, self._unreadable, ambiguous
        return Timeline(unit, in_order, order, *left_out, period_of, day_of)

    def _order(self) -> Order | None:
        """None if no date shows the order, or if they contradict one another."""
        month_first = any(one.day_first is None for one in self._counts)
        if month_first == any(one.month_first is None for one in self._counts):
            return None
        return "month/day/year" if month_first else "day/month/year"


def _is_possible(written: Written) -> bool:
    # It is tomorrow somewhere.
    return any(day and _EARLIEST <= day <= date.today() + timedelta(days=1) for day in written)


def _meanings(written: Written, order: Order | None) -> set[date]:
    wanted = {"month/day/year": written[:1], "day/month/year": written[1:], None: written}[order]
    return {day for day in wanted if day}


def _unit(days: list[tuple[date, int]]) -> Unit:
    """By the span of the middle 98% of the articles, so that a stray date does not decide."""
    if not days:
        return "month"
    ordinals, weights = [day.toordinal() for day, _ in days], [count for _, count in days]
    first, last = np.quantile(ordinals, (0.01, 0.99), weights=weights, method="inverted_cdf")
    if last - first < _MOST_DAYS:
        return "day"
    return "month" if last - first < _MOST_MONTHS * 30.5 else "year"
