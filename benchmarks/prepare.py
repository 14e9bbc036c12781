"""Tokenising plus linking, against spaCy's named-entity recogniser on the same articles."""

import time
from typing import Any

from benchmarks.alias_tables import PIPELINE, learn_table, shuffled_allsides
from mean_ray.entities.candidates import load_ner
from mean_ray.entities.linker import AliasLinker
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

_LEARNT_FROM = 500
_TIMED = 100


def measure() -> dict[str, Any]:
    texts = shuffled_allsides()
    timed, unseen = texts[:_TIMED], texts[_TIMED : _TIMED + _LEARNT_FROM]
    started = time.process_time()
    linker = AliasLinker(learn_table(unseen))
    learning_seconds = time.process_time() - started
    tokenizer, ner = Cleaner(Tokenizer()), load_ner(PIPELINE)

    started = time.process_time()
    articles = list(map(tokenizer, timed))
    mentions = sum(map(len, linker.link(articles)))
    seconds = time.process_time() - started

    started = time.process_time()
    spans = [span.label_ for doc in ner.pipe(timed, batch_size=16) for span in doc.ents]
    ner_seconds = time.process_time() - started

    tokens = sum(map(len, articles))
    return {
        "ratio": round(ner_seconds / seconds, 1),
        "method": (
            f"CPU time of {PIPELINE}'s tokeniser and NER (nlp.pipe, no other component) over that "
            f"of cleaning, tokenising and linking, on the same {_TIMED} AllSides training "
            "articles, both with cold caches. The alias table is learnt beforehand from "
            f"{_LEARNT_FROM} others; that one-off cost, like loading the pipeline, is left out."
        ),
        "tokens": tokens,
        "tokens_per_second": round(tokens / seconds),
        "ner_tokens_per_second": round(tokens / ner_seconds),
        "mentions": mentions,
        "ner_mentions": spans.count("PERSON") + spans.count("ORG"),
        "learning_seconds": round(learning_seconds, 1),
    }
