"""Files as databases, feeds and news APIs give them."""

import json

import pytest

from mean_ray.corpus.dates import read_date
from mean_ray.errors import MeanRayError
from tests.corpus.imitations import (
    BODIES,
    DAYS,
    EXPORTS,
    FILES,
    OUTLETS,
    SAVED_AS,
    SITES,
    STORIES,
    TITLES,
    as_pdf,
    word,
)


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


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("suffix", SAVED_AS)
def test_an_export_in_any_file(given, export, suffix):
    articles = given(f"export.{suffix}", SAVED_AS[suffix](EXPORTS[export]))
    assert wording(articles) == [(None, t, b.split()) for t, b in zip(TITLES, BODIES, strict=True)]
    assert [article.outlet for article in articles] == [outlet.lower() for outlet in OUTLETS]
    assert days(articles) == DAYS


@pytest.mark.parametrize("name", FILES)
def test_feeds_apis_and_tables(given, name):
    articles = given(name, FILES[name])
    assert wording(articles) == [(None, t, b.split()) for t, b in zip(TITLES, BODIES, strict=True)]
    assert ([article.outlet for article in articles], days(articles)) == (SITES, DAYS)


def test_a_dotted_path_and_an_order_settle_nested_fields(given):
    story = {"doc": {"copy": BODIES[0], "by": {"paper": "Ledger"}, "on": "3/4/21"}, "date": "2022"}
    content = json.dumps({"found": [story, {"doc": {"copy": BODIES[1]}}]})
    paths = [
        "--text-column",
        "doc.copy",
        "--outlet-column",
        "doc.by.paper",
        "--date-column",
        "doc.on",
    ]
    first, second = given("a.json", content, *paths, "--date-order", "dmy")
    assert (first.text, first.outlet, first.date) == (BODIES[0], "ledger", "2021-04-03")
    assert (second.text, second.outlet, second.date) == (BODIES[1], None, None)


def test_advice_on_nested_json_names_paths_that_work(given):
    content = json.dumps({"results": [{"id": 1, "doc": {"copy": BODIES[0]}}]})
    with pytest.raises(MeanRayError, match=r"'doc\.copy'.*--text-column"):
        given("a.json", content)


def test_a_word_article_is_read_with_its_changes_accepted(given):
    runs = "<w:r><w:t>It ro</w:t></w:r><w:ins><w:r><w:t>se</w:t></w:r></w:ins>"
    runs += "<w:del><w:r><w:delText>fell</w:delText></w:r></w:del>"
    cell = "<w:tbl><w:tr><w:tc><w:p><w:r><w:t>In a table.</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"
    (article,) = given("a.docx", word(f"<w:p>{runs}</w:p>{cell}"))
    assert article.text == "It rose\n\nIn a table."


def test_a_pdf_is_read_across_its_pages(given):
    words = BODIES[1].split()
    halves = " ".join(words[:20]), " ".join(words[20:])
    pages = (
        f"The County Torch, 15/06/2021\n{half}\nPage {n} of 2" for n, half in enumerate(halves)
    )
    (article,) = given("a.pdf", as_pdf(*pages))
    assert article.text.split() == words
