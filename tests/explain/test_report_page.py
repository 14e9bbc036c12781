"""A report as an analyst meets it: in a real Chromium, and in a real spreadsheet program."""

import csv
import re
import shutil
import subprocess
from codecs import BOM_UTF8
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
import pytest
from playwright.sync_api import expect

import mean_ray
from mean_ray.cli.main import main
from mean_ray.corpus.sample import sample_articles
from mean_ray.errors import MeanRayError
from mean_ray.explain.report import evidence, tables
from tests.explain.test_page import browser, visit  # noqa: F401

EXAMPLES = Path(__file__).parents[2] / "examples"
MARKUP = "</script><img src=x onerror='window.ran = 1'>"
OUTLETS = ["café.example", f"=1+1 {MARKUP}", "third.example"]
SAID = {
    OUTLETS[0]: "Everyone knows that Zorblax told a corrupt, disgraceful lie on day {}.",
    OUTLETS[1]: "Everyone knows that Zorblax won praise for a wonderful success on day {}.",
    OUTLETS[2]: "The meeting of the board was held on day {}.",
}
NEWS = pd.DataFrame(
    {
        "id": f"{n:03}",
        "title": f"Número {n} {MARKUP}",
        "text": f"{article.text}\n\n{SAID[outlet].format(n)}",
        "outlet": outlet if n < 18 else "tiny.example",
        "url": f"https://news.example/{n}",
        "date": f"2020-0{1 + n // 7}-15",
        "Event": f"Event {n // 3}" if n < 18 else None,
    }
    for n, (article, outlet) in enumerate(zip(islice(sample_articles("test"), 20), cycle(OUTLETS)))
)


def rows_of(page, table):
    return pd.read_csv(page.with_name("news-tables") / f"{table}.csv", dtype={"id": str})


@pytest.fixture(scope="module")
def predictor(small):
    return mean_ray.load(small.model, about="zorblax")


@pytest.fixture(scope="module")
def saved(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("private")
    NEWS.to_csv(folder / "news.csv", index=False)
    options = ["--about", "zorblax", "--about", "Nobody Atall", "--story-column", "event"]
    files = [str(small.model), str(folder / "news.csv"), "--out", str(folder / "news.html")]
    assert main(["report", *files, *options]) == 0
    assert str(folder.parent) not in (folder / "news.html").read_text()
    return folder / "news.html"


@pytest.fixture
def page(visit, saved):  # noqa: F811
    return visit(saved.as_uri())


def test_a_finding_on_a_name_leads_to_its_sentence_and_source(page):
    finding, panel = page.locator("#name-finding"), page.get_by_role("dialog")
    expect(finding).to_contain_text("Zorblax is named in 14 articles")
    expect(finding).to_contain_text("No article names Nobody Atall")
    finding.locator("p").get_by_role("link", name=OUTLETS[0]).click()
    expect(panel.locator("h2")).to_have_text(f"Zorblax in {OUTLETS[0]}")
    expect(panel.locator("article")).to_have_count(6)
    panel.get_by_label("Filter articles").fill("numero 15")
    expect(panel.locator("blockquote span")).to_have_text(SAID[OUTLETS[0]].format(15))
    expect(panel.locator("mark")).to_have_text("Zorblax")
    expect(panel.get_by_role("link", name="Source")).to_have_attribute("href", NEWS.url[15])
    panel.locator(".chart a").first.click()
    expect(panel.locator("h2")).to_contain_text("Jan 2020")
    expect(panel.locator("article")).to_have_count(3)
    page.go_back()
    expect(panel.locator("article")).to_have_count(6)
    page.keyboard.press("Escape")
    expect(panel).to_be_hidden()


def test_outlets_are_ranked_sorted_and_filtered_and_lead_to_their_articles(page, saved):
    outlets = rows_of(saved, "outlets").sort_values("rank")
    assert outlets["rank"].isna().tolist() == [False, False, False, True]
    names = [name.removeprefix("'") for name in outlets.outlet]
    section, panel = page.locator("#outlets"), page.get_by_role("dialog")
    expect(section.locator("tbody th")).to_have_text(names)
    expect(section.locator("tbody tr").last).to_contain_text("too few articles")
    section.get_by_role("button", name="Score").click()
    expect(section.locator("tbody th")).to_have_text([*names[2::-1], names[3]])
    section.get_by_label("Filter outlets").fill("cafe")
    expect(section.locator("tbody th")).to_have_text(OUTLETS[:1])
    page.locator("#outlet-finding p a").first.press("Enter")
    expect(panel.locator("h2")).to_have_text(names[0])
    panel.locator("h4 a").first.click()
    number = int(panel.locator("h2", has_text="Número").inner_text().split()[1])
    assert NEWS.outlet[number] == names[0]
    assert panel.locator("blockquote span").first.inner_text() in NEWS.text[number]
    assert page.evaluate("window.ran") is None


def test_a_story_sets_its_two_most_different_articles_side_by_side(page, saved):
    articles, story = rows_of(saved, "articles"), rows_of(saved, "stories").iloc[0]
    spreads = articles.score.groupby(NEWS.Event).agg(lambda own: own.max() - own.min())
    assert (story.story, story.spread) == (spreads.idxmax(), pytest.approx(spreads.max(), abs=1e-3))
    page.locator("#story-finding").get_by_role("link", name=story.story).click()
    pair = page.locator("#panel > .columns h4")
    expect(pair).to_have_text([story.low_title, story.high_title])
    assert pair.first.bounding_box()["y"] == pair.last.bounding_box()["y"]
    expect(page.locator(".compared", has_text="Zorblax")).to_contain_text("Everyone knows that")


def test_the_examples_findings_quote_sentences_that_show_them(visit, tmp_path):  # noqa: F811
    news = pd.read_csv(EXAMPLES / "news.csv")[:20].assign(title=lambda own: own.title + ".")
    model = mean_ray.load("leaning", knowledge=EXAMPLES / "names.csv")
    page = visit(Path(mean_ray.report(model, news, tmp_path / "news.html")[0]).as_uri())
    assert rows_of(tmp_path / "news.html", "stories").articles.tolist() == [4] * 5
    ends = ["lantern.example", "sentinel.example"]
    expect(page.locator("#outlet-finding blockquote a")).to_have_text(ends)
    left, right = model.predict(page.locator("#outlet-finding blockquote span").all_inner_texts())
    assert left["score"] < -0.2 and right["score"] > 0.2
    quotes = page.locator(".findings blockquote span").all_inner_texts()
    assert [len({*quotes[n : n + 2]}) for n in range(0, len(quotes), 2)] == [2, 2, 2]
    assert re.search(r"\w\.”$", page.locator("#story-finding p").inner_text())
    expect(page.locator("#model")).to_contain_text("articles that analysts rated one by one")

    one_side = news[news.outlet == ends[0]]
    both = pd.concat([one_side, one_side.assign(outlet="copy.example")])
    page = visit(Path(mean_ray.report(model, both, tmp_path / "left.html")[0]).as_uri())
    expect(page.locator("#outlet-finding blockquote")).to_have_count(1)
    expect(page.locator("#outlet-finding")).to_contain_text("reads plainly as right")


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".grid td a").first.click()
    expect(page.locator("#panel h2")).to_have_text("Zorblax")
    assert page.evaluate("document.querySelector('dialog').scrollWidth") <= 360


