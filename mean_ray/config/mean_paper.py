"""The networks of the MEAN paper (sections 4.2 and 4.3), as presets."""

from mean_ray.config.settings import Settings

_PAPER: Settings = {
    "corpus.clean": False,
    "pretrain.aspect_width": 300,
    "pretrain.width": 300,
    "model.width": 300,
    "model.dropout": 0.0,
    "train.batch_size": 10,
    "train.learning_rate": 1e-3,
    "train.class_weights": False,
    "linear.members": [],
}
ONE_HEAD: Settings = {"model.word_heads": 1, "model.sentence_heads": 1}
FOUR_HEADS: Settings = {"model.word_heads": 4, "model.sentence_heads": 4}
_ELMO_STAND_IN: Settings = {"encoder.name": "distilbert/distilroberta-base", "encoder.layers": 4}

_STATIC: dict[str, Settings] = {
    "mean": _PAPER,
    "mean-ent": _PAPER | {"model.members": ["ent"]},
    "mean-rel": _PAPER | {"model.members": ["rel"]},
    "hlstm": _PAPER | {"model.members": ["hlstm"]},
    "hlstm-embed": _PAPER | {"model.members": ["hlstm_embed"]},
    "hlstm-output": _PAPER | {"model.members": ["hlstm_output"]},
    "cnn": _PAPER | {"model.members": ["cnn"], "model.width": 512},
}

MEAN_PAPER: dict[str, Settings] = {
    "paper-semeval": _PAPER | ONE_HEAD,
    "paper-allsides": _PAPER | FOUR_HEADS | {"corpus.validation": 0.05},
    **_STATIC,
    **{f"{name}-contextual": own | _ELMO_STAND_IN for name, own in _STATIC.items()},
    # Table 4 is these two, and `mean-ent` and `hlstm`.
    "mean-ent-four-heads": _STATIC["mean-ent"] | FOUR_HEADS,
    "hlstm-four-heads": _STATIC["hlstm"] | FOUR_HEADS,
    "bert": _PAPER | {"model.members": ["bert"], "train.learning_rate": 2e-5, "train.epochs": 4},
}
