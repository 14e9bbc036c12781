"""Model-written imitations of what databases, feeds and news APIs give."""

import io
import json
import textwrap
from html import escape
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import matplotlib
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from mean_ray.cli.inputs import opened_inputs
from mean_ray.cli.parser import build_parser
from mean_ray.corpus.sources import open_corpus

CASES = Path(__file__).parent / "cases"
STORIES = list(open_corpus(str(CASES / "baseline.csv")))


def read(place, *options):
    arguments = build_parser().parse_args(["predict", "model", str(place), *options])
    with opened_inputs(arguments):
        return list(open_corpus(arguments.inputs[0]))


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