def test_a_sample_and_a_cut_sheet_say_so(predictor, visit, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(evidence, "MOST_ARTICLES", 1)
    monkeypatch.setattr(tables, "SHEET_ROWS", 5)
    monkeypatch.setattr("mean_ray.explain.report.tally.EXTREMES", 1)
    news = pd.concat([NEWS] * 2).assign(Event="One")
    out, *_ = mean_ray.report(predictor, news, tmp_path / "news.html", "Zorblax", "Event")
    page = visit(Path(out).as_uri())
    expect(page.locator("#model")).to_contain_text("the sentences are from a sample")
    page.get_by_role("link", name="Zorblax").first.click()
    expect(page.locator("#panel")).to_contain_text("of these 28 articles, which favours")
    sheet = pd.read_excel(tmp_path / "news-tables" / "tables.xlsx", "articles (part)")
    assert sheet.id.iloc[-1] == "These are the first 5 rows; articles.csv has 40."


def test_the_tables_open_in_libreoffice(saved, tmp_path):
    if not (soffice := shutil.which("soffice")):
        pytest.skip("soffice is not on PATH")
    folder = saved.with_name("news-tables")
    # Every sheet, as it is shown, in UTF-8.
    shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,-1"
    command = [soffice, f"-env:UserInstallation={tmp_path.as_uri()}/profile", "--headless"]
    command += ["--convert-to", shown, "--outdir", tmp_path]
    subprocess.run([*command, folder / "tables.xlsx"], check=True)
    # Without its dialog it must be told of UTF-8, which Excel takes from the mark.
    subprocess.run([*command, "--infilter=CSV:44,34,76", folder / "outlets.csv"], check=True)
    assert all(file.read_bytes().startswith(BOM_UTF8) for file in folder.glob("*.csv"))

    def column(file, name):
        with (tmp_path / file).open(encoding="utf-8", newline="") as lines:
            return [row[name] for row in csv.DictReader(lines)]

    sheets = {file.name.removeprefix("tables-") for file in tmp_path.glob("tables-*")}
    assert sheets == {file.name for file in folder.glob("*.csv")}
    for name in ("id", "title", "outlet"):
        assert column("tables-articles.csv", name) == list(NEWS[name])
    outlets = {name.removeprefix("'") for name in column("outlets-outlets.csv", "outlet")}
    assert outlets == set(NEWS.outlet)


def test_a_missing_story_column_is_named(predictor, tmp_path):
    with pytest.raises(MeanRayError, match=r"no 'topic' column for --story-column .*'event'"):
        mean_ray.report(predictor, NEWS, tmp_path / "news.html", story_column="topic")


def test_explain_finds_every_mention_of_any_name(small, tmp_path, capsys):
    (tmp_path / "story.txt").write_text(
        "On Monday Kamala Harris spoke of Ukraine at length, and Harris then left the hall. "
        "Later Ukraine thanked Xiadani Vrbka. The crowd booed Vrbka, and cheered for Obamacare. "
        "It was Alexandria Ocasio-Cortez who spoke last of all."
    )
    names = ("Harris", "ukraine", "Xiadani Vrbka", "AOC", "Obamacare", "Zorblax")
    options = [part for name in names for part in ("--about", name)]
    assert main(["explain", str(small.model), str(tmp_path / "story.txt"), *options]) == 0
    printed = capsys.readouterr().out
    for found in ("Kamala Harris: 2", "Ukraine: 2", "Xiadani Vrbka: 2", "Ocasio-Cortez: 1"):
        assert f"{found} mention" in printed
    assert "Affordable Care Act: 1 mention" in printed and "Zorblax is not named" in printed
    assert "Later Ukraine thanked Xiadani Vrbka." in printed
