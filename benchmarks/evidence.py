"""Whether the evidence that users see finds BASIL's bias spans and moves the prediction."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np

from benchmarks.basil_spans import Annotated, load_half
from benchmarks.deletion import change, without
from benchmarks.evidence_cases import Case
from benchmarks.intervals import RESAMPLES, Column, Resampler, Rows, auc, with_interval
from benchmarks.measuring_sets import predictor_of
from mean_ray.answers import Prediction
from mean_ray.corpus.article import Article
from mean_ray.corpus.sources import open_corpus
from mean_ray.predictor import Predictor

TOP = 3
DELETED_FROM = 30
RANDOM_DELETIONS = 2

METHOD = (
    "The ratio is the AUC of a sentence's weight, for holding a bias span. Deletion is "
    f"the mean absolute change in the verdict's probability when the {TOP} weightiest sentences "
    f"are deleted from the text, over that for {TOP} random ones ({RANDOM_DELETIONS} draws), on "
    f"{DELETED_FROM} articles of BASIL's held-out events. "
    "AUC and precision are means over articles, or over their targets. "
    f"Intervals are 95%, from {RESAMPLES:,} resamples of events; differences are paired."
)


def measure() -> dict[str, Any]:
    return score(load_half("held-out"), predictor_of("hyperpartisan"))


def score(annotated: Sequence[Annotated], predictor: Predictor) -> dict[str, Any]:
    cases = [Case(one, predictor.attribute(one.article)) for one in annotated]
    long_enough = [case for case in cases if len(case.explanation["sentences"]) >= 2 * TOP]
    spans = _spans(cases)
    return {
        "ratio": spans["weight"]["auc"]["value"],
        "method": METHOD,
        "verdicts": dict(Counter(case.explanation["label"] for case in cases)),
        "spans": spans,
        "targets": _targets(cases),
        "deletion": _deletion(long_enough, predictor),
        "pages": _pages(predictor),
    }


def precision(scores: Column, wanted: Column) -> float:
    """Of the top sentences. Those that tie for the last places share them."""
    places = min(TOP, len(scores))
    last = np.sort(scores)[-places]
    above = wanted[scores > last]
    return float(above.sum() + (places - len(above)) * wanted[scores == last].mean()) / places


def _finding(rankings: Rows, wanted: Column) -> Rows:
    return {
        name: np.array([auc(scores[wanted], scores[~wanted]), precision(scores, wanted)])
        for name, scores in rankings.items()
    }


def _spans(cases: Sequence[Case]) -> dict[str, Any]:
    rows = [
        (case, _finding(case.rankings, wanted))
        for case in cases
        if _is_mixed(wanted := case.holding(case.annotated.spans))
    ]
    return {"articles": len(rows), **_findings(rows, "weight")}


def _targets(cases: Sequence[Case]) -> dict[str, Any]:
    """`of_others` is the mean for the other entities' rows, against this one's spans."""
    rows, spans_found = [], 0
    for case in cases:
        for target, spans in case.targets():
            if len(case.entity_rankings) < 2 or not _is_mixed(wanted := case.holding(spans)):
                continue
            others = {name: _finding(own, wanted) for name, own in case.entity_rankings.items()}
            found = others.pop(target)
            for name in ("evidence", "naming"):
                found[f"{name}_of_others"] = np.mean([one[name] for one in others.values()], axis=0)
            rows.append((case, found))
            spans_found += len(spans)
    return {
        "targets": len(rows),
        "spans_aimed_at_them": spans_found,
        "all_spans": sum(len(case.annotated.spans) for case in cases),
        **_findings(rows, "evidence"),
    }


def _is_mixed(wanted: Column) -> bool:
    return bool(wanted.any() and not wanted.all())


def _findings(rows: Sequence[tuple[Case, Rows]], shown: str) -> dict[str, Any]:
    means = _means(rows)
    leads = {f"{shown}_minus_{name}": means[shown] - means[name] for name in means if name != shown}
    return {name: _named(own, "auc", "precision") for name, own in (means | leads).items()}


def _deletion(cases: Sequence[Case], predictor: Predictor) -> dict[str, Any]:
    random, rows = np.random.default_rng(0), []
    for number in random.permutation(len(cases))[:DELETED_FROM].tolist():
        case = cases[number]
        sentences, article = case.explanation["sentences"], case.annotated.article
        choices = [_top(case.rankings["weight"]), *_draws(case, RANDOM_DELETIONS, random)]
        shorter = [without(article, [sentences[n] for n in choice]) for choice in choices]
        after = cast(list[Prediction], predictor.predict(shorter))
        top, *drawn = np.abs([change(case.attribution.prediction, one) for one in after])
        rows.append((case, {"weight": top, "random": np.mean(drawn, axis=0)}))
    return _ratios(rows)


def _top(scores: Column) -> Column:
    return np.argsort(-scores, kind="stable")[:TOP]


def _draws(case: Case, count: int, random: np.random.Generator) -> list[Column]:
    return [random.permutation(len(case.explanation["sentences"]))[:TOP] for _ in range(count)]


def _ratios(rows: Sequence[tuple[Case, Rows]]) -> dict[str, Any]:
    means = _means(rows)
    ratios = {name: own / means["random"] for name, own in means.items() if name != "random"}
    changes = {f"mean_change_for_{name}": means[name] for name in ("weight", "random")}
    figures = {n: _named(own, "probability", "log_odds") for n, own in (ratios | changes).items()}
    return {"articles": len(rows), **figures}


def _means(rows: Sequence[tuple[Case, Rows]]) -> Rows:
    resampled = Resampler(np.array([case.annotated.event for case, _ in rows]))
    return {
        name: resampled(lambda own: own.mean(axis=0), np.array([row[name] for _, row in rows]))
        for name in rows[0][1]
    }


def _named(values: Column, *names: str) -> dict[str, Any]:
    return {name: with_interval(own) for name, own in zip(names, values.T, strict=True)}


def _pages(predictor: Predictor) -> dict[str, Any] | None:
    """Whether saved pages get their true text's label. None without the pages."""
    folder = Path(os.environ.get("MEAN_RAY_DATA", "")) / "pages"
    if not (file := folder / "ground-truth.json").exists():
        return None
    same, gaps = [], []
    for name, truth in json.loads(file.read_bytes()).items():
        (page,) = open_corpus(str(folder / f"{name}.html"))
        answers = predictor.predict([page, Article(truth["articleBody"])])
        read, true = cast(list[Prediction], answers)
        same.append(read["label"] == true["label"])
        gaps.append(abs(change(true, read)[0]))
    return {"pages": len(same), "same_label": sum(same), "largest_gap": round(float(max(gaps)), 3)}
