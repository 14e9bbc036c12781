from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from mean_ray.config.schema import CorpusConfig
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.splits import choose_split
from mean_ray.corpus.statistics import statistics_of

STORY = "The council voted on the budget for the coming year, in round"


def corpus(rows):
    return [
        Article(f"{STORY} {n}.", label=label, outlet=outlet)
        for n, (label, outlet) in enumerate(rows)
    ]


def split_of(articles, **settings):
    return choose_split(statistics_of(articles), CorpusConfig(**settings))


@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from([None, *"tuvwxyz"])), min_size=1))
def test_a_split_matches_its_counts_and_never_takes_a_whole_label(rows):
    articles = corpus(rows)
    split = split_of(articles)
    held = [article for article in articles if split.holds_out(article)]
    kept = [article for article in articles if not split.holds_out(article)]
    assert Counter(article.label for article in held) == +split.validation
    assert {article.label for article in kept} == {article.label for article in articles}
    if split.by_outlet:
        assert {a.outlet for a in held} & {a.outlet for a in kept} <= {None}


def test_one_outlet_a_label_falls_back_to_articles():
    split = split_of(corpus([("a", "x"), ("b", "y")] * 20))
    assert not split.by_outlet
    assert split.validation == {"a": 3, "b": 3}


def test_copies_of_a_text_stay_on_one_side():
    articles = [Article(f"{STORY} {n % 20}.", id=str(n), label="ab"[n % 2]) for n in range(100)]
    split = split_of(articles)
    assert len({(article.text, split.holds_out(article)) for article in articles}) == 20


def test_labels_that_differ_in_case_are_one_in_their_commonest_spelling():
    assert statistics_of(corpus([("LEFT", "x"), ("Left", "x"), ("Left", "x")])).labels == ["Left"]


def test_semeval_holds_out_whole_outlets_in_proportion(real_data):
    split = split_of(open_corpus("semeval"))
    assert split.by_outlet
    assert split.validation == {"hyperpartisan": 36, "mainstream": 61}
