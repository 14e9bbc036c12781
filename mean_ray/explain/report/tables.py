"""The rows behind each part of a report, as CSV files and as one workbook."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

from mean_ray.corpus.article import Article
from mean_ray.corpus.tables import Row, never_a_formula, storable
from mean_ray.explain.report.estimates import Estimate
from mean_ray.explain.report.findings import LISTED, Findings
from mean_ray.explain.report.tally import Subject
from mean_ray.explain.report.workbook import EMPTY_CELL, Workbook, number_cell, text_cell

WORKBOOK = "tables.xlsx"
# Longer sheets are slow to write and to open.
SHEET_ROWS = 100_000
_DECIMALS = 4
_ROWS_AT_ONCE = 2000
_NAMES_IN_A_CELL = 10
_WIDTHS = {"sentence": 100, "title": 60, "story": 45, "reason": 60, "name": 28, "outlet": 24}


def write_tables(findings: Findings, folder: Path) -> list[Path]:
    """The CSV file of each table that has rows. The workbook is written beside them."""
    files = []
    with closing(Workbook(folder / WORKBOOK)) as book:
        for name, rows in _tables(findings).items():
            if (first := next(rows, None)) is not None:
                files.append(folder / f"{name}.csv")
                _write([*first], chain([first], rows), files[-1], book)
    return files


def _write(columns: list[str], rows: Iterator[Row], path: Path, book: Workbook) -> None:
    widths = [_WIDTHS.get(one.rpartition("_")[2], max(len(one) + 4, 12)) for one in columns]
    # Without the byte order mark, Excel garbles accents.
    with (
        path.open("w", encoding="utf-8-sig", newline="") as file,
        book.sheet(path.stem, [*map(storable, columns)], widths) as sheet,
    ):
        writer, count = csv.writer(file), 0
        writer.writerow(map(never_a_formula, columns))
        while some := [row.values() for row in islice(rows, _ROWS_AT_ONCE)]:
            texts, cells = zip(*map(_column, zip(*some, strict=True)), strict=True)
            writer.writerows(zip(*texts, strict=True))
            sheet.append(islice(zip(*cells, strict=True), max(SHEET_ROWS - count, 0)))
            count += len(some)
        if count > SHEET_ROWS:
            sheet.name += " (part)"
            sheet.footnote = f"These are the first {SHEET_ROWS:,} rows; {path.name} has {count:,}."


def _column(values: Sequence[object]) -> tuple[Iterator[str], Iterator[str]]:
    """As the CSV file has it, and as the workbook does. Most columns repeat a few values."""
    texts: dict[object, str] = {}
    cells: dict[object, str] = {}
    for value in set(values):
        if isinstance(value, str):
            texts[value], cells[value] = never_a_formula(value), text_cell(storable(value))
        elif value is None or value != value:
            texts[value], cells[value] = "", EMPTY_CELL
        else:
            texts[value] = str(round(value, _DECIMALS) if isinstance(value, float) else value)
            cells[value] = number_cell(texts[value])
    return map(texts.__getitem__, values), map(cells.__getitem__, values)


def _tables(findings: Findings) -> dict[str, Iterator[Row]]:
    labels, timeline = findings.tally.labels, findings.timeline
    return {
        "articles": _articles(findings),
        "outlets": _outlets(findings),
        "coverage": _coverage(findings),
        "coverage-timeline": _coverage_timeline(findings),
        "mentions": _mentions(findings),
        "stories": _stories(findings),
        "timeline": (
            {timeline.unit: period}
            | _counts(counts, labels)
            | _estimate("score", findings.over_time[period])
            for period, counts in timeline.periods.items()
        ),
        "entities": (_subject(subject, labels) for subject in findings.entities),
        "pairs": (_subject(subject, labels) for subject in findings.pairs),
        "lemmas": _lemmas(findings),
        "extremes": _extremes(findings),
        "refused": (
            {"reason": one.reason, "articles": one.articles, "first_id": one.first_id}
            for one in findings.tally.refused
        ),
    }


def _articles(findings: Findings) -> Iterator[Row]:
    stories = {n: place for place, one in enumerate(findings.stories, 1) for n in one.numbers}
    for place in findings.tally.places:
        judged = findings.judged[place] if isinstance(place, int) else None
        article = findings.judged[place].article if isinstance(place, int) else place
        yield {
            **_details(article),
            "label": article.label,
            "predicted_label": judged and judged.label,
            **{
                f"probability_{label}": judged and judged.probabilities[label]
                for label in findings.tally.labels
            },
            "error": article.error,
            "score": judged and judged.score,
            "story_id": stories.get(place) if isinstance(place, int) else None,
        }


def _outlets(findings: Findings) -> Iterator[Row]:
    ranks = {outlet.name: rank for rank, outlet in enumerate(findings.ranking, start=1)}
    for outlet in findings.outlets:
        row: Row = {"outlet": outlet.name, **_counts(outlet.labels, findings.tally.labels)}
        for label in findings.tally.labels:
            figures = outlet.share(label), *outlet.interval(label)
            row |= zip((f"share_{label}", f"low_{label}", f"high_{label}"), figures, strict=True)
        row |= _estimate("score", outlet.score)
        yield row | {"plain_score": outlet.plain_score, "rank": ranks.get(outlet.name)}


def _coverage(findings: Findings) -> Iterator[Row]:
    for name, coverage in findings.coverage.items():
        for outlet, numbers in sorted(coverage.numbers.items(), key=lambda item: -len(item[1])):
            if outlet:
                mentions = sum(findings.judged[n].names[name].mentions for n in numbers)
                row = {"name": name, "outlet": outlet, "articles": len(numbers)}
                yield {**row, "mentions": mentions, **_estimate("tone", coverage.tones[outlet])}


def _coverage_timeline(findings: Findings) -> Iterator[Row]:
    for name, coverage in findings.coverage.items():
        for outlet, period in sorted(coverage.over_time, key=lambda key: (key[0] or "", key[1])):
            tone = coverage.over_time[outlet, period]
            row = {"name": name, "outlet": outlet, findings.timeline.unit: period}
            yield {**row, "articles": tone.articles, **_estimate("tone", tone)}


def _mentions(findings: Findings) -> Iterator[Row]:
    for judged, quotes in zip(findings.judged, findings.tally.quotes, strict=True):
        for name in filter(findings.coverage.__contains__, quotes.tones):
            for number, tone in quotes.tones[name].items():
                yield {
                    "name": name,
                    "article_id": judged.article.id,
                    "sentence": quotes.sentences[number],
                    "tone_score": tone,
                    "outlet": judged.outlet,
                    "date": judged.article.date,
                }


def _stories(findings: Findings) -> Iterator[Row]:
    def listed(names: Iterable[str]) -> str:
        return "; ".join([*names][:_NAMES_IN_A_CELL])

    for place, story in enumerate(findings.stories, start=1):
        row: Row = {"story_id": place, "story": story.name, "articles": len(story.numbers)}
        row |= {
            "outlets": story.outlets,
            "min_score": findings.judged[story.numbers[0]].score,
            "max_score": findings.judged[story.numbers[-1]].score,
            "spread": story.spread,
        }
        for end, number in (("low", story.low), ("high", story.high)):
            judged = findings.judged[number]
            own = _details(judged.article) | {"score": judged.score}
            row |= {f"{end}_{column}": value for column, value in own.items()}
        columns = ("named_only_in_low", "named_only_in_high", "treated_differently")
        yield row | dict(zip(columns, map(listed, findings.differences(story)), strict=True))


def _subject(subject: Subject, labels: list[str]) -> Row:
    return {
        "name": subject.name,
        "kind": subject.kind,
        "mentions": subject.mentions,
        **_counts(subject.labels, labels),
        "tone": subject.tone,
        **{f"tone_{label}": subject.tone_in(label) for label in labels},
    }


def _lemmas(findings: Findings) -> Iterator[Row]:
    for subject in [*(one.subject for one in findings.coverage.values()), *findings.pairs[:LISTED]]:
        for label in findings.tally.labels:
            for one in findings.lemmas.get((subject.name, label), ()):
                yield {
                    "name": subject.name,
                    "kind": subject.kind,
                    "predicted_label": label,
                    "lemma": one.lemma,
                    "sentiment": one.sentiment,
                    "articles": one.articles,
                    "uses": one.uses,
                    "attention": one.total / one.uses,
                    "score": one.score,
                }


def _extremes(findings: Findings) -> Iterator[Row]:
    for label, extremes in findings.tally.extremes.items():
        for probability, number, sentence in extremes:
            verdict: Row = {"predicted_label": label, "probability": probability}
            yield {**verdict, **_details(findings.judged[number].article), "top_sentence": sentence}


def _details(article: Article) -> Row:
    return {name: getattr(article, name) for name in ("id", "title", "outlet", "date", "url")}


def _counts(counts: Counter[str], labels: list[str]) -> Row:
    return {"articles": counts.total(), **{f"articles_{label}": counts[label] for label in labels}}


def _estimate(name: str, estimate: Estimate) -> Row:
    return {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
