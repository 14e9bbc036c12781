"""How long a model takes over some text, and so whether Ray is worth its start."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import joblib

from mean_ray.config.settings import Settings
from mean_ray.corpus.article import Article
from mean_ray.corpus.shards import SHARD_CHARACTERS
from mean_ray.errors import MeanRayError

WORKERS = "MEAN_RAY_WORKERS"

# Characters a second on one core. They need only be right to a factor of two or three.
STATIC_RATE = 400_000
# With a tagger, Doc2Vec, or LSTMs about as wide as the paper's.
HEAVY_RATE = 60_000
HEAVY_WIDTH = 200
ENCODER_RATE = 5_000

START_SECONDS = 25
# From here on, being able to resume is worth the start even where Ray is no faster.
LONG_SECONDS = 300
# The most work that an interruption loses, and that one worker does while the others idle.
SHARD_SECONDS = 20


@dataclass(frozen=True)
class Pace:
    rate: int
    cpus: int
    on_cluster: bool = False
    # The user's own choice, in which 0 means no Ray.
    workers: int | None = None

    @classmethod
    def of(cls, settings: Settings, on_cluster: bool = False) -> Self:
        if (workers := os.environ.get(WORKERS)) and not workers.isdecimal():
            raise MeanRayError(f"{WORKERS} must be a whole number, not {workers!r}")
        choice = int(workers) if workers else None
        return cls(_rate(settings), joblib.cpu_count(), on_cluster, choice)

    @property
    def shard_characters(self) -> int:
        return min(SHARD_SECONDS * self.rate, SHARD_CHARACTERS)

    def is_large(self, characters: int) -> bool:
        if self.workers is not None:
            return self.workers > 0
        seconds = characters / self.rate
        # In one process only an encoder gains from more cores, and less from each.
        here = seconds / math.sqrt(self.cpus) if self.rate == ENCODER_RATE else seconds
        # A cluster's size is unknown until it is joined, so it counts as ample.
        on_ray = START_SECONDS + (0 if self.on_cluster else seconds / self.cpus)
        return here > min(on_ray, LONG_SECONDS)


def _rate(settings: Settings) -> int:
    if settings["system"] == "features":
        groups = settings["features.groups"]
        has_encoder = "sentence_encoder" in groups
        is_heavy = "degrees" in groups or "doc2vec" in groups
    else:
        members = settings["model.members"]
        has_encoder = bool(settings["encoder.name"]) or "bert" in members
        is_heavy = settings["model.width"] >= HEAVY_WIDTH and members != ["cnn"]
    return ENCODER_RATE if has_encoder else HEAVY_RATE if is_heavy else STATIC_RATE


def characters_to_read(articles: Iterable[Article]) -> int:
    return sum(article.length for article in articles if not article.refusal)
