"""Files as databases, feeds and news APIs give them. All are model-written imitations."""

import bz2
import gzip
import io
import json
import os
import subprocess
import sys
import textwrap
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import matplotlib
import openpyxl
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from mean_ray.cli.inputs import opened_inputs
from mean_ray.cli.output import write_answers
from mean_ray.cli.parser import build_parser
from mean_ray.corpus.dates import read_date
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.explain.documents import explanation_file
from mean_ray.storage import Location
from mean_ray.workflows.report import report
from mean_ray.workflows.score import SCORES

CASES = Path(__file__).parent / "cases"
STORIES = list(open_corpus(str(CASES / "baseline.csv")))
ANSWER = {"label": "a", "probabilities": {"a": 0.75, "b": 0.25}, "aspects": []}


def read(place, *options):
    arguments = build_parser().parse_args(["predict", "model", str(place), *options])
    with opened_inputs(arguments):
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


TITLES = ["Harbour dues will rise in May", "A budget that fools nobody"]
PARAGRAPHS = [
    [
        "The port authority raised its dues by four percent on Tuesday, the first rise since 2016.",
        "Section: four of the order exempts trawlers, its director said, and ferries pay half.",
        "Copyright law is not affected, she joked, before the board adjourned for the afternoon.",
    ],
    [
        "Governor Ines Holt’s budget is a swindle, and each café owner in the county knows it.",
        "She promised relief, and then she sent the bill to the people who can least afford it, "
        "while her friends in the capital were spared yet again.",
    ],
]
BODIES = ["\n\n".join(paragraphs) for paragraphs in PARAGRAPHS]
MARKUP = ["".join(f"<p>{text}</p>\n" for text in paragraphs) for paragraphs in PARAGRAPHS]
OUTLETS, DAYS = ["Port Ledger", "The County Torch"], ["2021-06-14", "2021-06-15"]
SITES = ["ledger.co.uk", "torch.example"]
URLS = ["https://news.ledger.co.uk/dues", "https://www.torch.example/budget"]


def each(form, between=""):
    return between.join(
        form.format(n=n + 1, d=14 + n, title=TITLES[n], outlet=OUTLETS[n], body=BODIES[n],
                    markup=MARKUP[n], url=URLS[n])
        for n in range(2)
    )  # fmt: skip


