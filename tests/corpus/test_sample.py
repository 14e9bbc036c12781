import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mean_ray.corpus.sample import LEFT, RIGHT, write_article
from mean_ray.corpus.sources import open_corpus


def words(article):
    return Counter(re.findall(r"\w+", article.content))


def test_the_splits_are_seeded_balanced_and_share_nothing():
    train, test = list(open_corpus("sample")), list(open_corpus("sample:test"))
    assert train == list(open_corpus("sample:train"))
    assert (len(train), len(test)) == (480, 160)
    assert Counter(Counter((a.outlet, a.label) for a in train).values()) == {15: 32}
    assert not {article.outlet for article in train} & {article.outlet for article in test}
    assert len({article.text for article in train + test}) == 640
    assert all(a.id.startswith("synthetic-") and a.outlet.endswith(".example") for a in train)


@given(st.sampled_from(LEFT.people), st.sampled_from(RIGHT.people), st.integers(0, 2**32))
def test_swapping_the_roles_flips_the_label_and_keeps_the_words(left, right, seed):
    one, other = write_article(left, right, seed), write_article(right, left, seed)
    assert (one.label, other.label) == ("left", "right")
    assert one.text != other.text
    assert words(one) == words(other)


def test_a_bag_of_words_is_at_chance():
    train, test = list(open_corpus("sample")), list(open_corpus("sample:test"))
    model = make_pipeline(TfidfVectorizer(), LogisticRegression())
    model.fit([a.content for a in train], [a.label for a in train])
    assert 0.4 < model.score([a.content for a in test], [a.label for a in test]) < 0.6


def test_allies_cannot_be_set_against_each_other():
    with pytest.raises(ValueError, match="different camps"):
        write_article(*LEFT.people[:2])
