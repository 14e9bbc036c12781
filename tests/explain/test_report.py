import csv
import json
import math
import os
import subprocess
import sys
from collections import Counter, defaultdict
from contextlib import closing, nullcontext
from dataclasses import asdict, replace
from itertools import cycle, islice, product
from pathlib import Path
from statistics import mean, median

import lxml.html
import openpyxl
import pytest
import torch

from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.corpus.sample import sample_articles
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.tone import sentiment_of
from mean_ray.errors import MeanRayError
from mean_ray.explain.report.lemmas import PRIOR_USES, lemma_of
from mean_ray.explain.report.tally import EXTREMES
from mean_ray.explain.report.workbook import EMPTY_CELL, Workbook, number_cell
from mean_ray.predictor import Predictor
from mean_ray.storage import Location
from mean_ray.training.executor import InProcess
from mean_ray.workflows.executors import PredictionCost
from mean_ray.workflows.report import report

LABELS = ["<script>$a$", '=b "side"']
TITLES = ["<script>alert(1)</script> $5 and $6", "=cmd|' /C calc'!A0"]
OUTLETS = ["<script>daily", "=cmd", "=cmd", "plain.example"]
URLS = ["javascript:alert(1)", 'https://plain.example/?a="><script>', None]
DATES = ["2020-01-05", "3/4/20", "2020-01-30T10:00:00Z", "3/25/20", None]
MONTHS = dict(zip(DATES, ["2020-01", "2020-03", "2020-01", "2020-03", None], strict=True))
ARTICLES = [
    replace(article, title=title, outlet=outlet, url=url, date=date)
    for article, title, outlet, url, date in zip(
        islice(sample_articles("test"), 44),
        *map(cycle, (TITLES, OUTLETS, URLS, DATES)),
        strict=False,
    )
]
REFUSED = [Article("", "empty"), Article("Too short.", "two"), Article("Also too short.", "three")]


def saved(articles, path):
    path.write_text("".join(f"{json.dumps(asdict(article))}\n" for article in articles))
    return str(path)


