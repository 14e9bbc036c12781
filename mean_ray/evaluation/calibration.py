"""Whether answers given with 80% confidence are right 80% of the time."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mean_ray.evaluation.tally import Sums, Tally

BINS = 10
_COUNT, _CONFIDENCE, _RIGHT, _SQUARED_ERROR = range(4)


class Calibration:
    def __init__(self) -> None:
        # Right and wrong answers have cells of their own, so that single articles resample well.
        self._tally = Tally((BINS, 2), values=3)

    def add(
        self, outlet: str | None, probabilities: Mapping[str, float], true: str, right: bool
    ) -> None:
        confidence = max(probabilities.values())
        of_true = sum(p for name, p in probabilities.items() if name.casefold() == true.casefold())
        squared_error = sum(p**2 for p in probabilities.values()) - 2 * of_true + 1
        place = min(math.ceil(confidence * BINS), BINS) - 1
        self._tally.add(outlet, (place, int(right)), confidence, right, squared_error)

    def ece(self, outlets: Iterable[str] | None = None) -> float | None:
        sums = self._tally.total(outlets)
        return float(_ece(sums)) if sums.any() else None

    def figures(self) -> dict[str, Any] | None:
        if not self._tally:
            return None
        sums = self._tally.total()
        bins, ece = sums.sum(axis=1), float(_ece(sums))
        count = int(bins[:, _COUNT].sum())
        low, high = self._tally.interval(_ece)
        return {
            "n": count,
            "ece": ece,
            # Resampling adds noise, which can only look like error: keep the estimate inside.
            "ece_interval": [min(low, ece), max(high, ece)],
            "resampled": self._tally.unit,
            "brier": float(bins[:, _SQUARED_ERROR].sum() / count),
            "bins": [_bin(place, own) for place, own in enumerate(bins.tolist())],
        }


def _ece(sums: Sums) -> Sums:
    """The top label's expected calibration error, from [..., bins, wrong or right, sums]."""
    bins = sums.sum(axis=-2)
    missed = np.abs(bins[..., _CONFIDENCE] - bins[..., _RIGHT])
    return missed.sum(axis=-1) / bins[..., _COUNT].sum(axis=-1)


def _bin(place: int, sums: list[float]) -> dict[str, float | None]:
    count = int(sums[_COUNT])
    return {
        "low": place / BINS,
        "high": (place + 1) / BINS,
        "n": count,
        "confidence": sums[_CONFIDENCE] / count if count else None,
        "accuracy": sums[_RIGHT] / count if count else None,
    }
