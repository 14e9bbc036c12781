"""Files as databases, feeds and news APIs give them. All are model-written imitations."""

import io
from pathlib import Path

import openpyxl
import pytest

from mean_ray.cli.output import write_answers
from mean_ray.cli.parser import build_parser
from mean_ray.cli.receiving import received
from mean_ray.corpus.dates import read_date
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError

CASES = Path(__file__).parent / "cases"
STORIES = list(open_corpus(str(CASES / "baseline.csv")))
ANSWER = {"label": "a", "probabilities": {"a": 0.75, "b": 0.25}, "aspects": []}


def read(place, *options):
    arguments = build_parser().parse_args(["predict", "model", str(place), *options])
    with received(arguments):
        return list(open_corpus(arguments.inputs[0]))


@pytest.fixture(params=["named", "piped"])
def given(request, monkeypatch, tmp_path):
    """Reads a file by its name, and again through a pipe."""

    def read_as_given(name, content=None, *options):
        content = (CASES / name).read_bytes() if content is None else content
        content = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(content)
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))
        return read("-" if request.param == "piped" else tmp_path / name, *options)

    return read_as_given


def save(data, out):
    records = open_corpus(str(data)).records()
    write_answers(((r, {"id": r.article.id, **ANSWER}) for r in records), False, str(out))


def wording(articles):
    return [(article.error, article.title, article.text.split()) for article in articles]


def days(articles):
    return [str(read_date(article.date).month_first) for article in articles]


@pytest.mark.parametrize(
    ("name", "outlets", "days_of_march"),
    [
        ("nexis-export.txt", ["the alder courier"] * 3, [4, 5, 6]),
        ("nexis-uni-export.txt", ["the alder courier"] * 3, [4, 4, 4]),
        ("factiva-export.html", ["alder courier"] * 3, [4, 5, 6]),
        ("rss.xml", ["courier.example"] * 3, [4, 4, 4]),
        ("nested-api.json", ["courier.example"] * 2, [4, 4]),
        ("news-please.jsonl", ["courier.example", "torch.example", "courier.example"], [1, 2, 3]),
        ("proquest-columns.csv", ["alder courier", "daily torch", "alder courier"], [1, 2, 3]),
    ],
)
def test_each_article_comes_with_its_title_outlet_and_date(given, name, outlets, days_of_march):
    articles = given(name)
    assert wording(articles) == wording(STORIES[: len(outlets)])
    assert [article.outlet for article in articles] == outlets
    assert days(articles) == [f"2020-03-0{day}" for day in days_of_march]


def test_a_databases_dates(given):
    assert days(given("database-dates.csv")) == ["2020-03-05", "2020-03-06"]


def test_rtf_is_refused(given):
    with pytest.raises(MeanRayError, match="RTF is not read"):
        given("story.rtf")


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
