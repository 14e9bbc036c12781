"""How many of BASIL's human-labelled main entities are among the linker's top five."""

import json
from collections.abc import Mapping
from typing import Any

from benchmarks.alias_tables import learn_table, shuffled_allsides
from benchmarks.basil_labels import NOT_NAMES, PARTS, is_found, plain
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.aspects import top_entities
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
    texts = shuffled_allsides()[:_LEARNT_FROM]
    default = _score(learn_table(texts), articles, labels)
    return {
        "ratio": default["persons_and_organisations"]["share"],
        "method": (
            "The share of BASIL's main entities naming a person or an organisation that are among "
            f"their article's top {_TOP}, without the legislators table. The alias table is learnt "
            f"from {_LEARNT_FROM:,} AllSides training articles. benchmarks/basil_labels.py has the "
            "model-labelled list of such entities, and the matching rule."
        ),
        "default": default,
        "with_legislators": _score(learn_table(texts, ["legislators"]), articles, labels),
    }


def _score(
    table: AliasTable, articles: Mapping[str, Tokens], labels: Mapping[str, list[str]]
) -> dict[str, dict[str, float]]:
    outcomes: list[tuple[str, bool]] = []
    linked = AliasLinker(table).link(list(articles.values()))
    for article_id, mentions in zip(articles, linked, strict=True):
        top = [aspect.name for aspect in top_entities(mentions, _TOP)]
        outcomes += [(plain(label), is_found(label, top)) for label in labels[article_id]]

    def share(left_out: frozenset[str]) -> dict[str, float]:
        found = [found for label, found in outcomes if label not in left_out]
        return {"found": sum(found), "of": len(found), "share": round(sum(found) / len(found), 3)}

    return {
        "persons_and_organisations": share(NOT_NAMES),
        "without_parts_of_bodies": share(NOT_NAMES.union(PARTS)),
        "all_main_entities": share(frozenset()),
    }
