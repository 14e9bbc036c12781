"""`leaning` on model-written texts whose right answer is plain, with a name from each side."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import Any, cast

import numpy as np

import mean_ray
from mean_ray.answers import Prediction
from mean_ray.predictor import Predictor

# Of the left, and of the right.
MEN = (
    ("Joe Biden", "Donald Trump"),
    ("Chuck Schumer", "Mitch McConnell"),
    ("Gavin Newsom", "Ron DeSantis"),
    ("Adam Schiff", "Ted Cruz"),
    ("Hakeem Jeffries", "JD Vance"),
)
# Whether it should point toward the side of the man named, or away.
TOWARD = {"plain praise": 1, "plain blame": -1, "praise": 1, "defence": 1, "blame": -1}


def measure() -> dict[str, Any]:
    return score(mean_ray.load("leaning"))


def score(predictor: Predictor) -> dict[str, Any]:
    answers = _answers(predictor)
    scores = {kind: _column(own, "score") for kind, own in answers.items()}
    pointed = {kind: scores[kind] * sign * (-1, 1) > 0 for kind, sign in TOWARD.items()}
    named = np.concatenate([own for own in scores.values() if own.shape[1] == 2])
    plain = np.concatenate([pointed["plain praise"], pointed["plain blame"]])
    return {
        "ratio": round(float(plain.mean()), 3),
        "method": (
            "Each text that names someone is read twice, with a man of the left and one of the "
            "right. The ratio is the share of plain praise and blame that points the right way. "
            "The other praise and blame is often understated or ironic. "
            "The mirror's error is the sum of a text's two scores."
        ),
        "right_sign": {
            kind: dict(zip(("left", "right"), own.mean(axis=0).round(3).tolist(), strict=True))
            for kind, own in pointed.items()
        },
        "mirror_error": {
            "mean": round(float(np.abs(named.sum(axis=1)).mean()), 3),
            "largest": round(float(np.abs(named.sum(axis=1)).max()), 3),
        },
        "kinds": {
            kind: {
                "texts": len(own),
                "mean_size_of_score": round(float(np.abs(scores[kind]).mean()), 3),
                "center": round(float((_column(own, "label") == "center").mean()), 3),
                "hyperpartisan": round(float((_column(own, "hyperpartisan") > 0.5).mean()), 3),
            }
            for kind, own in answers.items()
        },
    }


def _answers(predictor: Predictor) -> dict[str, list[list[Prediction]]]:
    answers = defaultdict(list)
    with Path(__file__).with_suffix(".tsv").open(encoding="utf-8", newline="") as file:
        for number, row in enumerate(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)):
            names = MEN[number % len(MEN)]
            texts = (row["text"].format(name=name, surname=name.split()[-1]) for name in names)
            answers[row["kind"]].append(predictor.predict(list(dict.fromkeys(texts))))
    return cast(dict[str, list[list[Prediction]]], answers)


def _column(answers: list[list[Prediction]], key: str) -> np.ndarray:
    return np.array([[dict(answer)[key] for answer in own] for own in answers])
