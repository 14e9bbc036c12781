"""How well the tone toward an entity agrees with people's labels, by sentence and by article."""

import json
from collections.abc import Iterator
from typing import Any, cast

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.basil_spans import Half, linked_entity, load_half
from benchmarks.intervals import (
    RESAMPLES,
    Column,
    Resampler,
    Rows,
    as_columns,
    auc,
    rank_correlation,
    with_interval,
)
from benchmarks.measuring_sets import is_here, predictor_of, rated, remembering
from mean_ray.corpus.article import Article
from mean_ray.entities.tone import Tones
from mean_ray.predictor import Predictor
from mean_ray.resources.locate import locate
from mean_ray.systems.stance.encoder import SentenceEncoder
from mean_ray.systems.stance.encoding import TONE, Encode
from mean_ray.systems.stance.system import Stance
from mean_ray.training.stance.examples import documents_of_sentences, words_in

_SIGNS = {"negative": -1, "neutral": 0, "positive": 1}
# Added to the logits before a label is taken, since far fewer of NewsMTSC's mentions are neutral
# than of an article's. It was chosen on its development sets.
PRIOR = np.array([0.0, -1.2, 0.6])
# An article, the story that it tells, and how it treats each entity.
Labelled = tuple[Article, str, dict[str, float]]


def measure() -> dict[str, Any]:
    predictor, system = predictor_of("leaning"), cast(Stance, remembering("leaning").system)
    encoder = SentenceEncoder.of(system.config, system.encoder)
    by_article = {"basil": basil("held-out")} | (
        {"seesaw": seesaw("held-out")} if is_here("seesaw") else {}
    )
    sentences = {name: newsmtsc(name, encoder) for name in ("rw-test", "mt-test")}
    return {
        "ratio": sentences["rw-test"]["value"],
        "method": (
            "The ratio is `leaning`'s macro F1 on NewsMTSC's rw test set. By article, the truth is "
            "SEESAW's sentiment, or the net polarity of BASIL's spans, for the entities that are "
            "linked, in the half of the stories that nothing was chosen on. Intervals are 95%, "
            f"from {RESAMPLES:,} resamples of sentences or stories; differences are paired."
        ),
        "newsmtsc": sentences,
        **{name: check(rows_of(own, predictor)) for name, own in by_article.items()},
    }


def newsmtsc(name: str, encode: Encode) -> dict[str, Any]:
    rows = [*map(json.loads, (locate("newsmtsc") / f"{name}.jsonl").read_bytes().splitlines())]
    documents, found = documents_of_sentences(row["sentence_normalized"] for row in rows), []
    encodings = encode(documents)
    for number, (row, document, encoding) in enumerate(
        zip(rows, documents, encodings, strict=True)
    ):
        logits = encoding.words[:, TONE]
        for target in row["targets"]:
            spans = [
                (one["from"], one["to"]) for one in (target, *target.get("further_mentions", ()))
            ]
            tone = int((logits[words_in(document, spans)].mean(0) + PRIOR).argmax())
            found.append((number, round(target["polarity"] / 2 - 1), tone))
    numbers, *columns = np.array(found).T
    return with_interval(Resampler(numbers)(lambda *own: f1_score(*own, average="macro"), *columns))


def basil(half: Half) -> Iterator[Labelled]:
    for one in load_half(half):
        polarities = {
            name: float(sum(s.polarity for s in one.aimed_at(name))) for name in one.feelings
        }
        yield one.article, one.event, polarities


def seesaw(half: Half) -> Iterator[Labelled]:
    articles = rated("seesaw")
    stories = sorted({row["story"] for _, row in articles})[half == "held-out" :: 2]
    for article, row in articles:
        if row["story"] in stories and not article.refusal:
            yield article, row["story"], {one["name"]: one["sentiment"] for one in row["entities"]}


def rows_of(labelled: Iterator[Labelled], predictor: Predictor) -> Rows:
    rows = []
    for article, story, truths in labelled:
        attribution = predictor.attribute(article)
        aspects = {one.name: one for one in attribution.tones if one.kind != "relation"}
        listed = Tones(attribution.document)
        for name, truth in truths.items():
            if entity := linked_entity(name, aspects):
                tone, word_list = attribution.tones[aspects[entity]], listed.toward(aspects[entity])
                scores = {
                    "tone": tone.score,
                    "word_list": word_list.score,
                    "label": _SIGNS[tone.label],
                }
                rows.append({"story": story, "truth": truth} | scores)
    return as_columns(rows)


def check(rows: Rows) -> dict[str, Any]:
    resampled, truth = Resampler(rows["story"]), rows["truth"]
    figures: dict[str, Any] = {"entities": len(truth)}
    for name, statistic in {"spearman": rank_correlation, "auc": _auc}.items():
        ours, theirs = (resampled(statistic, rows[own], truth) for own in ("tone", "word_list"))
        each = {"tone": ours, "word_list": theirs, "difference": ours - theirs}
        figures[name] = {key: with_interval(values) for key, values in each.items()}
    both = (rows["label"] != 0) & (truth != 0)
    agreed = np.sign(truth[both]) == rows["label"][both]
    return figures | {"same_sign_where_neither_is_neutral": round(float(agreed.mean()), 3)}


def _auc(scores: Column, truth: Column) -> float:
    return auc(scores[truth > 0], scores[truth < 0])
