"""The alias table that the linking benchmarks use."""

import random
from collections.abc import Sequence

from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.knowledge import read_knowledge
from mean_ray.entities.learning import learn_aliases

PIPELINE = "en_core_web_sm"
NER_WORDS = 100_000


def shuffled_allsides() -> list[str]:
    """AllSides' training articles, in an order that is always the same."""
    texts = [article.content for article in open_corpus("allsides")]
    random.Random(0).shuffle(texts)
    return texts


def learn_table(texts: Sequence[str], knowledge: Sequence[str] = ()) -> AliasTable:
    return learn_aliases(texts, read_knowledge(knowledge), PIPELINE, NER_WORDS)
