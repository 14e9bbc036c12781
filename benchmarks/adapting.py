"""`train --from leaning` on a few hundred articles, beside TF-IDF and training from nothing."""

import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from random import Random
from time import perf_counter
from typing import Any

import pyarrow.parquet as pq

from benchmarks.measuring_sets import ad_fontes, remembering
from mean_ray.address import open_model
from mean_ray.corpus.shards import table_of
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.paired import paired_difference
from mean_ray.predictor import Predictor
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import LEANINGS

ARTICLES = 300
WAYS = {"adapted": "--from=leaning", "tfidf": "--preset=tfidf", "from_nothing": "--preset=default"}


def measure() -> dict[str, Any]:
    usable = [one.article for one in ad_fontes(unseen=False) if not one.article.refusal]
    test = [one.article for one in ad_fontes(unseen=True)]
    seconds, answers = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        pq.write_table(table_of(Random(0).sample(usable, ARTICLES)), Path(folder, "data.parquet"))
        for name, way in WAYS.items():
            command = [
                sys.executable,
                "-m",
                "mean_ray",
                "train",
                "data.parquet",
                way,
                "--out",
                name,
            ]
            started = perf_counter()
            subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)
            seconds[name] = round(perf_counter() - started)
            answers[name] = _predictor(f"{folder}/{name}").predict(test)
    figures = {
        name: evaluate(zip(test, own, strict=True), LEANINGS) for name, own in answers.items()
    }
    return {
        "ratio": seconds["adapted"],
        "method": (
            f"The ratio is the seconds of the whole command, on {ARTICLES} Ad Fontes articles "
            "with their three labels. Figures are on its unseen outlets; differences are paired."
        ),
        "seconds": seconds,
        "macro_f1": {name: own["macro_f1"] for name, own in figures.items()},
        "lead_over": {
            name: paired_difference(
                zip(test, answers["adapted"], answers[name], strict=True), LEANINGS
            )
            for name in list(WAYS)[1:]
        },
    }


def _predictor(folder: str) -> Predictor:
    bundle, base = open_model(folder), remembering("leaning").system
    if isinstance(bundle.system, Stance) and isinstance(base, Stance):
        bundle = replace(bundle, system=replace(bundle.system, encode=base.encode))
    return Predictor(bundle)
