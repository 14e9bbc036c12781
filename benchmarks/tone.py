"""How well the tone toward an entity agrees with BASIL's human labels."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from benchmarks.alias_tables import learn_table, shuffled_allsides
from benchmarks.basil_spans import Annotated, linked_entity, load_half
from benchmarks.intervals import RESAMPLES, Column, Resampler, Rows, as_columns, auc, with_interval
from mean_ray.entities.aspects import top_entities
from mean_ray.entities.documents import Annotator, Document
from mean_ray.entities.linker import AliasLinker
from mean_ray.entities.mentions import Linker
from mean_ray.entities.tone import Tones
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

_LEARNT_FROM = 2_000
_SIGNS = {"negative": -1, "neutral": 0, "positive": 1}
_BASELINES = ("sentence_vader", "article_vader", "fewer_mentions")


def measure() -> dict[str, Any]:
    linker = AliasLinker(learn_table(shuffled_allsides()[:_LEARNT_FROM]))
    return score(load_half("held-out"), linker)


def score(annotated: Sequence[Annotated], linker: Linker) -> dict[str, Any]:
    rows = rows_of(annotated, linker)
    checks = {truth: _check(rows, truth) for truth in ("span_polarity", "author_feeling")}
    return {
        "ratio": checks["span_polarity"]["tone"]["auc"]["value"],
        "method": (
            "The AUC of the tone, between main entities whose bias spans are on balance negative "
            "and those whose spans are positive, on BASIL's held-out events. Intervals are 95%, "
            f"from {RESAMPLES:,} resamples of events. The alias table is learnt from "
            f"{_LEARNT_FROM:,} AllSides training articles."
        ),
        "main_entities": sum(len(one.feelings) for one in annotated),
        "linked": len(rows["tone"]),
        **checks,
    }


def rows_of(annotated: Sequence[Annotated], linker: Linker) -> Rows:
    """One for each main entity that the linker found."""
    documents = Annotator(Cleaner(Tokenizer()), linker)([one.article for one in annotated])
    vader = SentimentIntensityAnalyzer()
    rows = [
        {"article": number, **row}
        for number, (one, document) in enumerate(zip(annotated, documents, strict=True))
        for row in _rows(one, document, vader)
    ]
    return as_columns(rows)


def _rows(
    one: Annotated, document: Document, vader: SentimentIntensityAnalyzer
) -> Iterator[dict[str, Any]]:
    tokens, mentions, tones = document.tokens, document.mentions, Tones(document)
    aspects = {aspect.name: aspect for aspect in top_entities(mentions, len(mentions))}
    # VADER is made for sentences: on a whole text its compound is nearly always -1 or 1.
    compounds = np.array([vader.polarity_scores(text)["compound"] for text in tokens.sentences])
    for target, feeling in one.feelings.items():
        if entity := linked_entity(target, aspects):
            starts = [mention.start for mention in mentions if mention.entity == entity]
            naming = np.unique(tokens.sentence_bounds.searchsorted(starts, "right") - 1)
            tone = tones.toward(aspects[entity])
            yield {
                "event": one.event,
                "span_polarity": sum(span.polarity for span in one.aimed_at(target)),
                "author_feeling": feeling,
                "tone": tone.score,
                "label": _SIGNS[tone.label],
                "sentence_vader": compounds[naming].mean(),
                "article_vader": compounds.mean(),
                "fewer_mentions": -len(starts),
            }


def _check(rows: Rows, truth: str) -> dict[str, Any]:
    signs, labels = np.sign(rows[truth]), rows["label"]
    resampled = Resampler(rows["event"])
    # Each row against the rows of its own article that have a lower label.
    pairs = (rows["article"][:, None] == rows["article"]) & (signs[:, None] > signs)

    def ranking(scores: Column) -> Rows:
        right = ((np.sign(scores[:, None] - scores) + 1) / 2 * pairs).sum(axis=1)
        return {
            "auc": resampled(_auc, scores, signs),
            "spearman": resampled(_spearman, scores, rows[truth]),
            "within_article": resampled(_share, right, pairs.sum(axis=1)),
        }

    figures = {name: ranking(rows[name]) for name in ("tone", *_BASELINES)}
    for name in _BASELINES:
        figures[f"tone_minus_{name}"] = {
            key: values - figures[name][key] for key, values in figures["tone"].items()
        }
    counts = {name: int((signs == sign).sum()) for name, sign in _SIGNS.items()}
    figures["label_agreement"] = {
        "tone": resampled(np.mean, labels == signs),
        "majority": resampled(np.mean, signs == _SIGNS[max(counts, key=counts.__getitem__)]),
    }
    return {
        "labels": counts,
        "within_article_pairs": int(pairs.sum()),
        **{
            name: {key: with_interval(values) for key, values in group.items()}
            for name, group in figures.items()
        },
        "human_labels_by_tone": {
            given: {name: int((signs[labels == tone] == n).sum()) for name, n in _SIGNS.items()}
            for given, tone in _SIGNS.items()
        },
    }


def _auc(scores: Column, signs: Column) -> float:
    return auc(scores[signs > 0], scores[signs < 0])


def _spearman(scores: Column, truth: Column) -> float:
    return float(np.corrcoef(rankdata(scores), rankdata(truth))[0, 1])


def _share(right: Column, tried: Column) -> float:
    return float(right.sum() / tried.sum())