def zipped(parts):
    with ZipFile(file := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def word(body):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{space}"><w:body>{body}</w:body></w:document>'
    return zipped({"word/document.xml": document})


def as_word(text):
    lines = (escape(line) for line in text.split("\n"))
    return word("".join(f"<w:p><w:r><w:t>{line}</w:t></w:r></w:p>" for line in lines))


def as_page(text):
    lines = "".join(f"<div><p><span>{escape(line)}</span></p></div>\n" for line in text.split("\n"))
    return (
        f'<html><head><meta charset="utf-8"><title>Export</title></head><body>{lines}</body></html>'
    )


def as_pdf(*pages):
    with matplotlib.rc_context({"pdf.fonttype": 42}), PdfPages(file := io.BytesIO()) as pdf:
        for page in pages:
            figure = Figure(figsize=(9, 16))
            lines = [part for line in page.split("\n") for part in textwrap.wrap(line, 70)]
            for number, line in enumerate(lines):
                figure.text(0.1, 0.98 - number / 70, line)
            pdf.savefig(figure)
    return file.getvalue()


SAVED_AS = {
    "txt": lambda text: text.replace("\n", "\r\n"),
    "docx": as_word,
    "html": as_page,
    "pdf": as_pdf,
}
EXPORTS = {
    "nexis": "Download Request: Tagged Documents: 1-2\nTerms: (budget)\n\n"
    + each(
        "   {n} of 2 DOCUMENTS\n\n   {outlet}\n\n   June {d}, 2021 Monday 9:04 AM GMT\n"
        "   Final Edition\n\n{title}\n\nSECTION: NEWS; Pg. 2\n\nLENGTH: 60 words\n\n"
        "DATELINE: ALDER\n\n{body}\n\nLOAD-DATE: June 20, 2021\n\n"
        "   Copyright 2021 {outlet}\n   All Rights Reserved\n\n"
    ),
    "nexis-uni": "Date and Time: Monday, July 5, 2021 10:00:00 AM\nJob Number: 1234\n"
    + each("{n}. {title}\nClient/Matter: -None-\nSearch Terms: budget\n")
    + each(
        "{title}\n{outlet}\nJune {d}, 2021 Monday, Late Edition\n"
        "Copyright 2021 {outlet} All Rights Reserved\nLength:\xa060 words\nByline:\xa0Pat Example\n"
        "Body\n\n{body}\n\nClassification\nLanguage: ENGLISH\nSubject: TAXES (90%)\n"
        "Load-Date:\xa0June 20, 2021\n\nEnd of Document\n"
    ),
    "factiva": each(
        "News\n{title}\nPat Example\n1,060 words\n{d} June 2021\n09:04\n{outlet}\nPLDG\nA2\n"
        "English\n© 2021 {outlet}. All Rights Reserved.\n\n{body}\n\n"
        "Document PLDG000020210614eh6e0000{n}\n\n"
    )
    + "Search Summary\nText budget\n",
    "factiva-with-codes": each(
        "SE\tNews\nHD\t{title}\nBY\tPat Example\nWC\t60 words\nPD\t{d} June 2021\nSN\t{outlet}\n"
        "LA\tEnglish\nCY\t(c) 2021\nLP\n{body}\nTD\n\nNS\tgcat : Politics\n"
        "AN\tDocument PLDG000020210614eh6e0000{n}\n\n"
    ),
    "proquest": each(
        "_" * 60 + "\nDocument {n} of 2\n\n{title}\n\nAuthor: Example, Pat\n\n"
        "Abstract: None available.\n\nFull text: {body}\n\nSubject: Taxes\n\nTitle: {title}\n\n"
        "Publication title: {outlet}; Alder, Ore.\n\nPublication date: Jun {d}, 2021\n\n"
        "Section: News\n\nProQuest document ID: 254000{n}\n\nDatabase: Newsstream\n\n"
    )
    + "_" * 60
    + "\nContact ProQuest\n",
}


@pytest.mark.parametrize("export", EXPORTS)
@pytest.mark.parametrize("suffix", SAVED_AS)
def test_an_export_in_any_file(given, export, suffix):
    articles = given(f"export.{suffix}", SAVED_AS[suffix](EXPORTS[export]))
    assert wording(articles) == [(None, t, b.split()) for t, b in zip(TITLES, BODIES, strict=True)]
    assert [article.outlet for article in articles] == [outlet.lower() for outlet in OUTLETS]
    assert days(articles) == DAYS


def records(shape):
    return [shape(n) for n in range(2)]


def wordpress(n):
    return {
        "id": n,
        "date": f"{DAYS[n]}T09:04:00",
        "link": URLS[n],
        "title": {"rendered": TITLES[n].replace("A ", "&#65; ")},
        "content": {"rendered": f"\n{MARKUP[n]}", "protected": False},
        "excerpt": {"rendered": "<p>Short.</p>"},
    }


def search_hit(n):
    fields = {"headline": {"main": TITLES[n]}, "body": BODIES[n], "pub_date": DAYS[n]}
    return {"_id": n, "_source": fields | {"web_url": URLS[n]}}


def scraped(n):
    return {
        "title": TITLES[n],
        "url": "https://news.google.com/rss/articles/CBMi",
        "source": {"id": None, "name": SITES[n]},
        "media": [{"url": "a.jpg"}],
        "publishedAt": 1_623_661_440_000 + n * 86_400_000,
        "main_text": BODIES[n],
        "comments": [{"text": "First!"}],
    }


FILES = {
    "atom.xml": '<feed xmlns="http://www.w3.org/2005/Atom"><title>Mine</title>'
    + each(
        '<entry><title>{title}</title><link rel="alternate" href="{url}"/>'
        "<updated>2021-06-{d}T09:04:00Z</updated><summary>Short.</summary>"
        '<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml">{markup}</div></content>'
        "</entry>"
    )
    + "</feed>",
    "feed.rss": '<?xml version="1.0"?><!-- made by hand --><rss version="2.0"><channel>'
    + each(
        "<item><title>{title}</title><link>{url}</link><pubDate>{d} Jun 2021 09:04 EST</pubDate>"
        "<description><![CDATA[{markup}]]></description></item>"
    )
    + "</channel></rss>",
    "wordpress.json": json.dumps(records(wordpress)),
    "search.json": json.dumps({"took": 3, "hits": {"total": 2, "hits": records(search_hit)}}),
    "scraped.jsonl": "\n".join(map(json.dumps, records(scraped))),
    "described.json": json.dumps(
        {"title": "My search", "content": "Results for: budget", "items": records(wordpress)}
    ),
    "columns.csv": "Headline;Media Name;Publish Date;Article Body\n"
    + f'{TITLES[0]};{SITES[0]};44361;"{BODIES[0]}"\n{TITLES[1]};{SITES[1]};44362,5;"{BODIES[1]}"',
    "semicolons.txt": "Saved on Monday\n\nURL;Title;Date;Full Text\n"
    + each('{url};{title};Mon., June {d}th, 2021 at 9 a.m.;"{body}"\n'),
}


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


MAIL = f"From: Pat <pat@mail.example>\r\nTo: me@mail.example\r\nSubject: Look\r\n\r\n{BODIES[0]}"
NOT_READ = {
    "letter.eml": (MAIL, "mail is not read"),
    "letter.txt": (MAIL, "mail is not read"),
    "export.doc": ("{\\rtf1\\ansi " + BODIES[0] + "}", "RTF is not read"),
    "story.odt": (zipped({"content.xml": "<a/>"}), "save it as .xlsx or .docx"),
    "stories.zip": (zipped({"a.txt": BODIES[0]}), "unpack it"),
    "stories.txt.bz2": (bz2.compress(BODIES[0].encode()), "unpack it"),
    "cut.docx": (as_word(BODIES[0])[:-30], "damaged"),
    "cut.pdf": (b"%PDF-1.7\n1 0 obj\n<<", "as a PDF"),
    "scan.pdf": (as_pdf(""), "a scanned PDF"),
    "cut.xml": (FILES["feed.rss"][:-200], "breaks off"),
    "books.xml": (f'<?xml version="1.0"?><books><b>{BODIES[0]}</b></books>', "not SemEval XML"),
    "teasers.xml": (
        "<rss><channel><item><description>Dues rise.</description></item></channel></rss>",
        "only a summary",
    ),
    "two-lists.json": (json.dumps({"a": [{"text": "A"}], "b": [{"text": "B"}]}), "both 'a' and"),
}


@pytest.mark.parametrize("name", NOT_READ)
def test_what_is_not_read_is_refused_with_its_cause(given, name):
    content, cause = NOT_READ[name]
    with pytest.raises(MeanRayError, match=cause):
        given(name, content)


def test_no_external_entity_is_resolved(tmp_path):
    (tmp_path / "private").write_text("hush")
    doctype = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]>'
    item = f"<item><description>{BODIES[0]} &e;</description></item>"
    (tmp_path / "a.xml").write_text(f"{doctype}<rss><channel>{item}</channel></rss>")
    (tmp_path / "b.docx").write_bytes(zipped({"word/document.xml": f"{doctype}<t>Port &e;</t>"}))
    feed, document, _ = read(tmp_path)
    assert "port authority" in feed.text and "Port" in document.text
    assert "hush" not in feed.text + document.text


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


