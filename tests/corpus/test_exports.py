"""What content systems and spreadsheets export."""

import pytest

from mean_ray.corpus.columns import article_from_row
from mean_ray.corpus.markup import article_from_text
from mean_ray.corpus.options import ReadOptions, Source
from mean_ray.corpus.pages import article_from_html
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.serving.schema import ArticleRequest
from tests.pages import PAGE

FRAGMENT = "<!-- a --><h2>Tax</h2><p>It <b>ro</b>se\n&amp; fell.<br/>Why?</p><style>p{}</style>End"


@pytest.mark.parametrize(
    ("markup", "text"),
    [(FRAGMENT, "Tax\n\nIt rose & fell.\nWhy?\n\nEnd"), (PAGE, article_from_html(PAGE).text)],
    ids=["fragment", "page"],
)
def test_html_gives_its_text_by_every_path(markup, text, tmp_path):
    (tmp_path / "a.txt").write_text(markup)
    request = ArticleRequest(text=markup)
    read = [*open_corpus(str(tmp_path)), article_from_row({"content": markup}, "1")]
    assert [article.text for article in (*read, request.article(1))] == [text] * 3
    assert not request.is_plain_text


@pytest.mark.parametrize(
    "text", ["<script>a()</script> ran", "a < b", "Use <em> here", "<3 R&D; &notice;"]
)
def test_a_text_that_only_holds_markup_is_unchanged(text):
    assert article_from_text(text).text == text


def test_tags_that_never_end_are_refused_only_in_thousands():
    assert article_from_text("<p>If</p>" + "<!-- a " * 20).error is None
    endless = article_from_text("<p>If</p>" + "<!-- a " * 20_000)
    # A newer Python reads them in one pass, as a single comment.
    assert endless.text == "If" or "never end" in endless.error


def test_excels_unicode_text_is_a_table(tmp_path):
    (tmp_path / "a.txt").write_text("ID\tBody\n007\tOne\n008\tTwo\n", encoding="utf-16")
    (tmp_path / "b.txt").write_text("\tText\nThree")
    read = [(article.id, article.text) for article in open_corpus(str(tmp_path))]
    assert read == [("a.txt:007", "One"), ("a.txt:008", "Two"), ("b.txt", "\tText\nThree")]
    assert len([*open_corpus(Source(str(tmp_path / "a.txt"), ReadOptions(format="txt")))]) == 1


def test_advice_on_encodings_leads_somewhere(tmp_path):
    (tmp_path / "a.txt").write_bytes(b"caf\xe9 \x9d")
    (article,) = open_corpus(str(tmp_path))
    assert "read this file alone" in article.error
    with pytest.raises(MeanRayError, match="not cp1252 text; leave out --encoding"):
        list(open_corpus(Source(str(tmp_path / "a.txt"), ReadOptions(encoding="cp1252"))))


@pytest.mark.parametrize(
    ("cells", "outlet"),
    [
        ({"Source": "The Courier"}, "the courier"),
        ({"source": "7", "source_name": "Courier"}, "courier"),
        ({"source": "wire", "publisher": "Courier"}, "courier"),
        ({"source": "wire", "url": "https://courier.example/a"}, "courier.example"),
        ({"source": {"id": 7}}, None),
    ],
)
def test_a_source_is_the_outlet_when_there_is_no_other(cells, outlet):
    assert article_from_row({"text": "Words.", **cells}, "1").outlet == outlet
