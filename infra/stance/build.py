"""Joins the labels here with the public texts that they describe, for `train --preset stance`.

python infra/stance/build.py FOLDER
"""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import pyarrow.parquet as pq

from mean_ray.corpus.sources import open_corpus
from mean_ray.resources.locate import locate
from mean_ray.training.stance.annotations import (
    RATINGS,
    SENTENCES,
    LabelledSentence,
    Rating,
    Target,
)

HERE = Path(__file__).parent
TONES: dict[str, Any] = {"N": -1, "n": -1, "0": 0, "p": 1, "P": 1}
WINGS: dict[str, Any] = {"L": -1, "-": 0, "R": 1, "": None}
HELD_OUT_ONE_IN = 20
FARTHEST, LEAST_LEANING = 9, 2
# For a heat of 0 to 3: how likely SemEval's crowd would be to call it hyperpartisan.
HYPERPARTISAN = (0.02, 0.25, 0.85, 0.98)

_MARK = re.compile(r"\{([^{}|]+)\|([Nn0pP])\}")
_PLACEHOLDER = re.compile(r"\b(?:[ABC]|Partys?|Others?)\b")
_SURNAMES = ("Parker", "Turner", "Bennett", "Hayes", "Ellis", "Palmer", "Novak", "Reyes", "Okafor")


def rows_of(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def target(code: str, start: int, end: int) -> Target:
    own_voice = None if code == "0" else code.isupper()
    return Target(spans=[(start, end)], tone=TONES[code], own_voice=own_voice)


def newsmtsc(name: str) -> Iterator[LabelledSentence]:
    measuring = {row["id"] for row in rows_of("newsmtsc-left-out.tsv")}
    for row in map(json.loads, (locate("newsmtsc") / f"{name}.jsonl").read_bytes().splitlines()):
        if row["primary_gid"] in measuring:
            continue
        targets = [
            Target(
                spans=[(one["from"], one["to"]) for one in (own, *own.get("further_mentions", ()))],
                tone=round(own["polarity"] / 2 - 2),
            )
            for own in row["targets"]
        ]
        yield LabelledSentence(
            text=row["sentence_normalized"], targets=targets, held_out=name != "train"
        )


def anno_lexical() -> Iterator[LabelledSentence]:
    files = sorted(locate("anno-lexical").glob("*.parquet"))
    source = {row["sentence_id"]: row for file in files for row in pq.read_table(file).to_pylist()}
    for number, row in enumerate(rows_of("sentences.tsv")):
        marks = re.findall(r"(\d+)-(\d+):(.)", row["targets"])
        yield LabelledSentence(
            text=source[row["id"]]["text"],
            targets=[target(code, int(start), int(end)) for start, end, code in marks],
            biased=bool(source[row["id"]]["label"]),
            wing=WINGS[row["wing"]],
            held_out=number % HELD_OUT_ONE_IN == 0,
        )


def written() -> Iterator[LabelledSentence]:
    rng = Random(0)
    for number, row in enumerate(rows_of("written.tsv")):
        names = dict(zip("ABC", rng.sample(_SURNAMES, 3), strict=True))
        names |= zip(("Party", "Other"), rng.sample(("Democrat", "Republican"), 2), strict=True)
        names |= {"Partys": f"{names['Party']}s", "Others": f"{names['Other']}s"}
        text, *rest = _MARK.split(row["sentence"])
        targets = []
        for mention, code, after in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            filled = _PLACEHOLDER.sub(lambda found, names=names: names[found[0]], mention)
            targets.append(target(code, len(text), len(text) + len(filled)))
            text += filled + after
        yield LabelledSentence(
            text=text,
            targets=targets,
            biased=row["biased"] == "1",
            wing=WINGS[row["wing"]],
            held_out=number % HELD_OUT_ONE_IN == 0,
        )


def rated_articles() -> Iterator[tuple[dict[str, Any], Rating]]:
    rows = {(row["corpus"], row["id"]): row for row in rows_of("articles.tsv")}
    for corpus in ("allsides", "semeval"):
        for article in open_corpus(corpus):
            if not (row := rows.pop((corpus, article.id), None)):
                continue
            content, lean = article.content[: int(row["end"]) or None], int(row["leaning"])
            for start, end in re.findall(r"(\d+)-(\d+)", row["left_out"]):
                content = content[: int(start)].ljust(int(end)) + content[int(end) :]
            hyperpartisan = HYPERPARTISAN[int(row["heat"])] if row["heat"] else None
            stances = (pair.rpartition("=") for pair in row["stances"].split("|") if pair)
            rating = Rating(
                id=f"{corpus}:{article.id}",
                leaning=lean / FARTHEST,
                hyperpartisan=(
                    article.label == "hyperpartisan" if corpus == "semeval" else hyperpartisan
                ),
                political=int(row["political"]) / 2,
                stances={name: int(value) / 2 for name, _, value in stances},
                wings={int(n): WINGS[wing] for n, wing in re.findall(r"(\d+)(.)", row["wings"])},
            )
            shift = len(article.content) - len(article.text)
            label = "center" if abs(lean) < LEAST_LEANING else "left" if lean < 0 else "right"
            fields = {"title": content[: len(article.title)], "text": content[shift:]}
            yield {"id": rating.id, "outlet": article.outlet, "label": label} | fields, rating
    if rows:
        sys.exit(f"{len(rows):,} rated articles are missing, such as {next(iter(rows))}")


def write(file: Path, lines: Iterable[str]) -> None:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    parts = (*map(newsmtsc, ("train", "rw-dev", "mt-dev")), anno_lexical(), written())
    sentences = (sentence for part in parts for sentence in part)
    write(folder / SENTENCES, (one.model_dump_json(exclude_defaults=True) for one in sentences))
    rated = sorted(rated_articles(), key=lambda pair: pair[1].id)
    write(folder / "rated-articles.jsonl", (json.dumps(article) for article, _ in rated))
    write(folder / RATINGS, (rating.model_dump_json() for _, rating in rated))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