def test_a_wrapper_past_the_limit_is_read_as_it_streams(given, monkeypatch):
    monkeypatch.setattr("mean_ray.corpus.json_values.MAX_RECORD_CHARACTERS", 200_000)
    results = [{"text": BODIES[0]}] * 2000
    articles = given("a.json", json.dumps({"response": {"pages": 1, "results": results}, "ok": 1}))
    assert [article.text for article in articles] == [BODIES[0]] * 2000


def nested(depth):
    return '{"text": "A", "x": ' + "[" * depth + "]" * depth + "}"


PAST_A_LIMIT = {
    "line.csv.gz": (lambda: gzip.compress(b"id,text\n1," + b"a" * 21_000_000, 1), "line 2: .*over"),
    "line.jsonl.gz": (lambda: gzip.compress(b'{"text": "' + b"a" * 21_000_000, 1), "too long"),
    "line.txt.gz": (lambda: gzip.compress(b"a" * 21_000_000, 1), "split it"),
    "cells.csv": (lambda: "id,text\n" + "a," * 600_000, "500,000 cells"),
    "values.json": (lambda: '{"text": "A", "x": [' + "{}," * 600_000 + "{}]}", "500,000 values"),
    "deep.json": (lambda: nested(700), "nesting"),
    "articles.xml": (lambda: "<articles><article>" + "<p/>" * 600_000, "500,000 tags"),
    "packed.docx": (lambda: word("<w:p/>" * 1_000_000), "unpacks to"),
    "packed.xlsx": (lambda: zipped({"xl/workbook.xml": " " * 6_000_000}), "unpacks to"),
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_gets_one_line(tmp_path, name):
    make, cause = PAST_A_LIMIT[name]
    content = make()
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(MeanRayError, match=cause):
        read(tmp_path / name)


@pytest.mark.parametrize("content", [MAIL, BODIES[0]], ids=["reading", "writing"])
def test_no_copy_stays_behind_after_a_failure(small, tmp_path, content):
    program = (
        "import openpyxl, runpy; openpyxl.Workbook.save = lambda *_: open('/'); "
        "runpy.run_module('mean_ray', run_name='__main__')"
    )
    command = ["predict", str(small.model), "-", "--out", str(tmp_path / "out.xlsx")]
    done = subprocess.run(
        [sys.executable, "-c", program, *command],
        input=content.encode(),
        env=os.environ | {"TMPDIR": str(tmp_path)},
        capture_output=True,
    )
    assert done.returncode == 1 and b"error: " in done.stderr
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == []
