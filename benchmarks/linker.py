"""The linker on BASIL: its recall of the main entities, and whether a person keeps one name."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any

from benchmarks.alias_tables import learn_table, shuffled_allsides
from benchmarks.basil_labels import NOT_NAMES, PARTS, is_found, is_one_person, plain
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.aspects import Aspect, top_entities
from mean_ray.entities.linker import AliasLinker
from mean_ray.resources.locate import locate
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.text.tokens import Tokens

_LEARNT_FROM = 2_000
_TOP = 5


def measure() -> dict[str, Any]:
    tokenizer = Tokenizer()
    articles = {article.id: tokenizer(article.content) for article in open_corpus("basil")}
    labels = {
        path.stem: json.loads(path.read_bytes())["main-entities"]
        for path in (locate("basil") / "articles").rglob("*.json")
    }
    learnt = _score(learn_table(shuffled_allsides()[:_LEARNT_FROM]), articles, labels)
    return {
        "ratio": learnt["persons_and_organisations"]["share"],
        "method": (
            "The share of BASIL's main entities naming a person or an organisation that are among "
            f"their article's top {_TOP}. The alias table is learnt from {_LEARNT_FROM:,} AllSides "
            "training articles. benchmarks/basil_labels.py has the model-labelled list of such "
            "entities, the matching rule, and the rule for two names of one person."
        ),
        "learnt_and_shared": learnt,
        "shared_table_alone": _score(AliasTable(), articles, labels),
    }


def _score(
    table: AliasTable, articles: Mapping[str, Tokens], labels: Mapping[str, list[str]]
) -> dict[str, dict[str, float]]:
    outcomes: list[tuple[str, bool]] = []
    events: dict[str, list[list[Aspect]]] = defaultdict(list)
    linked = AliasLinker(table).link(list(articles.values()))
    for article_id, mentions in zip(articles, linked, strict=True):
        entities = top_entities(mentions, len(mentions))
        top = [aspect.name for aspect in entities[:_TOP]]
        outcomes += [(plain(label), is_found(label, top)) for label in labels[article_id]]
        events[article_id.rpartition("_")[0]].append(entities)

    def share(left_out: frozenset[str]) -> dict[str, float]:
        found = [found for label, found in outcomes if label not in left_out]
        return {"found": sum(found), "of": len(found), "share": round(sum(found) / len(found), 3)}

    return {
        "persons_and_organisations": share(NOT_NAMES),
        "without_parts_of_bodies": share(NOT_NAMES.union(PARTS)),
        "all_main_entities": share(frozenset()),
        "events_with_two_names": {
            "in_the_top": sum(_has_two_names(e[:_TOP] for e in one) for one in events.values()),
            "anywhere": sum(map(_has_two_names, events.values())),
            "of": len(events),
        },
    }


def _has_two_names(articles: Iterable[list[Aspect]]) -> bool:
    people = {one.name for entities in articles for one in entities if one.kind == "person"}
    return any(is_one_person(*pair) for pair in combinations(people, 2))
