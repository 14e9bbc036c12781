from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from mean_ray.entities.aspects import Aspect, top_entities, top_relations
from mean_ray.entities.mentions import Mention


def mentions(**positions):
    found = [Mention(name, "person", at, at + 1) for name, ats in positions.items() for at in ats]
    return sorted(found, key=lambda mention: mention.start)


def test_entities_rank_by_count_and_then_by_first_mention():
    ranked = top_entities(mentions(Zoe=[0], Ann=[1], Bob=[2, 3]), 2)
    assert ranked == [Aspect(("Bob",), "person", 2), Aspect(("Zoe",), "person", 1)]


def test_a_relation_is_unordered_and_counts_once_a_sentence():
    [relation] = top_relations(mentions(Zoe=[0, 2, 6], Ann=[1, 5]), [5, 5], 5)
    assert relation == Aspect(("Ann", "Zoe"), "relation", 2)
    assert relation.name == "Ann & Zoe"


def test_a_relation_needs_two_entities_in_one_sentence():
    assert top_relations(mentions(Zoe=[0, 4], Ann=[5]), [5, 5], 5) == []


@given(st.lists(st.text("ABCDEFGH", min_size=1)), st.integers(0, 4))
def test_relations_rank_as_a_count_of_every_pair_does(sentences, limit):
    found = [Mention(name, "person", at, at + 1) for at, name in enumerate("".join(sentences))]
    pairs = (pair for names in sentences for pair in combinations(dict.fromkeys(names), 2))
    expected = Counter(tuple(sorted(pair)) for pair in pairs).most_common(limit)
    ranked = top_relations(found, list(map(len, sentences)), limit)
    assert [(aspect.entities, aspect.mentions) for aspect in ranked] == expected


def test_no_mentions_give_no_aspects():
    assert top_entities([], 5) == top_relations([], [], 5) == []
