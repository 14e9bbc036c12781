"""Joins the labels here with the public texts that they describe, for `train --preset stance`.

python infra/stance/build.py FOLDER
"""

import csv
import json
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random
from typing import Any

import pyarrow.parquet as pq

from mean_ray.config.schema import Config
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.sources import open_corpus
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.pronouns import gender_of
from mean_ray.resources.locate import locate
from mean_ray.training.data_loader import Sample
from mean_ray.training.stance.annotations import (
    OUTLETS,
    RATINGS,
    REMARKS,
    SENTENCES,
    LabelledSentence,
    Rating,
    Remark,
    Target,
)

HERE = Path(__file__).parent
TONES: dict[str, Any] = {"N": -1, "n": -1, "0": 0, "p": 1, "P": 1}
WINGS: dict[str, Any] = {"L": -1, "-": 0, "R": 1, "": None}
HELD_OUT_ONE_IN = 20
ARTICLES_AN_OUTLET = 150
# The model-written articles are dealt to these, so that every fold has some.
WRITTEN_OUTLETS = 20
LOOSE_SENTENCES, EPITHETS = 12, 12_000
LEAST_LEANING = 2
# For a heat of 0 to 3: how likely SemEval's crowd would be to call it hyperpartisan.
HYPERPARTISAN = (0.02, 0.25, 0.85, 0.98)
# For a slant of 0 to 3: how likely a reader would be to mark the sentence.
SLANTED = (0.03, 0.25, 0.7, 0.95)

_MARK = re.compile(r"\{([^{}|]+)\|([Nn0pP])\}")
_PLACEHOLDER = re.compile(r"\b(?:[ABC]|Partys?|Others?)\b")
_SURNAMES = ("Parker", "Turner", "Bennett", "Hayes", "Ellis", "Palmer", "Novak", "Reyes", "Okafor")


def rows_of(name: str) -> list[dict[str, str]]:
    with (HERE / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def target(code: str, spans: list[tuple[int, int]]) -> Target:
    own_voice = None if code == "0" else code.isupper()
    return Target(spans=spans, tone=TONES[code], own_voice=own_voice)


def targets_in(cell: str) -> list[Target]:
    marks = (mark.split(":") for mark in cell.split())
    return [target(code, re.findall(r"(\d+)-(\d+)", spans)) for spans, code in marks]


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
            text=row["sentence_normalized"],
            targets=targets,
            source="newsmtsc",
            held_out=name != "train",
        )


def anno_lexical() -> Iterator[LabelledSentence]:
    files = sorted(locate("anno-lexical").glob("*.parquet"))
    source = {row["sentence_id"]: row for file in files for row in pq.read_table(file).to_pylist()}
    for number, row in enumerate(rows_of("sentences.tsv")):
        yield LabelledSentence(
            text=source[row["id"]]["text"],
            targets=targets_in(row["targets"]),
            biased=bool(source[row["id"]]["label"]),
            wing=WINGS[row["wing"]],
            source="anno-lexical",
            held_out=number % HELD_OUT_ONE_IN == 0,
        )


