"""How much of the papers' setting to run."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mean_ray.config.settings import Settings


class Cut(NamedTuple):
    """A reduction, and how a row tells of it."""

    words: str = ""
    settings: Settings = {}  # noqa: RUF012 (never changed)
    folds: int = 0  # the most to run, or 0 for all


@dataclass(frozen=True)
class Allowance:
    """For one corpus. A count of 0 takes all the articles."""

    articles: int = 0
    test_articles: int = 0
    # By the transformer's setting or else by the system, whichever a row has.
    cuts: dict[str, list[Cut]] = field(default_factory=dict)


def _cuts(networks: Cut, encoder: Cut, bert: Cut, features: Cut) -> dict[str, list[Cut]]:
    return {
        "bert.name": [bert],
        "encoder.name": [networks, encoder],
        "networks": [networks],
        "features": [features],
    }


def _narrow(width: int, epochs: int, folds: int) -> Cut:
    widths = dict.fromkeys(("model.width", "pretrain.width", "pretrain.aspect_width"), width)
    schedule = {"train.epochs": epochs, "train.patience": 2, "pretrain.epochs": min(epochs, 2)}
    # A narrow network bears larger steps, and so needs fewer epochs.
    settings = widths | schedule | {"train.learning_rate": 3e-3}
    return Cut(f"width {width}, rate 0.003, epochs ≤ {epochs}", settings, folds)


def _short(length: int, epochs: int, folds: int) -> Cut:
    settings = {"bert.length": length, "train.epochs": epochs}
    return Cut(f"first {length} subwords, epochs ≤ {epochs}", settings, folds)


_MINILM = Cut("", {"encoder.name": "sentence-transformers/all-MiniLM-L6-v2", "encoder.layers": 3})
_TRIAL = Allowance(100, 40, _cuts(_narrow(8, 1, 1), _MINILM, _short(16, 1, 1), Cut(folds=1)))

BUDGETS = {
    "full": {"semeval": Allowance(), "allsides": Allowance()},
    "reduced": {
        "semeval": Allowance(cuts=_cuts(_narrow(32, 6, 3), Cut(), _short(64, 2, 1), Cut(folds=3))),
        "allsides": Allowance(
            600, 130, _cuts(_narrow(32, 4, 1), _MINILM, _short(32, 1, 1), Cut(folds=1))
        ),
    },
    "trial": {"semeval": _TRIAL, "allsides": _TRIAL},
}
