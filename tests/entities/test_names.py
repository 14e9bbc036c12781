"""Model-written texts, each standing for a kind of name, read with the tables that users get."""

import json
from collections import Counter
from functools import cache
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import mean_ray
from mean_ray.config.schema import Config
from mean_ray.corpus.markup import article_from_text
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator

READY = Path(mean_ray.__file__).with_name("ready")
MODELS = ["hyperpartisan", "hyperpartisan-fast", "leaning", "leaning-fast"]
CASES = list(map(json.loads, Path(__file__).with_name("names.jsonl").read_bytes().splitlines()))


def table_of(model):
    if model is None:
        return AliasTable()
    return AliasTable.from_table(pq.read_table(READY / model / "aliases.parquet"))


@cache
def annotator(model=None, *knowledge):
    return build_annotator(Config(), table_of(model), None, knowledge)


def read(text, annotate):
    [document] = annotate([article_from_text(text, "1")])
    return document


def counts(text, annotate):
    return Counter(mention.entity for mention in read(text, annotate).mentions)


@pytest.mark.parametrize("case", CASES, ids=[case["kind"] for case in CASES])
def test_case(case):
    for model in (None, *MODELS):
        found = counts(case["text"], annotator(model))
        for part, mentions in case["want"].items():
            rows = [count for name, count in found.items() if part in name]
            assert rows == [mentions], (model, found)
        assert not [name for name in found for never in case["never"] if never in name], model
