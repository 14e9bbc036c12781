"""Standard input and URLs."""

import gzip
import io
import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pyarrow as pa
import pytest

from mean_ray.cli.inputs import opened_inputs
from mean_ray.cli.parser import build_parser
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.storage import to_parquet
from tests.pages import PAGE, TEXT

TABLE = f'id,text\n007,"{TEXT}"\n'.encode()
PIPED = {
    "text": (TEXT.encode(), "standard input"),
    "page": (PAGE.encode(), "standard input"),
    "csv": (TABLE, "007"),
    "titled csv": (b"My export\n\n" + TABLE, "007"),
    "gzip": (gzip.compress(TABLE), "007"),
    "json": (json.dumps([{"text": TEXT}]).encode(), "1"),
    "parquet": (to_parquet(pa.table({"text": [TEXT]})), "1"),
}


def read(*inputs):
    arguments = build_parser().parse_args(["predict", "model", *inputs])
    with opened_inputs(arguments):
        return [article for source in arguments.inputs for article in open_corpus(source)]


def pipe(monkeypatch, content):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(content)))


@pytest.mark.parametrize("name", PIPED)
def test_standard_input_is_recognised_and_can_be_read_twice(monkeypatch, name):
    content, expected_id = PIPED[name]
    pipe(monkeypatch, content)
    arguments = build_parser().parse_args(["train", "-", "--out", "model"])
    with opened_inputs(arguments):
        corpus = open_corpus(arguments.data)
        assert [(a.id, a.text) for a in [*corpus, *corpus]] == [(expected_id, TEXT)] * 2
    assert corpus.name == "standard input"
    assert not Path(arguments.data).exists()


@pytest.mark.parametrize("text", ["[Updated] It rained.", "Text, images and more\nwere lost.\n"])
def test_prose_is_not_taken_for_a_table(monkeypatch, text):
    pipe(monkeypatch, text.encode())
    assert [article.text for article in read("-")] == [text]


def test_a_table_is_not_taken_for_prose(monkeypatch):
    pipe(monkeypatch, b"id,story\n1,Words\n")
    with pytest.raises(MeanRayError, match=r"^standard input, line 2: .*--text-column"):
        read("-")


@pytest.fixture(scope="module")
def site():
    closing = threading.Event()

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response({"/moved": 302, "/gone": 404}.get(self.path, 200))
            self.send_header("Location", "/story")
            if self.path == "/story":
                self.send_header("Content-Type", "text/html; charset=ISO-8859-1")
            self.end_headers()
            bodies = {"/story": PAGE.encode("cp1252"), "/news": TABLE, "/huge": b" " * 10_000_001}
            with suppress(ConnectionError):
                self.wfile.write(bodies.get(self.path, b"Elsewhere"))
                while self.path == "/slow" and not closing.wait(0.02):
                    self.wfile.write(b" ")

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield f"127.0.0.1:{server.server_port}"
        closing.set()
        server.shutdown()


def test_a_dead_link_keeps_its_place_and_no_password_is_shown(site):
    page, dead, row = read(*(f"http://me:hush@{site}/{path}" for path in ("moved", "gone", "news")))
    assert (page.id, page.text, page.outlet) == (f"http://{site}/moved", TEXT, "courier.example")
    assert "HTTP 404" in dead.refusal
    assert (row.id, row.text) == ("007", TEXT)
    assert "hush" not in repr([page, dead, row])


def test_a_download_is_bounded(site, monkeypatch):
    with pytest.raises(MeanRayError, match="over 10,000,000 bytes"):
        read(f"http://{site}/huge")
    monkeypatch.setattr("mean_ray.cli.download.MOST_SECONDS", 0.2)
    with pytest.raises(MeanRayError, match="took over"):
        read(f"http://{site}/slow")
