"""Corpora that are for measuring only. They have no download: put them under MEAN_RAY_DATA."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

from mean_ray.bundle import Bundle
from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import article_from_row
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.resources.locate import cache_folder
from mean_ray.resources.ready import FOLDER
from mean_ray.storage import Location
from mean_ray.systems.stance.encoder import SentenceEncoder
from mean_ray.systems.stance.encoding import Encoding, Encodings
from mean_ray.systems.stance.system import Stance


class Rated(NamedTuple):
    article: Article
    row: dict[str, Any]


def is_here(name: str) -> bool:
    return _file(name).exists()


def rated(name: str) -> list[Rated]:
    if not is_here(name):
        raise MeanRayError(f"this benchmark needs {name}/articles.parquet under MEAN_RAY_DATA")
    found = []
    for number, row in enumerate(pq.read_table(_file(name)).to_pylist()):
        fields = {column: row.get(column) for column in ("title", "text", "label")}
        article = article_from_row(fields, str(number))
        found.append(Rated(replace(article, outlet=row["outlet"]), row))
    return found


def ad_fontes(unseen: bool) -> list[Rated]:
    """Settings are chosen on the outlets that AllSides' corpus has. The rest are for reporting."""
    return [one for one in rated("adfontes") if one.row["unseen"] == unseen]


@cache
def remembering(name: str) -> Bundle:
    """A ready-made model that caches its encoder's work, so that a benchmark can resume."""
    bundle = Bundle.load(Location.of(FOLDER / name))
    if not isinstance(system := bundle.system, Stance) or system.config.student.width:
        return bundle
    encoder = SentenceEncoder.of(system.config, system.encoder)
    kept = Encodings.within(Location.of(cache_folder()), system.config, system.encoder)

    def encode(documents: Sequence[Document]) -> Iterator[Encoding]:
        kept.add(documents, encoder)
        return kept(documents)

    return replace(bundle, system=replace(system, encode=encode))


def predictor_of(name: str) -> Predictor:
    return Predictor(remembering(name))


def _file(name: str) -> Path:
    return Path(os.environ.get("MEAN_RAY_DATA", "")) / name / "articles.parquet"
