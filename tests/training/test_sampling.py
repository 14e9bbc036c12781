from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from mean_ray.corpus.article import Article
from mean_ray.training.data_loader import Sample


@given(st.lists(st.sampled_from(["a", "b", "c", None]), max_size=40), st.integers(1, 8))
def test_each_outlet_gives_at_most_its_share_whatever_the_order(outlets, most):
    articles = [Article(f"text {n}", outlet=outlet) for n, outlet in enumerate(outlets)]
    kept = list(filter(Sample.of(articles, most).holds, articles))
    expected = {name: min(n, most) if name else n for name, n in Counter(outlets).items()}
    assert Counter(article.outlet for article in kept) == expected
    assert kept == list(filter(Sample.of(articles[::-1], most).holds, articles))
    assert all(map(Sample.of(articles, most + 1).holds, kept))
    assert all(map(Sample.of(articles, 0).holds, articles))
