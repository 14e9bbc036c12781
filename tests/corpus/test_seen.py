import io

import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import Article
from mean_ray.corpus.seen import Seen

TEXT = '"It\'s over," the mayor said.\n\nThe café stays shut.'
SEEN = Seen.of(iter([Article(TEXT, title="Mayor quits", outlet="WWW.Town.example"), Article("?")]))


@pytest.mark.parametrize(
    "copy",
    [
        Article(TEXT),
        Article(TEXT, title="Another headline"),
        Article(f"Mayor quits\n{TEXT}"),
        Article(" “IT’S\u00a0OVER,”  the mayor said. The cafe\u0301 stays shut.\r\n"),
    ],
)
def test_a_copy_is_recognised(copy):
    assert SEEN.has_article(copy)
    assert not Seen().has_article(copy)


@pytest.mark.parametrize("text", [TEXT.replace("shut", "open"), "Mayor quits", "?", ""])
def test_other_wording_is_not(text):
    assert not SEEN.has_article(Article(text, title="Mayor quits"))


def test_outlets_match_whatever_their_case_or_www():
    names = ["town.example", "www.TOWN.example", "city.example", "", None]
    found = [SEEN.has_outlet(Article("Text.", outlet=name)) for name in names]
    assert found == [True, True, False, False, False]


@given(st.lists(st.integers(0, 30)))
def test_parquet_keeps_exactly_what_was_seen_and_no_text(numbers):
    articles = [Article(f"story {n}", outlet=f"paper{n}.example") for n in range(31)]
    seen, file = Seen.of(articles[n] for n in numbers), io.BytesIO()
    pq.write_table(seen.to_table(), file, compression="none")
    loaded = Seen.from_table(pq.ParquetFile(file).read())
    assert loaded == seen == Seen.of(articles[n] for n in sorted(set(numbers)))
    assert b"story" not in file.getvalue() and b"paper" not in file.getvalue()
    for n, article in enumerate(articles):
        assert loaded.has_article(article) == loaded.has_outlet(article) == (n in numbers)