def passages() -> Iterator[LabelledSentence]:
    contents = {article.id: article.content for article in open_corpus("allsides")}
    for row in rows_of("passages.tsv"):
        yield LabelledSentence(
            text=contents[row["id"]][int(row["start"]) : int(row["end"])],
            targets=targets_in(row["targets"]),
            biased=row["biased"] == "1",
            slant=SLANTED[int(row["slant"])],
            held_out=zlib.crc32(row["id"].encode()) % HELD_OUT_ONE_IN == 0,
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
            targets.append(target(code, [(len(text), len(text) + len(filled))]))
            text += filled + after
        yield LabelledSentence(
            text=text,
            targets=targets,
            biased=row["biased"] == "1",
            wing=WINGS[row["wing"]],
            held_out=number % HELD_OUT_ONE_IN == 0,
        )


def rating_of(name: str, row: dict[str, str]) -> tuple[Rating, str]:
    """With the article's label."""
    lean, wings = int(row["leaning"]), re.findall(r"(\d+)(.)", row.get("wings", ""))
    stances = (pair.rpartition("=") for pair in row.get("stances", "").split("|") if pair)
    rating = Rating(
        id=name,
        hyperpartisan=HYPERPARTISAN[int(row["heat"])] if row["heat"] else None,
        political=int(row["political"]) / 2,
        stances={entity: int(value) / 2 for entity, _, value in stances},
        wings={int(start): WINGS[wing] for start, wing in wings},
    )
    return rating, "center" if abs(lean) < LEAST_LEANING else "left" if lean < 0 else "right"


def rated_articles() -> Iterator[tuple[dict[str, Any], Rating]]:
    rows = {(row["corpus"], row["id"]): row for row in rows_of("articles.tsv")}
    for corpus in ("allsides", "semeval"):
        for article in open_corpus(corpus):
            if not (row := rows.pop((corpus, article.id), None)):
                continue
            content = article.content[: int(row["end"]) or None]
            for start, end in re.findall(r"(\d+)-(\d+)", row["left_out"]):
                content = content[: int(start)].ljust(int(end)) + content[int(end) :]
            rating, label = rating_of(f"{corpus}:{article.id}", row)
            if corpus == "semeval":
                rating.hyperpartisan = float(article.label == "hyperpartisan")
            shift = len(article.content) - len(article.text)
            fields = {"title": content[: len(article.title)], "text": content[shift:]}
            yield {"id": rating.id, "outlet": article.outlet, "label": label} | fields, rating
    if rows:
        sys.exit(f"{len(rows):,} rated articles are missing, such as {next(iter(rows))}")


def written_articles() -> Iterator[tuple[dict[str, Any], Rating]]:
    for number, row in enumerate(rows_of("written-articles.tsv")):
        rating, label = rating_of(f"written:{number}", row)
        outlet = f"written-{number % WRITTEN_OUTLETS}.example"
        yield {"id": rating.id, "outlet": outlet, "label": label, "text": row["text"]}, rating


def remarks() -> Iterator[Remark]:
    """The names must be known ones that any pronoun fits. The encoder reads only stand-ins."""
    rng, sides = Random(0), _plain_names()
    names = [*sides]
    for row in rows_of("remarks.tsv"):
        first = rng.choice(names)
        second = rng.choice([name for name in names if sides[name] != sides[first]])
        text = row["text"].format(A=first, a=first.split()[1], B=second, b=second.split()[1])
        stances = zip((first, second), (row["a"], row["b"]), strict=True)
        yield Remark(text=text, stances={name: int(own) / 2 for name, own in stances if own != "-"})


def epithets() -> Iterator[str]:
    """Bare insults and compliments, which are too rare in the news for a student to learn."""
    lists = {row["kind"]: row["words"].split() for row in rows_of("epithets.tsv")}
    rng, names = Random(0), [*_plain_names()]

    def one(words: str) -> str:
        return f"{'an' if words.startswith((*'aeio', 'un', 'hon')) else 'a'} {words}"

    for _ in range(EPITHETS):
        (noun, second), (adjective, other) = (
            rng.sample(lists[k], 2) for k in ("noun", "adjective")
        )
        phrases = {"a_noun": noun, "another": second, "a_phrase": f"{adjective} {noun}"}
        fields = {"name": rng.choice(names), "noun": noun, "adjective": adjective, "other": other}
        fields |= {field: one(words) for field, words in phrases.items()}
        yield rng.choice(lists["frame"]).format(**fields).replace("_", " ")


def _plain_names() -> dict[str, str]:
    sides = build_annotator(Config(), AliasTable(), None).sides
    return {name: side for name, side in sides.items() if side and _is_plain(name)}


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Z][a-z]+ [A-Z][a-z]+", name)) and not gender_of(name)


def by_outlet() -> Iterator[dict[str, Any]]:
    measuring = {row["id"] for row in rows_of("allsides-left-out.tsv")}
    sided = [a for a in open_corpus("allsides") if a.label != "center" and a.id not in measuring]
    for article in filter(Sample.of(sided, ARTICLES_AN_OUTLET).holds, sided):
        yield {name: getattr(article, name) for name in ("id", "outlet", "label", "title", "text")}


def unlabelled(sentences: list[LabelledSentence]) -> Iterator[dict[str, Any]]:
    """What the fast models learn from. Loose sentences bring newer words, and plainer feeling."""
    test = Seen.of(open_corpus("semeval:test")) | Seen.of(open_corpus("allsides:test"))
    for article in (*open_corpus("allsides"), *open_corpus("semeval")):
        if not (article.refusal or test.has_outlet(article) or test.has_article(article)):
            yield {name: getattr(article, name) for name in ("outlet", "title", "text")}
    yield from ({"outlet": one["outlet"], "text": one["text"]} for one, _ in written_articles())
    texts = [one.text for one in Random(0).sample(sentences, len(sentences))]
    texts += epithets()
    for number, start in enumerate(range(0, len(texts), LOOSE_SENTENCES)):
        text = "\n\n".join(texts[start : start + LOOSE_SENTENCES])
        yield {"outlet": f"written-{number % WRITTEN_OUTLETS}.example", "text": text}


def write(file: Path, lines: Iterable[str]) -> None:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    loose = [*newsmtsc("train"), *anno_lexical(), *written()]
    write(folder / "unlabelled.jsonl", map(json.dumps, unlabelled(loose)))
    sentences = [*loose, *passages(), *newsmtsc("rw-dev"), *newsmtsc("mt-dev")]
    write(folder / SENTENCES, (one.model_dump_json(exclude_defaults=True) for one in sentences))
    write(folder / REMARKS, (one.model_dump_json() for one in remarks()))
    write(folder / OUTLETS, map(json.dumps, by_outlet()))
    rated = sorted([*rated_articles(), *written_articles()], key=lambda pair: pair[1].id)
    write(folder / "rated-articles.jsonl", (json.dumps(article) for article, _ in rated))
    write(folder / RATINGS, (rating.model_dump_json() for _, rating in rated))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
