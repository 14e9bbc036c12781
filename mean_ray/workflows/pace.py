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
ENCODER_RATE = 5_000

START_SECONDS = 25
# From here on, being able to resume is worth the start even where Ray is no faster.
LONG_SECONDS = 300
# The most work that an interruption loses, and that one worker does while the others idle.
SHARD_SECONDS = 20


@dataclass(frozen=True)
class Pace:
    has_encoder: bool
    cpus: int
    on_cluster: bool = False
    # The user's own choice, in which 0 means no Ray.
    workers: int | None = None

    @classmethod
    def of(cls, settings: Settings, on_cluster: bool = False) -> Self:
        has_encoder = (
            "sentence_encoder" in settings["features.groups"]
            if settings["system"] == "features"
            else bool(settings["encoder.name"]) or "bert" in settings["model.members"]
        )
        if (workers := os.environ.get(WORKERS)) and not workers.isdecimal():
            raise MeanRayError(f"{WORKERS} must be a whole number, not {workers!r}")
        return cls(has_encoder, joblib.cpu_count(), on_cluster, int(workers) if workers else None)

    @property
    def rate(self) -> int:
        return ENCODER_RATE if self.has_encoder else STATIC_RATE

    @property
    def shard_characters(self) -> int:
        return min(SHARD_SECONDS * self.rate, SHARD_CHARACTERS)

    def is_large(self, characters: int) -> bool:
        if self.workers is not None:
            return self.workers > 0
        seconds = characters / self.rate
        # In one process only an encoder gains from more cores, and less from each.
        here = seconds / math.sqrt(self.cpus) if self.has_encoder else seconds
        # A cluster's size is unknown until it is joined, so it counts as ample.
        on_ray = START_SECONDS + (0 if self.on_cluster else seconds / self.cpus)
        return here > min(on_ray, LONG_SECONDS)


def characters_to_read(articles: Iterable[Article]) -> int:
    return sum(article.length for article in articles if not article.refusal)
