"""Tables as analysts keep them: stray cells and quotes, links, dates and earlier answers."""

import json

import openpyxl
import pytest

from mean_ray.cli.output import write_answers
from mean_ray.corpus.dates import read_date
from mean_ray.corpus.sources import open_corpus
from mean_ray.explain.documents import explanation_file
from mean_ray.storage import Location
from mean_ray.workflows.report import report
from mean_ray.workflows.score import SCORES
from tests.corpus.imitations import BODIES, CASES, SITES, STORIES, TITLES, URLS, read

ANSWER = {"label": "a", "probabilities": {"a": 0.75, "b": 0.25}, "aspects": []}


def save(data, out):
    records = open_corpus(str(data)).records()
    write_answers(((r, {"id": r.article.id, **ANSWER}) for r in records), False, str(out))


@pytest.mark.parametrize(
    ("name", "openings"),
    [
        ("quote-swallows-rows.tsv", ['"We', "Helen", "The", "Helen"]),
        ("csv-named-txt.txt", ["The", "Helen"]),
        ("wrapper-with-text-key.json", ["The", "Helen"]),
    ],
)
def test_rows_are_not_merged(given, name, openings):
    assert [article.text.split()[0] for article in given(name)] == openings


def test_answers_stand_beside_the_data_despite_a_stray_cell(tmp_path):
    save(CASES / "stray-cell.xlsx", tmp_path / "out.xlsx")
    header, row = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert (header[3], row[2:4]) == ("predicted_label", ("x", "a"))


def test_a_workbook_keeps_its_links(tmp_path):
    save(CASES / "hyperlink.xlsx", tmp_path / "out.xlsx")
    before, after = (
        openpyxl.load_workbook(file).worksheets[0]["D2"]
        for file in (CASES / "hyperlink.xlsx", tmp_path / "out.xlsx")
    )
    assert (after.value, after.hyperlink.target) == ("Read here", before.hyperlink.target)
    assert read(CASES / "hyperlink.xlsx")[0].url == before.hyperlink.target


ROW = "Dues rise by four percent in May"


@pytest.mark.parametrize(
    ("content", "refused"),
    [
        (f'id,text\n1,"{ROW}\n2,{ROW}\n3,{ROW}"\n4,{ROW}\n', [True, True, True, False]),
        (f'text\tid\n"{ROW}\t1\n{ROW}\t2\n', [False, False]),
        (f"id,text\n1,{ROW}\n2,{ROW}\n{ROW}\n3,{ROW}\n", [False, True, True, False]),
        (f"id,text\n1,{ROW}\n{ROW}, it said\n2,{ROW}\n", [True, True, False]),
        (f"text,id\n{ROW}\n{ROW},1\n{ROW},2\n", [True, True, False]),
        (f'id,text\n1,"{ROW}\n1,000 boats will pay them, it said"\n', [False]),
        (f"title,text\n{ROW}, {ROW}\n{ROW}, {ROW}\n", [False, False]),
    ],
)
def test_a_merged_or_split_row_is_never_judged_as_whole(given, content, refused):
    assert [bool(article.error) for article in given("a.csv", content)] == refused


@pytest.mark.parametrize(
    "text",
    [
        f"Article\n{ROW}.\n{ROW}.",
        f"Politics|Opinion\n{ROW}.",
        f"Update: {ROW}.\nFrom: the editors\n\n{ROW}.",
        f"{ROW}.\nEnd of Document",
    ],
)
def test_an_article_that_resembles_something_else_is_one_article(given, text):
    assert [article.text for article in given("a.txt", text)] == [text]


def test_a_folders_earlier_output_is_not_read(tmp_path, predictor, capsys):
    (tmp_path / "news.csv").write_bytes((CASES / "baseline.csv").read_bytes())
    for suffix in ("csv", "xlsx", "parquet", "json", "jsonl.gz"):
        save(tmp_path / "news.csv", tmp_path / f"answers.{suffix}")
    report(predictor, str(tmp_path / "news.csv"), Location.of(tmp_path / "report.html"))
    explanation = predictor.explain(STORIES[0])
    (tmp_path / "why.html").write_text(explanation_file([explanation]))
    (tmp_path / "why.jsonl").write_text(json.dumps(explanation))
    scores = Location.of(tmp_path / "scores")
    SCORES.write_manifest(scores, {})
    (scores / "000000.jsonl").write_json({"id": "1", "error": "empty"})
    assert [article.id for article in read(tmp_path)] == [f"news.csv:{a.id}" for a in STORIES]
    assert "what mean-ray wrote" in capsys.readouterr().err
    assert len(read(tmp_path / "answers.csv")) == 3


def test_a_linked_headline_gives_the_outlet_and_a_far_note_moves_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Title", "Text"], [TITLES[0], BODIES[0]], [TITLES[1], BODIES[1]]):
        book.active.append(row)
    book.active["A2"].hyperlink = URLS[0]
    book.active["A3"] = f'=HYPERLINK("{URLS[1]}", "Read")'
    book.active["ZZ1"] = "checked"
    book.save(tmp_path / "a.xlsx")
    assert [article.outlet for article in read(tmp_path / "a.xlsx")] == SITES
    save(tmp_path / "a.xlsx", tmp_path / "out.xlsx")
    saved = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert saved["A2"].hyperlink.target == URLS[0] and saved.max_column < 15
    assert [article.url for article in read(tmp_path / "out.xlsx")] == URLS


@pytest.mark.parametrize(
    "written",
    [
        *("Monday, 14 June 2021", "June 14, 2021, Monday, Home Edition", "14th of June, 2021"),
        *("Published: Jun. 14, 2021 9:04 p.m. ET", "Mon Jun 14 09:04:00 +0000 2021", "2021 Jun 14"),
        *("44361", "44361.38", "1623661440", "20210614T090400Z", "20210614090400", "14JUN2021"),
    ],
)
def test_spellings_of_a_date(written):
    assert set(map(str, read_date(written))) == {"2021-06-14"}
