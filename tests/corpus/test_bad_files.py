"""Files that are not read, are past a limit, or point at others."""

import bz2
import gzip
import json
import os
import subprocess
import sys

import pytest

from mean_ray.errors import MeanRayError
from tests.corpus.imitations import (
    BODIES,
    FILES,
    as_pdf,
    as_word,
    read,
    word,
    zipped,
)


def test_rtf_is_refused(given):
    with pytest.raises(MeanRayError, match="RTF is not read"):
        given("story.rtf")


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
