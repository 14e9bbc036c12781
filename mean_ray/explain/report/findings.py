"""Where each outlet stands, how each treats each name, and who told one story differently."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from mean_ray.evaluation.tally import wilson_interval
from mean_ray.explain.about import is_meant
from mean_ray.explain.report.dates import Timeline
from mean_ray.explain.report.estimates import Estimate, Key, means_by, without_story_effects
from mean_ray.explain.report.lemmas import Rankings, rankings
from mean_ray.explain.report.stories import group_stories
from mean_ray.explain.report.tally import Judged, Subject, Tally

FEWEST_TO_RANK = 5
LISTED = 100
# A tone that differs by this much between two articles is worth reading.
DIFFERENT_TONE = 0.2


class Outlet(NamedTuple):
    """`numbers` are its articles' places among the judged. `score` allows for their stories."""

    name: str
    numbers: list[int]
    labels: Counter[str]
    score: Estimate
    plain_score: float

    def share(self, label: str) -> float:
        return self.labels[label] / len(self.numbers)

    def interval(self, label: str) -> tuple[float, float]:
        return wilson_interval(self.share(label), len(self.numbers))


class Coverage(NamedTuple):
    """Of one name. An outlet of None stands for all the articles."""

    subject: Subject
    numbers: dict[str | None, list[int]]
    tones: dict[str | None, Estimate]
    # By outlet and period.
    over_time: dict[tuple[str | None, str], Estimate]

    def ends(self) -> list[str]:
        """The outlets that are most surely the coolest and the warmest, if there are two."""
        tones = {k: one for k, one in self.tones.items() if k and one.articles >= FEWEST_TO_RANK}
        if len(tones) < 2:
            return []
        coolest = min(tones, key=lambda outlet: tones[outlet].high or 0)
        warmest = max(sorted(tones.keys() - {coolest}), key=lambda outlet: tones[outlet].low or 0)
        return sorted([coolest, warmest], key=lambda outlet: tones[outlet].mean)


class Story(NamedTuple):
    """`low` and `high` differ most, and are from two outlets if the story has two."""

    name: str
    numbers: list[int]
    outlets: int
    low: int
    high: int
    spread: float


class Differences(NamedTuple):
    """The names of a story's two articles, the most telling first."""

    only_low: list[str]
    only_high: list[str]
    in_tone: list[str]


