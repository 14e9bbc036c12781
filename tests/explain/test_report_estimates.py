from itertools import product

import numpy as np
import pytest
from scipy.stats import t
from sklearn.metrics import adjusted_rand_score

from mean_ray.explain.report.estimates import means_by, students_t, without_story_effects
from mean_ray.explain.report.stories import MOST_DAYS_APART, group_stories


@pytest.mark.parametrize("size", [2, 5, 30])
def test_intervals_hold_the_true_mean_95_times_in_100(size):
    values = np.random.default_rng(0).normal(0.1, 0.2, 1000 * size)
    estimates = means_by([*range(1000)] * size, values).values()
    assert 0.93 < np.mean([one.low < 0.1 < one.high for one in estimates]) <= 1
    assert np.mean([one.high - one.low for one in estimates]) < 1.4 / size**0.5


def test_students_quantiles_are_scipys():
    freedom = np.array([3, 4, 10, 1000])
    assert students_t(freedom) == pytest.approx(t.ppf(0.975, freedom), rel=0.002)


def test_one_article_has_no_interval_and_none_leaves_the_scale():
    one, two = means_by("abb", [0.5, 0.0, 0.9], least=0).values()
    assert (one, two) == ((1, 0.5, None, None), (2, 0.45, 0, 1))


def test_an_outlet_is_not_moved_by_its_choice_of_stories():
    leanings = {"a": -0.2, "b": 0.0, "c": 0.2, "picky": 0.0}
    effects = dict(enumerate([-0.4, 0.4] * 20))
    rows = [(o, s) for o, s in product(leanings, effects) if o != "picky" or effects[s] > 0]
    noise = np.random.default_rng(0).normal(0, 0.05, len(rows))
    scores = noise + [leanings[outlet] + effects[story] for outlet, story in rows]
    outlets, stories = zip(*rows, strict=True)
    adjusted = without_story_effects(scores, outlets, stories)
    found = {outlet: one.mean for outlet, one in means_by(outlets, adjusted).items()}
    assert means_by(outlets, scores)["picky"].mean > 0.35
    assert {o: mean - found["b"] for o, mean in found.items()} == pytest.approx(leanings, abs=0.05)
    assert without_story_effects(-scores, outlets, stories) == pytest.approx(-adjusted)


@pytest.mark.parametrize(("outlets", "stories"), [("aabb", "wxyz"), ("aabb", "xxyy")])
def test_a_story_that_no_other_outlet_told_changes_nothing(outlets, stories):
    scores = [0.1, 0.5, -0.3, -0.9]
    assert without_story_effects(scores, outlets, stories).tolist() == scores


def test_stories_of_any_size_are_found_among_common_words():
    random = np.random.default_rng(0)
    stories = random.permutation(np.arange(40).repeat([60, 20, *[3, 2, 1, 1] * 9, 1, 1]))
    own = (1000 * (story + 1) + random.integers(40, size=60) for story in stories)
    terms = [np.append(words, random.integers(200, size=30)) for words in own]
    assert adjusted_rand_score(stories, group_stories(terms, [None] * len(terms))) == 1


def test_a_wires_many_copies_join_the_others_on_its_story():
    random, shared = np.random.default_rng(0), np.arange(1, 40)
    wire, own = (np.append(shared, 1000 * n + np.arange(60)) for n in (1, 2))
    others = [random.integers(10_000, 90_000, 100) for _ in range(50)]
    found = group_stories([own, *[wire] * 50, *others], [None] * 101)
    assert len(set(found[:51])) == 1 and len(set(found)) == 51


def test_days_apart_need_more_in_common():
    one, other = (np.append(np.arange(1, 13), 1000 * n + np.arange(88)) for n in (1, 2))
    stories = [len(set(group_stories([one, other], [0, day]))) for day in (0, MOST_DAYS_APART)]
    assert stories == [1, 2]


def test_the_same_words_much_later_are_another_story():
    words, none = np.arange(30), np.arange(0)
    found = group_stories([words, words, words, none], [0, 1, 2 + MOST_DAYS_APART, None])
    assert found[0] == found[1] and len(set(found)) == 3
    assert group_stories([none], [None]) == [0]
