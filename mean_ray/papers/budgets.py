"""How much of the papers' setting to run, and in which order."""

from dataclasses import dataclass, field
from typing import NamedTuple

from mean_ray.config.settings import Settings

# The cheap and the telling rows come first, so that a run that is cut short is of use.
ORDER = (
    "majority",
    "tfidf",
    "hlstm",
    "mean",
    "hlstm-four-heads",
    "mean-ent",
    "hlstm-output",
    "cnn",
    "hlstm-embed",
    "hlstm-contextual",
    "mean-contextual",
    "cnn-contextual",
    "skip-thought",
    "bert",
)
# With fewer, a row says little of BERT.
BERT_SUBWORDS = 256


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
    # By a network's name, the transformer's setting or the system: the first that a row has.
    cuts: dict[str, list[Cut]] = field(default_factory=dict)


def _cuts(networks: Cut, encoder: Cut, bert: Cut, features: Cut) -> dict[str, list[Cut]]:
    return {
        "bert.name": [bert],
        "encoder.name": [networks, encoder],
        "networks": [networks],
        "features": [features],
    }


def _widths(width: int) -> Settings:
    return dict.fromkeys(("model.width", "pretrain.width", "pretrain.aspect_width"), width)


def _brief(width: int, epochs: int, folds: int) -> Cut:
    schedule = {"train.epochs": epochs, "train.patience": 2, "pretrain.epochs": min(epochs, 2)}
    # A narrow network bears larger steps, and so needs fewer epochs.
    settings = _widths(width) | schedule | {"train.learning_rate": 3e-3}
    return Cut(f"width {width}, rate 0.003, epochs ≤ {epochs}", settings, folds)


def _until_stopped(width: int, patience: int, folds: int = 0) -> Cut:
    settings = _widths(width) | {"train.patience": patience}
    return Cut(f"width {width}, patience {patience}", settings, folds)


def _bert(epochs: int, folds: int) -> Cut:
    settings = {"bert.length": BERT_SUBWORDS, "train.epochs": epochs}
    return Cut(f"first {BERT_SUBWORDS} subwords, epochs ≤ {epochs}", settings, folds)


_MINILM = Cut("", {"encoder.name": "sentence-transformers/all-MiniLM-L6-v2", "encoder.layers": 3})
_INT8 = Cut("int8", {"features.int8": True}, folds=1)
_TRIAL = Allowance(100, 40, _cuts(_brief(8, 1, 1), _MINILM, _bert(1, 1), Cut(folds=1)))

BUDGETS = {
    "full": {"semeval": Allowance(), "allsides": Allowance()},
    "large": {
        "semeval": Allowance(
            # The CNN is cheap at its own width.
            cuts=_cuts(_until_stopped(64, 4), Cut(), _bert(3, 1), Cut())
            | {"cnn": [Cut("patience 4", {"train.patience": 4})]}
        ),
        # The paper has 10,385 articles, and one random split.
        "allsides": Allowance(
            10_405,
            cuts=_cuts(_until_stopped(64, 3, 1), _MINILM, _bert(1, 1), Cut(folds=1))
            | {"features.encoder": [_INT8]},
        ),
    },
    "reduced": {
        "semeval": Allowance(cuts=_cuts(_brief(32, 6, 3), Cut(), _bert(2, 1), Cut(folds=3))),
        "allsides": Allowance(
            600, 130, _cuts(_brief(32, 4, 1), _MINILM, _bert(1, 1), Cut(folds=1))
        ),
    },
    "trial": {"semeval": _TRIAL, "allsides": _TRIAL},
}
