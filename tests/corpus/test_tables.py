import csv
import datetime
import gzip
import io
import json
import tracemalloc

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import MAX_CHARACTERS, Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.options import ReadOptions, Source
from mean_ray.corpus.readers import read_rows
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location, to_parquet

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


def as_workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in sheet["A"]:
            cell.number_format = "000"
    book.save(file)
    return file.getvalue()


def read(folder, name, content, **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(open_corpus(Source(str(folder / name), ReadOptions(**options))))


CLEAN = as_csv(ROWS)
HEADER, _, BODY = CLEAN.partition("\n")
GRID = [list(ROWS[0]), *(list(row.values()) for row in ROWS)]
SAVED_FORMS = {
    "book.xlsx": as_workbook(Notes=[["Made on", "Monday"]], News=[["My export"], [], *GRID]),
    "numbered.xlsx": as_workbook(News=[GRID[0], *([int(id_), *rest] for id_, *rest in GRID[1:])]),
    "packed.xlsx.gz": gzip.compress(as_workbook(News=GRID)),
    "packed.parquet.gz": gzip.compress(to_parquet(pa.Table.from_pylist(ROWS))),
    "unicode.tsv": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "wrapped.json": json.dumps({"count": 2, "articles": ROWS}),
    "wrapped-and-indented.json": json.dumps({"articles": ROWS}, indent=0),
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
    "unpacked.csv.gz": CLEAN,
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
    "short.csv": ("id,text,label\n1,Broken\nline,a\n", "line 2: the row has 2"),
    "no-text.csv": ("id,story\n1,Words\n", "found 'id', 'story'.*--text-column"),
    "no-header.csv": ("Words,a\ntext,b\nMore,a\n", "no 'text' column"),
    "two-texts.csv": ("body,content\na,b\n", "both 'body' and 'content'.*--text-column"),
    "twice.csv": ("text,Text\na,b\n", "line 1: 2 columns are named 'text'"),
    "header-only.csv": ("text,label\n", "holds no articles"),
    "empty.jsonl": ("", "holds no articles"),
    "windows.csv": ("text\nCafé\n".encode("cp1252"), "--encoding cp1252"),
    "sheets.xlsx": (as_workbook(May=GRID, June=GRID), "one of 'May', 'June' with --sheet"),
    "carets.csv": ("id^text\n1^Words\n", "--separator"),
    "cut.json": ('[{"text": "a"},\n{"text": "b"}', "line 2: .*not valid JSON"),
    "comma.json": ('{"articles": [\n{"text": "a",}]}', "line 2: .*not valid JSON"),
    "deep.json": ("[" * 100_000, "nesting"),
    "strings.json": ('["a", "b"]', "must be an object"),
    "twice.json": ('{"text": "a", "Text": "b"}', "two columns are named 'text'"),
    "cut.csv.gz": (gzip.compress(CLEAN.encode())[:-12], "cannot read"),
    "fake.parquet": (CLEAN, "cannot read"),
    "book.xlsx": (b"PK", "damaged"),
    "old.xls": (b"", "save it as .xlsx"),
    "notes.dat": ("Words", "unknown file type; give --format"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_a_bad_file_gets_one_line_with_its_name_and_the_cause(tmp_path, name):
    content, cause = BAD_FILES[name]
    with pytest.raises(MeanRayError, match=cause) as raised:
        read(tmp_path, name, content)
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("a.csv", CLEAN.encode("cp1252"), {"encoding": "cp1252"}),
        ("a.csv", as_csv(ROWS, delimiter="^"), {"separator": "^"}),
        ("a.dat", CLEAN, {"format": "csv"}),
        ("a.xlsx", as_workbook(May=GRID[:2], June=GRID), {"sheet": "june"}),
        ("a.csv", f"id,title,Story,Side\n{BODY}", {"text_column": "story", "label_column": "Side"}),
    ],
    ids=["encoding", "separator", "format", "sheet", "columns"],
)
def test_an_option_settles_what_a_file_leaves_open(tmp_path, name, content, options):
    assert read(tmp_path, name, content, **options) == ARTICLES


BAD_ROWS = {
    "wide.csv": ('Title\nid,text\n1,"A\nB"\nx,One, two\n3,C\n', "x", "line 5: the row has 3"),
    "short.csv": ("text,id\nA,1\nB\nC,3\n", "2", "line 3: the row has 1"),
    "quote.csv": ('id,text\n1,A\nx,"No" she said\n3,C\n', "x", "line 3: a quote"),
    "broken.jsonl": ('{"text": "A"}\n\n{"text": "B\n{"text": "C"}\n', "2", "line 3: the record"),
    "list.jsonl": ('{"text": "A"}\n{"id": 9, "text": []}\n{"text": "C"}', "9", "must be text"),
    "missing.json": ('[{"text": "A"}, {"id": "x"}, {"text": "C"}]', "x", "no 'text' column"),
}


@pytest.mark.parametrize("name", BAD_ROWS)
def test_a_bad_row_keeps_its_place(tmp_path, name):
    content, bad_id, cause = BAD_ROWS[name]
    first, bad, last = read(tmp_path, name, content)
    assert (first.error, bad.id, last) == (None, bad_id, Article("C", id="3"))
    assert cause in bad.refusal


def test_a_broken_first_line_spoils_no_other(tmp_path):
    assert read(tmp_path, "a.jsonl", '{"text": "Cut\n' + as_json_lines(ROWS))[1:] == ARTICLES


def test_tab_separated_text_may_open_with_a_quotation(tmp_path):
    assert read(tmp_path, "a.tsv", 'id\ttext\n1\t"No," she said.\n')[0].text == '"No," she said.'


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


def test_parquet_that_unpacks_too_far_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("mean_ray.corpus.readers._SMALL_ROW_GROUP", 1_000_000)
    content = to_parquet(pa.table({"text": ["word " * 400_000, *["Short."] * 100]}))
    with pytest.raises(MeanRayError, match="unpacks to"):
        read(tmp_path, "a.parquet", content)


def test_one_json_object_is_one_article(tmp_path):
    assert read(tmp_path, "a.json", json.dumps(ROWS[0], indent=2)) == ARTICLES[:1]


def test_an_empty_text_keeps_its_row_and_a_blank_row_has_no_number(tmp_path):
    articles = read(tmp_path, "a.csv", "text,label\nOne.,a\n,\n,b\nThree.,a\n")
    assert [(article.id, article.text) for article in articles] == [
        ("1", "One."),
        ("2", ""),
        ("3", "Three."),
    ]


@pytest.mark.parametrize(
    ("name", "write"), [("a.csv", as_csv), ("a.json", json.dumps), ("a.jsonl", as_json_lines)]
)
def test_long_texts_arrive_whole(tmp_path, name, write):
    texts = ["word,\n" * 100 + "x" * (MAX_CHARACTERS - 600), "y" * (MAX_CHARACTERS + 1), "End."]
    articles = read(tmp_path, name, write([{"text": text} for text in texts]))
    assert [article.text for article in articles] == texts
    assert [article.is_too_long for article in articles] == [False, True, False]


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
