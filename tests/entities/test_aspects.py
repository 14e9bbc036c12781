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


def test_no_mentions_give_no_aspects():
    assert top_entities([], 5) == top_relations([], [], 5) == []
