import gzip
import json
import re
from collections import Counter
from dataclasses import replace
from statistics import mean

import pytest

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.pages import MAX_PAGE_BYTES, article_from_html
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from tests.pages import PAGE, PARAGRAPHS, TEXT

ARTICLE = Article(
    TEXT,
    title="Bridge wins vote",
    outlet="courier.example",
    url="https://www.courier.example/bridge",
    date="2020-03-14",
)


def test_saved_pages_are_read_without_their_parts_or_the_network(tmp_path, monkeypatch):
    monkeypatch.setattr("socket.socket.connect", lambda *_: pytest.fail("the network was used"))
    pages = {
        "a.html": PAGE.encode(),
        "b.HTM": PAGE.replace("utf-8", "windows-1252").encode("cp1252"),
        "c.html.gz": gzip.compress(PAGE.encode("utf-8-sig")),
        "d.html": PAGE.encode("utf-16"),
    }
    (tmp_path / "a_files").mkdir()
    for name, content in (pages | {"a_files/advert.html": b"<p>Buy</p>"}).items():
        (tmp_path / name).write_bytes(content)
    assert list(open_corpus(str(tmp_path))) == [replace(ARTICLE, id=name) for name in pages]


def test_a_row_may_hold_a_page_and_its_own_cells_win():
    row = {"text": "", "HTML": PAGE, "title": "Mine", "label": "a"}
    assert article_from_row(row, "1") == replace(ARTICLE, id="1", title="Mine", label="a")
    assert article_from_row({"text": "Mine.", "html": PAGE}, "1") == Article("Mine.", "1")


@pytest.mark.parametrize("as_given", [str, str.encode])
def test_a_fragment_is_enough(as_given):
    assert article_from_html(as_given(f"<p>{PARAGRAPHS[0]}</p>")).text == PARAGRAPHS[0]


def test_an_empty_or_huge_page_is_refused():
    for html in ("", b"", "<html><body></body></html>", "<script>go()</script>"):
        assert article_from_html(html).refusal == "the page holds no article text"
    assert "over 10,000,000 bytes" in article_from_html("é" * (MAX_PAGE_BYTES // 2 + 1)).refusal


def test_the_library_fetches_no_url():
    with pytest.raises(MeanRayError, match="only the command line"):
        open_corpus("http://127.0.0.1:1/story.html")


def test_token_f1_on_real_pages(real_data):
    scores = []
    for name, truth in json.loads((real_data / "pages/ground-truth.json").read_text()).items():
        (article,) = open_corpus(str(real_data / f"pages/{name}.html"))
        assert article.title and article.outlet and article.date and not article.refusal
        found, true = (Counter(re.findall(r"\w+", t)) for t in (article.text, truth["articleBody"]))
        scores.append(2 * (found & true).total() / (found.total() + true.total()))
    print(f"Mean token F1 {mean(scores):.3f}, lowest {min(scores):.3f}")
    assert len(scores) == 8
    assert mean(scores) >= 0.95