def rows_of(path):
    """As a spreadsheet shows them, without the mark that keeps a cell text."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        header, *rows = ([cell.removeprefix("'") for cell in row] for row in csv.reader(file))
    return [dict(zip(header, row, strict=True)) for row in rows]


def mixes(rows, key):
    counts = {(row[key], one): int(row[f"articles_{one}"]) for row in rows for one in LABELS}
    return +Counter(counts)


def words_of(page, section):
    return " ".join(page.get_element_by_id(section).text_content().split())


@pytest.fixture(scope="module")
def predictor(small):
    """The small model gives nearly everything one label, so its threshold moves to the median."""
    bundle = Bundle.load(Location.of(small.model))
    answers = Predictor(bundle).predict(ARTICLES)
    share = median(answer["probabilities"]["left"] for answer in answers)
    shift = torch.tensor([0, math.log(share / (1 - share))])
    weights = {
        name: weight + shift if name.endswith("classifier.bias") else weight
        for name, weight in bundle.system.weights.items()
    }
    system = replace(bundle.system, labels=LABELS, weights=weights)
    return Predictor(replace(bundle, system=system, seen=Seen.of(ARTICLES[:3])))


@pytest.fixture(scope="module")
def files(predictor, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    data = saved([*ARTICLES[:2], *REFUSED, *ARTICLES[2:]], folder / "news.jsonl")
    return report(predictor, data, Location.of(folder / "out" / "news.html"))


@pytest.fixture(scope="module")
def tables(files):
    return {file.name.removesuffix(".csv"): rows_of(file.path) for file in files[1:]}


@pytest.fixture(scope="module")
def page(files):
    return lxml.html.fromstring(files[0].read_bytes())


@pytest.fixture(scope="module")
def explained(predictor):
    answers = [predictor.explain(article) for article in ARTICLES]
    assert {answer["label"] for answer in answers} == set(LABELS)
    return list(zip(ARTICLES, answers, strict=True))


def test_the_files_returned_are_all_that_is_written(files):
    out = Path(files[0].path)
    assert {path.name for path in out.parent.iterdir()} == {"news.html", "news-tables"}
    written = {path.name for path in (out.parent / "news-tables").iterdir()}
    assert written == {"tables.xlsx", *(file.name for file in files[1:])}


def test_every_article_keeps_its_place(files, tables, predictor):
    answers = predictor.predict(open_corpus(str(files[0].parent.parent / "news.jsonl")))
    for row, answer in zip(tables["articles"], answers, strict=True):
        expected = [answer.get(key, "") for key in ("id", "label", "error")]
        assert [row["id"], row["predicted_label"], row["error"]] == expected
        for label, probability in answer.get("probabilities", {}).items():
            assert float(row[f"probability_{label}"]) == pytest.approx(probability, abs=1e-4)


def test_outlets_and_months_match_a_literal_count(tables, explained):
    outlets = Counter((article.outlet, answer["label"]) for article, answer in explained)
    months = Counter((MONTHS[a.date], answer["label"]) for a, answer in explained if a.date)
    assert mixes(tables["outlets"], "outlet") == outlets
    assert mixes(tables["timeline"], "month") == months
    assert tables["outlets"][0]["outlet"] == "=cmd"
    for row in tables["outlets"]:
        low, share, high = (float(row[f"{name}_{LABELS[0]}"]) for name in ("low", "share", "high"))
        assert 0 <= low <= share <= high <= 1 and high - low > 0.1


def test_entities_and_pairs_match_their_explanations(tables, explained):
    views = [(answer["label"], view) for _, answer in explained for view in answer["aspects"]]
    rows = tables["entities"] + tables["pairs"]
    assert mixes(rows, "name") == Counter((view["name"], label) for label, view in views)
    for row in rows:
        own = [view for _, view in views if view["name"] == row["name"]]
        assert int(row["mentions"]) == sum(view["mentions"] for view in own)
        assert float(row["tone"]) == pytest.approx(mean(v["tone_score"] for v in own), abs=1e-4)


def test_a_lemma_keeps_its_words_feeling():
    words = [
        "Failures",
        "lies",
        "worried",
        "slammed",
        "accusing",
        "killed",
        "loss",
        "caring",
        "the",
    ]
    lemmas = ["failure", "lies", "worry", "slam", "accuse", "kill", "loss", "caring", ""]
    assert [*map(lemma_of, words)] == lemmas


def test_lemmas_match_a_literal_count(tables, predictor):
    uses = defaultdict(list)
    for article in ARTICLES:
        document = (seen := predictor.attribute(article)).document
        tokens, bounds = document.tokens, document.tokens.sentence_bounds
        for sentence in map(range, bounds[:-1], bounds[1:]):
            mentions = [one for one in document.mentions if one.start in sentence]
            for token in sentence:
                word = tokens.words[token].lower()
                if not sentiment_of(word) or any(m.start <= token < m.end for m in mentions):
                    continue
                for aspect, weights in seen.aspect_word_weights.items():
                    if set(aspect.entities) <= {one.entity for one in mentions}:
                        attention = float(weights[token]) * len(tokens)
                        key = aspect.name, seen.prediction["label"], lemma_of(word)
                        uses[key].append((article.id, attention))
    rows = {(row["name"], row["predicted_label"], row["lemma"]): row for row in tables["lemmas"]}
    assert rows.keys() == uses.keys() and len(rows) > 50
    scores = defaultdict(list)
    for key, row in rows.items():
        ids, attention = zip(*uses[key], strict=True)
        assert (int(row["articles"]), int(row["uses"])) == (len(set(ids)), len(ids))
        score = sum(attention) / (len(ids) + PRIOR_USES)
        assert float(row["score"]) == pytest.approx(score, abs=1e-4)
        scores[key[:2]].append(float(row["score"]))
    assert all(own == sorted(own, reverse=True) for own in scores.values())


@pytest.mark.parametrize("label", LABELS)
def test_the_extremes_are_the_surest_with_their_top_sentence(label, tables, explained):
    answers = [answer for _, answer in explained if answer["label"] == label]
    answers.sort(key=lambda answer: -answer["probabilities"][label])
    rows = [row for row in tables["extremes"] if row["predicted_label"] == label]
    distinct = {}
    for answer in answers:
        ranked = sorted(answer["sentences"], key=lambda one: -one["weight"])
        top = next((one["text"] for one in ranked if one["favours"] == label), "")
        # Articles that are alike in both count as copies.
        distinct.setdefault((answer["probabilities"][label], top), (answer["id"], top))
    assert [(row["id"], row["top_sentence"]) for row in rows] == [*distinct.values()][:EXTREMES]


def test_the_page_says_what_was_counted_and_what_was_not(page, tables, explained):
    for label, count in Counter(answer["label"] for _, answer in explained).items():
        assert f"{count} as {label}" in words_of(page, "summary")
    assert "3 articles that could not be judged" in words_of(page, "summary")
    assert "read as month/day/year" in words_of(page, "time")
    assert "no date: 8 articles" in words_of(page, "time")
    assert "met 3 of these articles in training" in words_of(page, "limits")
    assert "too short to judge" in words_of(page, "refused")
    refused = [(row["articles"], row["first_id"]) for row in tables["refused"]]
    assert refused == [("2", "two"), ("1", "empty")]


def test_without_sides_the_score_is_the_first_labels_probability(page, tables):
    assert all(row["score"] == row[f"probability_{LABELS[0]}"] for row in tables["articles"])
    assert f"the probability that an article is {LABELS[0]}" in words_of(page, "outlets")


def test_coverage_and_mentions_match_the_explanations(tables, explained):
    named = defaultdict(list)
    for article, answer in explained:
        for entity in answer["entities"]:
            named[entity["name"], article.outlet].append(entity)
    rows = {(row["name"], row["outlet"]): row for row in tables["coverage"]}
    assert rows.keys() == named.keys()
    for key, own in named.items():
        row, tone = rows[key], mean(entity["tone_score"] for entity in own)
        assert int(row["articles"]) == len(own)
        assert int(row["mentions"]) == sum(entity["mentions"] for entity in own)
        assert float(row["tone"]) == pytest.approx(tone, abs=1e-4)
        assert (row["tone_low"] == "") == (len(own) == 1)
    quoted = {(row["name"], row["article_id"], row["sentence"]) for row in tables["mentions"]}
    for article, answer in explained:
        for entity, sentence in product(answer["entities"], answer["sentences"]):
            if any(sentence["start"] <= one["start"] < sentence["end"] for one in entity["spans"]):
                assert (entity["name"], article.id, " ".join(sentence["text"].split())) in quoted


def test_users_text_stays_text(page, files):
    assert len(page.xpath("//script")) == 2 and not page.xpath("//*[@src]")
    data = json.loads(page.get_element_by_id("data").text)
    assert {article["url"] for article in data["articles"]} == {URLS[1], None}
    assert all(text in page.text_content() for text in (*TITLES, *LABELS))
    assert files[0].parent.parent.path not in page.text_content()
    lines = [line for file in files[1:] for line in file.read_bytes().decode().splitlines()]
    cells = {cell for row in csv.reader(lines) for cell in row}
    assert "'=cmd" in cells and not any(cell.startswith("=") for cell in cells)


def test_workers_give_the_same_report(predictor, files, tmp_path, monkeypatch):
    """Here this process does their work, last shard first."""

    class Backwards(InProcess):
        def convert(self, convert, shards, on_gpus):
            return super().convert(convert, shards[::-1])

    monkeypatch.setattr("os.environ", os.environ | {"MEAN_RAY_WORKERS": "1"})
    monkeypatch.setattr(PredictionCost, "shard_characters", 5000)
    monkeypatch.setattr(PredictionCost, "executor", lambda *_: nullcontext(Backwards()))
    data = str(files[0].parent.parent / "news.jsonl")
    again = report(predictor, data, Location.of(tmp_path / "news.html"))
    assert [file.read_bytes() for file in again] == [file.read_bytes() for file in files]


def test_a_reports_own_imports_are_light():
    slow = {"spacy", "scipy", "pandas", "sklearn", "openpyxl", "torch"}
    code = (
        "import sys, mean_ray.explain.report.page, mean_ray.evaluation.metrics; print(*sys.modules)"
    )
    assert slow.isdisjoint(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def test_a_workbook_holds_any_text(tmp_path):
    texts = [" 007", "=1+1", "#N/A", "a\x00b <&>\n", "🎉" * 20_000, *"abcdefghijklmnopqrstuvw"]
    with closing(Workbook(tmp_path / "a.xlsx")) as book, book.sheet("a", texts, [9] * 28) as sheet:
        sheet.append([[EMPTY_CELL, number_cell("1e-05")]])
    read = openpyxl.load_workbook(tmp_path / "a.xlsx")["a"]
    assert [cell.value for cell in read[1][:5]] == [*texts[:3], "a b <&>\n", "🎉" * 16_383]
    assert {(cell.data_type, cell.font.b) for cell in read[1]} == {("s", True)}
    assert (read["A2"].value, read["B2"].value, read.auto_filter.ref) == (None, 1e-5, "A1:AB2")


def test_a_section_without_its_column_says_so(predictor, tmp_path):
    text = "The rain fell all day on the hills, and the river rose by the evening."
    data = saved([Article(text), Article(text)], tmp_path / "bare.jsonl")
    out, *tables = report(predictor, data, Location.of(tmp_path / "bare.html"))
    page = lxml.html.fromstring(out.read_bytes())
    assert "No article names its outlet" in words_of(page, "outlets")
    assert "No article has a date" in words_of(page, "time")
    assert "No person or organisation" in words_of(page, "entities")
    assert [table.name for table in tables] == ["articles.csv", "stories.csv", "extremes.csv"]
    assert len(rows_of(tables[2].path)) == 1


@pytest.mark.parametrize(
    ("out", "taken", "message"),
    [
        ("a.html", "a.html", "a.html already exists"),
        ("a.html", "a-tables", "a-tables already exists"),
        ("a.pdf", "b", "must end in .html"),
    ],
)
def test_a_bad_place_is_refused_before_any_work(out, taken, message, tmp_path):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(MeanRayError, match=message):
        report(None, "sample", Location.of(tmp_path / out))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_a_failure_leaves_nothing(predictor, tmp_path, monkeypatch):
    out = Location.of(tmp_path / "a.html")
    with pytest.raises(MeanRayError, match=r"nothing could be judged .*too short"):
        report(predictor, saved(REFUSED, tmp_path / "news.jsonl"), out)

    def full_disk(location, content):
        raise OSError("no space left")

    monkeypatch.setattr(Location, "write_bytes", full_disk)
    with pytest.raises(OSError, match="no space left"):
        report(predictor, saved(ARTICLES[:1], tmp_path / "news.jsonl"), out)
    assert [path.name for path in tmp_path.iterdir()] == ["news.jsonl"]
