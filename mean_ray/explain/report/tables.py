"""The rows behind each part of a report, as CSV files and as one workbook."""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from mean_ray.corpus.article import Article
from mean_ray.corpus.tables import Row, never_a_formula, storable
from mean_ray.explain.report.estimates import Estimate
from mean_ray.explain.report.findings import LISTED, Findings
from mean_ray.explain.report.tally import Subject

WORKBOOK = "tables.xlsx"
# Longer sheets are slow to write and to open.
SHEET_ROWS = 100_000
_DECIMALS = 4
_NAMES_IN_A_CELL = 10
_WIDTHS = {"sentence": 100, "title": 60, "story": 45, "reason": 60, "name": 28, "outlet": 24}


def write_tables(findings: Findings, folder: Path) -> list[Path]:
    """The CSV file of each table that has rows. The workbook is written beside them."""
    book, files = Workbook(write_only=True), []
    for name, rows in _tables(findings).items():
        if (first := next(rows, None)) is None:
            continue
        files.append(folder / f"{name}.csv")
        sheet, count = _sheet(book, name, list(first)), 0
        # Without the byte order mark, Excel garbles accents.
        with files[-1].open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(map(never_a_formula, first))
            for count, row in enumerate(chain([first], rows), start=1):
                values = [round(v, _DECIMALS) if isinstance(v, float) else v for v in row.values()]
                writer.writerow(map(never_a_formula, values))
                if count <= SHEET_ROWS:
                    sheet.append([_cell(sheet, value) for value in values])
        sheet.auto_filter.ref = f"A1:{get_column_letter(len(first))}{min(count, SHEET_ROWS) + 1}"
        if count > SHEET_ROWS:
            sheet.title = f"{name} (part)"
            sheet.append([f"These are the first {SHEET_ROWS:,} rows; {name}.csv has {count:,}."])
    book.save(folder / WORKBOOK)
    return files


def _sheet(book: Workbook, name: str, columns: list[str]) -> Any:
    sheet = book.create_sheet(name)
    sheet.freeze_panes = "A2"
    header = [WriteOnlyCell(sheet, _cell(sheet, column)) for column in columns]
    for number, (column, cell) in enumerate(zip(columns, header, strict=True), start=1):
        width = _WIDTHS.get(column.rpartition("_")[2], max(len(column) + 4, 12))
        sheet.column_dimensions[get_column_letter(number)].width = width
        cell.font = Font(bold=True)
    sheet.append(header)
    return sheet


def _cell(sheet: Any, value: object) -> Any:
    if not isinstance(value, str):
        return value
    text = ILLEGAL_CHARACTERS_RE.sub(" ", storable(value)).translate({0xFFFE: " ", 0xFFFF: " "})
    if not text.startswith(("=", "#")):
        return text
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Never a formula or an error code.
    return cell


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
