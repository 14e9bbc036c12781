import csv
import datetime
import gzip
import io
import json
import tracemalloc

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import MAX_CHARACTERS, Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.rows import read_rows
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

ROWS = [
    {"id": "007", "title": "Café", "text": 'She said "no", twice;\n\nthen left.', "label": "Left"},
    {"id": "008", "title": "Rain", "text": "It rained.", "label": "right"},
]
ARTICLES = [Article(**row) for row in ROWS]


def as_csv(rows, **dialect):
    file = io.StringIO()
    writer = csv.DictWriter(file, rows[0], **{"lineterminator": "\n", **dialect})
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def read(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(open_corpus(str(folder / name)))


CLEAN = as_csv(ROWS)
HEADER, _, BODY = CLEAN.partition("\n")
SAVED_FORMS = {
    "clean.csv": CLEAN,
    "UPPER.CSV": CLEAN,
    "bom.csv": "\ufeff" + CLEAN,
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "cr.csv": CLEAN.replace("\n", "\r"),
    "semicolons.csv": as_csv(ROWS, delimiter=";"),
    "separator-line.csv": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "tabs.csv": as_csv(ROWS, delimiter="\t"),
    "tabs.tsv": as_csv(ROWS, delimiter="\t"),
    "quoted.csv": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "header-case.csv": f" ID , Title,TEXT ,Label\n{BODY}",
    "other-names.csv": f"Article ID,Headline,Body,label\n{BODY}",
    "title-rows.csv": f"My export,,,\nSaved on, Monday\n\n{CLEAN}",
    "title-like-a-column.csv": "Content\n" + as_csv(ROWS, delimiter=";"),
    "empty-rows.csv": f"\n{HEADER}\n,,,\n{BODY}\n , \n",
    "trailing-separators.csv": as_csv(ROWS, lineterminator=",,\n"),
    "unnamed-index.csv": as_csv([{"": index, **row} for index, row in enumerate(ROWS)]),
    "joined.csv": as_csv(ROWS[:1]) + as_csv(ROWS[1:]),
    "spaced-labels.csv": as_csv([{**row, "label": f" {row['label']}\u00a0"} for row in ROWS]),
    "packed.csv.gz": gzip.compress(CLEAN.encode()),
    "lines.jsonl": as_json_lines(ROWS),
    "lines.json": as_json_lines(ROWS),
    "bom-and-gaps.ndjson": "\ufeff" + as_json_lines(ROWS).replace("\n", "\r\n\r\n{}\n"),
    "array.json": json.dumps(ROWS, indent=2),
    "packed.jsonl.gz": gzip.compress(as_json_lines(ROWS).encode()),
}


@pytest.mark.parametrize("name", SAVED_FORMS)
def test_every_way_of_saving_gives_the_same_articles(tmp_path, name):
    assert read(tmp_path, name, SAVED_FORMS[name]) == ARTICLES


BAD_FILES = {
    "unclosed.csv": ('text,label\nFine.,a\n"Never closed,b\nMore.,a\n', "line 3: a quote"),
    "closed-late.csv": ('text,label\n"Open,a\n"Next one",b\n', "line 2: a quote"),
    "wide.csv": ('Title\ntext,label\n"A\nB",a\nOne, two,b\n', "line 5: the row has 3"),
    "short.csv": ("id,text,label\n1,Broken\nline,a\n", "line 2: the row has 2"),
    "no-text.csv": ("id,story\n1,Words\n", "no 'text' column .found 'id', 'story'"),
    "no-header.csv": ("Words,a\ntext,b\nMore,a\n", "no 'text' column"),
    "two-texts.csv": ("body,content\na,b\n", "both 'body' and 'content'"),
    "twice.csv": ("text,Text\na,b\n", "line 1: 2 columns are named 'text'"),
    "header-only.csv": ("text,label\n", "holds no articles"),
    "empty.jsonl": ("", "holds no articles"),
    "windows.csv": ("text\nCafé\n".encode("cp1252"), "save it as UTF-8"),
    "wide.txt": ("Café".encode("utf-16"), "save it as UTF-8"),
    "broken.jsonl": ('{"text": "a"}\n\n{"text": "b\n{"text": "c"}\n', "line 3: .*not valid JSON"),
    "cut.json": ('[{"text": "a"},\n{"text": "b"}', "line 2: .*not valid JSON"),
    "deep.json": ("[" * 100_000, "nesting"),
    "strings.json": ('["a", "b"]', "must be an object"),
    "twice.json": ('{"text": "a", "Text": "b"}', "two columns are named 'text'"),
    "list.jsonl": ('{"text": "a"}\n{"text": ["b"]}', "line 2: 'text' must be text"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "cannot read"),
    "plain.csv.gz": (CLEAN, "cannot read"),
    "fake.parquet": (CLEAN, "cannot read"),
    "book.xlsx": (b"PK", "save it as CSV"),
    "page.html": ("<p>Words</p>", "web pages are not read"),
    "notes.dat": ("Words", "unknown file type"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(MeanRayError, match=cause) as raised:
        read(tmp_path, name, content)
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


def test_parquet_types_become_text(tmp_path):
    day = datetime.date(2020, 3, 14)
    table = pa.table(
        {"Text": ["One.", None], "id": [7, 8], "label": [1.0, float("nan")], "date": [day, None]}
    )
    pq.write_table(table, tmp_path / "a.parquet")
    assert list(open_corpus(str(tmp_path / "a.parquet"))) == [
        Article("One.", id="7", label="1", date="2020-03-14"),
        Article("", id="8"),
    ]


def test_one_json_object_is_one_article(tmp_path):
    assert read(tmp_path, "a.json", json.dumps(ROWS[0], indent=2)) == ARTICLES[:1]


def test_an_empty_text_keeps_its_row_and_a_blank_row_has_no_number(tmp_path):
    articles = read(tmp_path, "a.csv", "text,label\nOne.,a\n,\n,b\nThree.,a\n")
    assert [(article.id, article.refusal) for article in articles] == [
        ("1", None),
        ("2", "the article is empty"),
        ("3", None),
    ]


@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", as_csv), ("a.json", json.dumps), ("a.jsonl", as_json_lines)]
)
def test_long_texts_arrive_whole(tmp_path, name, write):
    texts = ["word,\n" * 100 + "x" * (MAX_CHARACTERS - 600), "y" * (MAX_CHARACTERS + 1), "End."]
    articles = read(tmp_path, name, write([{"text": text} for text in texts]))
    assert [article.text for article in articles] == texts
    assert [article.refusal is None for article in articles] == [True, False, True]


@pytest.mark.parametrize(("name", "write"), [("a.csv", as_csv), ("a.json", json.dumps)])
def test_a_file_is_not_held_in_memory(tmp_path, name, write):
    (tmp_path / name).write_text(write([{"text": "word " * 2000}] * 2000))
    tracemalloc.start()
    try:
        count = sum(1 for _ in open_corpus(str(tmp_path / name)))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert count == 2000
    assert peak < (tmp_path / name).stat().st_size / 4


def test_rows_of_any_table_have_tidy_names(tmp_path):
    (tmp_path / "people.csv").write_text("People\n Title ;Aliases\nAlice Thornton;Al|Ali|A, T\n")
    assert list(read_rows(Location.of(tmp_path / "people.csv"))) == [
        {"title": "Alice Thornton", "aliases": "Al|Ali|A, T"}
    ]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        *(
            (one, "1")
            for one in (1, 1.0, "1", "1.0", "1,0", "1.00e+00", "1E+00", " １ ", np.float32(1))
        ),
        *((missing, None) for missing in (None, "", " ", float("nan"))),
        (0, "0"),
        (False, "false"),
        (0.5, "0.5"),
        ("None", "None"),
        ("Lean  Left", "Lean Left"),
    ],
)
def test_labels(label, expected):
    assert article_from_row({"text": "Words.", "label": label}, "1").label == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"outlet": " The Post ", "url": "https://x.example/a"}, "the post"),
        ({"outlet": "WWW.X.example"}, "x.example"),
        ({"outlet": "https://x.example/"}, "x.example"),
        ({"outlet": "NA", "url": "https://WWW.X.example:8080/a"}, "x.example"),
        ({"link": "x.example/a"}, "x.example"),
        ({"url": "not known"}, None),
        ({"url": "http://[broken"}, None),
    ],
)
def test_outlets(cells, expected):
    assert article_from_row({"text": "Words.", **cells}, "1").outlet == expected


def test_text_wins_over_its_other_names_and_a_zero_is_an_id():
    row = {"content": "Teaser.", "Text": "Words.", "id": 0}
    assert article_from_row(row, "1") == Article("Words.", id="0")


def test_half_an_emoji_is_replaced(tmp_path):
    assert read(tmp_path, "a.json", r'{"text": "Cut \ud83d"}')[0].text == "Cut \ufffd"


@given(
    texts=st.lists(st.text(alphabet='ab é😀,;|\t"\\\n[]{}'), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    padding=st.integers(65_500, 65_540),
)
def test_any_text_survives_every_format(tmp_path_factory, texts, delimiter, padding):
    folder = tmp_path_factory.mktemp("formats")
    # The long first text makes the others straddle the JSON reader's first chunk.
    texts = ["x" * padding, *(f"A{text}" for text in texts)]
    rows = [{"text": text, "label": "a"} for text in texts]
    expected = [Article(**row, id=str(number)) for number, row in enumerate(rows, start=1)]
    assert read(folder, "a.csv", as_csv(rows, delimiter=delimiter)) == expected
    assert read(folder, "a.json", json.dumps(rows)) == expected
    assert read(folder, "a.jsonl", as_json_lines(rows)) == expected
