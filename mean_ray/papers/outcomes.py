"""What a finished training leaves: its answers, in a file small enough to commit."""

from itertools import product
from string import digits
from typing import NamedTuple, Self, get_args

import mean_ray
from mean_ray.errors import MeanRayError
from mean_ray.papers.plan import Training
from mean_ray.papers.tables import Part
from mean_ray.storage import Location
from mean_ray.training.loop import Metrics

# The ensemble itself, beside its members' names.
WHOLE = "whole"
_REFUSED = "-"

# Each article's predicted label, or None if it was refused.
Labels = list[str | None]


class Outcome(NamedTuple):
    labels: dict[Part, dict[str, Labels]]  # by member
    history: list[Metrics]
    # Of CPU time, since it last resumed.
    seconds: float
    pretraining: Metrics = {}  # noqa: RUF012 (never changed)
    version: str = mean_ray.__version__

    def save(self, file: Location, training: Training) -> None:
        """An answer is one character, in the order of the fold's articles."""
        marks = {label: mark for mark, label in _labels_by_mark(training).items()}
        labels = {
            part: {member: "".join(map(marks.__getitem__, own)) for member, own in members.items()}
            for part, members in self.labels.items()
        }
        file.write_json(self._asdict() | {"labels": labels})

    @classmethod
    def load(cls, file: Location, training: Training) -> Self:
        known = _labels_by_mark(training)
        try:
            stored = file.read_json()
            labels = {
                part: {member: [known[mark] for mark in own] for member, own in members.items()}
                for part, members in stored["labels"].items()
            }
            for part, member in product(get_args(Part), _answerers(training)):
                if len(labels[part][member]) != len(training.fold.of(part)):
                    raise ValueError(part)
            return cls(**stored | {"labels": labels})
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise MeanRayError(f"{file} is damaged; remove it to train that again") from error


def _answerers(training: Training) -> tuple[str, ...]:
    members = training.config.model.members
    is_ensemble = training.linking_key and len(members) > 1
    return (WHOLE, *members) if is_ensemble else (WHOLE,)


def _labels_by_mark(training: Training) -> dict[str, str | None]:
    return {_REFUSED: None, **dict(zip(digits, training.fold.labels, strict=False))}