@dataclass(frozen=True)
class Findings:
    """`about` has each name that the user asked for, with what the model takes it for."""

    tally: Tally
    about: Mapping[str, list[str]]
    finds_stories: bool

    @property
    def judged(self) -> list[Judged]:
        return self.tally.judged

    @cached_property
    def timeline(self) -> Timeline:
        return self.tally.calendar.timeline()

    @cached_property
    def periods(self) -> list[str | None]:
        """Of each article."""
        return [one.written and self.timeline.period_of.get(one.written) for one in self.judged]

    @cached_property
    def over_time(self) -> dict[str | None, Estimate]:
        return means_by(self.periods, [one.score for one in self.judged], self.tally.scale.least)

    @cached_property
    def outlets(self) -> list[Outlet]:
        """From the most articles to the fewest."""
        names, scores = [one.outlet for one in self.judged], [one.score for one in self.judged]
        stories = [("alone", n) if key is None else key for n, key in enumerate(self._story_keys)]
        adjusted = without_story_effects(scores, names, stories)
        estimates = means_by(names, adjusted, self.tally.scale.least)
        outlets = [
            Outlet(
                name,
                numbers,
                Counter(self.judged[n].label for n in numbers),
                estimates[name],
                fmean(scores[n] for n in numbers),
            )
            for name, numbers in _grouped(enumerate(names)).items()
            if name
        ]
        return sorted(outlets, key=lambda one: (-len(one.numbers), one.name))

    @cached_property
    def ranking(self) -> list[Outlet]:
        """Those with enough articles, from the low end of the scale to the high."""
        enough = (one for one in self.outlets if len(one.numbers) >= FEWEST_TO_RANK)
        return sorted(enough, key=lambda one: one.score.mean)

    @cached_property
    def entities(self) -> list[Subject]:
        return _most_discussed(self.tally.entities.values())

    @cached_property
    def pairs(self) -> list[Subject]:
        return _most_discussed(self.tally.pairs.values())

    @cached_property
    def lemmas(self) -> Rankings:
        articles = zip((one.label for one in self.judged), self.tally.uses, strict=True)
        return rankings(articles, {*self.coverage, *(one.name for one in self.pairs[:LISTED])})

    @cached_property
    def followed(self) -> dict[str, list[str]]:
        """The entities found for each of `about`."""
        return {
            asked: [one.name for one in self.entities if is_meant(asked, meant, one.name, one.kind)]
            for asked, meant in self.about.items()
        }

    @cached_property
    def coverage(self) -> dict[str, Coverage]:
        """For the names that were asked for, and then the most discussed."""
        asked = [name for names in self.followed.values() for name in names]
        naming: dict[str, list[int]] = {
            name: [] for name in [*asked, *(one.name for one in self.entities[:LISTED])]
        }
        for number, article in enumerate(self.judged):
            for name in filter(naming.__contains__, article.names):
                naming[name].append(number)
        return {name: self._coverage(name, numbers) for name, numbers in naming.items()}

    @cached_property
    def stories(self) -> list[Story]:
        """Those of several articles. Those of several outlets come first, the widest leading."""
        groups = _grouped(enumerate(self._story_keys)).items()
        stories = [self._story(own) for key, own in groups if key is not None and len(own) > 1]
        return sorted(stories, key=lambda one: (one.outlets < 2, -one.spread))

    def differences(self, story: Story) -> Differences:
        low, high = self.judged[story.low].names, self.judged[story.high].names
        gaps = {name: abs(low[name].tone - high[name].tone) for name in low if name in high}
        widest = sorted(gaps, key=gaps.__getitem__, reverse=True)
        return Differences(
            [name for name in low if name not in high],
            [name for name in high if name not in low],
            [name for name in widest if gaps[name] >= DIFFERENT_TONE],
        )

    @cached_property
    def _story_keys(self) -> Sequence[Hashable]:
        if not self.finds_stories:
            return [one.story for one in self.judged]
        days = [one.written and self.timeline.day_of.get(one.written) for one in self.judged]
        return group_stories(self.tally.terms, [day.toordinal() if day else None for day in days])

    def _story(self, numbers: list[int]) -> Story:
        judged = self.judged
        numbers = sorted(numbers, key=lambda n: judged[n].score)
        first, last = numbers[0], numbers[-1]
        pairs = [*((first, n) for n in numbers[1:]), *((n, last) for n in numbers[:-1])]
        _, spread, low, high = max(
            (judged[a].outlet != judged[b].outlet, judged[b].score - judged[a].score, a, b)
            for a, b in pairs
        )
        middle = judged[numbers[len(numbers) // 2]]
        name = middle.story or middle.article.title or f"The story of article {middle.article.id}"
        outlets = {judged[n].outlet for n in numbers} - {None}
        return Story(name, numbers, len(outlets), low, high, spread)

    def _coverage(self, name: str, numbers: list[int]) -> Coverage:
        own = [(n, outlet) for n in numbers if (outlet := self.judged[n].outlet)]
        rows: list[tuple[int, str | None]] = [*((n, None) for n in numbers), *own]
        tones = {n: self.judged[n].names[name].tone for n in numbers}
        dated = [(n, (outlet, period)) for n, outlet in rows if (period := self.periods[n])]
        return Coverage(
            self.tally.entities[name],
            _grouped(rows),
            means_by([outlet for _, outlet in rows], [tones[n] for n, _ in rows]),
            means_by([key for _, key in dated], [tones[n] for n, _ in dated]),
        )


def _grouped(rows: Iterable[tuple[int, Key]]) -> dict[Key, list[int]]:
    groups = defaultdict(list)
    for number, key in rows:
        groups[key].append(number)
    return dict(groups)


def _most_discussed(subjects: Iterable[Subject]) -> list[Subject]:
    return sorted(subjects, key=lambda one: (-one.articles, -one.mentions, one.name))
