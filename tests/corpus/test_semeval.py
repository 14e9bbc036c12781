import gzip
import re
from collections import Counter

import pytest

from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.errors import MeanRayError

ARTICLES = """<?xml version="1.0" encoding="UTF-8"?><articles>
<article id="007" published-at="2020-03-14" title="Fish &amp;amp; chips">
Before <p>A <a href="x">link</a>ed
word.</p> Between <q><p>Quoted &amp;amp;amp; kept.</p></q><p>See x.example/?a&amp;copy=1
&amp;lt;script src="x"&amp;gt;&amp;lt;/script&amp;gt; if 1 &amp;lt; 2.</p>
After&lt;p&gt;End</article>
<article id="008" title=""/>
</articles>"""
TRUTH = """<articles>
<article id="008" hyperpartisan="false" url="http://b.example/2"/>
<article id="007" hyperpartisan="true" url="https://www.a.example/1"/>
</articles>"""


@pytest.fixture
def articles_file(tmp_path):
    (tmp_path / "articles-x.xml").write_text(ARTICLES)
    (tmp_path / "ground-truth-x.xml").write_text(TRUTH)
    return tmp_path / "articles-x.xml"


def test_markup_goes_and_paragraphs_stay_apart(articles_file):
    first, second = open_corpus(str(articles_file))
    assert first == Article(
        text="Before\n\nA linked word.\n\nBetween\n\nQuoted & kept.\n\n"
        "See x.example/?a&copy=1 if 1 < 2.\n\nAfter\n\nEnd",
        id="007",
        title="Fish & chips",
        label="hyperpartisan",
        outlet="a.example",
        url="https://www.a.example/1",
        date="2020-03-14",
    )
    assert (second.label, second.refusal) == ("mainstream", "the article is empty")


def test_without_ground_truth_there_are_no_labels(tmp_path):
    (tmp_path / "articles.xml").write_text(ARTICLES)
    assert [article.label for article in open_corpus(str(tmp_path / "articles.xml"))] == [None] * 2


def test_a_folder_pairs_compressed_articles_with_their_ground_truth(articles_file):
    articles_file.with_suffix(".xml.gz").write_bytes(gzip.compress(articles_file.read_bytes()))
    articles_file.unlink()
    assert [(article.id, article.label) for article in open_corpus(str(articles_file.parent))] == [
        ("articles-x.xml.gz:007", "hyperpartisan"),
        ("articles-x.xml.gz:008", "mainstream"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("articles-x.xml", ARTICLES[:-20], "not well-formed XML.*line 7"),
        ("articles-x.xml", "<catalog/>", "not SemEval XML"),
        ("articles-x.xml", "<articles><article><text/></article></articles>", "not SemEval XML"),
        ("articles-x.xml", TRUTH, "only ground truth"),
        ("ground-truth-x.xml", TRUTH.replace("008", "009"), "no label for article 008"),
        ("ground-truth-x.xml", TRUTH.replace("true", "yes"), "007 needs hyperpartisan"),
    ],
)
def test_bad_files_are_refused(articles_file, name, content, cause):
    articles_file.with_name(name).write_text(content)
    with pytest.raises(MeanRayError, match=cause):
        list(open_corpus(str(articles_file)))


@pytest.mark.usefixtures("real_data")
def test_the_real_corpus():
    train, test = list(open_corpus("semeval")), list(open_corpus("semeval:test"))
    assert Counter(article.label for article in train) == {"hyperpartisan": 238, "mainstream": 407}
    assert Counter(article.label for article in test) == {"hyperpartisan": 314, "mainstream": 314}
    assert not {article.outlet for article in train} & {article.outlet for article in test}
    for article in train + test:
        assert article.fault is None
        assert not re.search(r"&(amp|lt|gt);|</?(p|a|q|script|iframe)[ >]", article.content)
