"""Real outlets' standing lines, to dress an article as another publisher's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from mean_ray.corpus.article import Article

LEAST_REPEATS = 5
EDGE_LINES = 2
# The reporter is made up.
_BYLINES = ("By Dana Whitlock, {}", "By Dana Whitlock | {}", "Dana Whitlock\n\n{}")


@dataclass(frozen=True)
class Masthead:
    outlet: str
    label: str | None
    header: list[str]
    footer: list[str]

    def dress(self, article: Article, rng: Random) -> Article:
        byline = rng.choice(_BYLINES).format(self.outlet)
        return replace(
            article, text="\n\n".join([byline, *self.header, article.text, *self.footer])
        )


def mastheads(articles: Iterable[Article]) -> list[Masthead]:
    """Found by repetition alone, so that the cleaning rules have no say in what is added."""
    headers: dict[str, Counter[str]] = defaultdict(Counter)
    footers: dict[str, Counter[str]] = defaultdict(Counter)
    labels: dict[str, Counter[str | None]] = defaultdict(Counter)
    for article in articles:
        lines = [line.strip() for line in article.text.splitlines() if line.strip()]
        outlet = str(article.outlet)
        headers[outlet].update(lines[:EDGE_LINES])
        footers[outlet].update(lines[-EDGE_LINES:])
        labels[outlet][article.label] += 1
    return [
        Masthead(outlet, labels[outlet].most_common(1)[0][0], _standing(headers[outlet]), footer)
        for outlet in sorted(footers)
        if (footer := _standing(footers[outlet]))
    ]


def dressed(articles: Iterable[Article], choices: Sequence[Masthead]) -> Iterator[Article]:
    """Each as from another outlet, with another label."""
    rng = Random(0)
    for article in articles:
        others = [
            one for one in choices if article.outlet != one.outlet and article.label != one.label
        ]
        yield rng.choice(others).dress(article, rng)


def _standing(lines: Counter[str]) -> list[str]:
    return [line for line, count in lines.most_common(EDGE_LINES) if count >= LEAST_REPEATS]
