"""Named sets of settings, and settings that users write."""

from collections.abc import Sequence
from typing import Any

import yaml

from mean_ray.config.settings import Settings, configure, flatten, nearest
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

# The networks of the MEAN paper (sections 4.2 and 4.3).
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
    "bert": _PAPER | {"model.members": ["bert"], "train.epochs": 4},
}

# The systems of Srivastava et al., and baselines of their kind.
_HANDCRAFTED = ("bias", "article_polarity", "sentence_polarity", "subjectivity", "degrees")


def _over(*groups: str) -> Settings:
    return {"system": "features", "features.groups": list(groups)}


FEATURE_SYSTEMS: dict[str, Settings] = {
    "vernon-fenwick": _over(*_HANDCRAFTED, "sentence_encoder") | {"features.int8": True},
    "vernon-glove": _over(*_HANDCRAFTED, "word_vectors"),
    "vernon-doc2vec": _over(*_HANDCRAFTED, "doc2vec"),
    "vernon-handcrafted": _over(*_HANDCRAFTED),
    **{f"vernon-{group.replace('_', '-')}": _over(group) for group in _HANDCRAFTED},
    "majority": _over() | {"train.class_weights": False},
    "tfidf": _over("tfidf"),
    "skip-thought": _over("sentence_encoder")
    | {"features.encoder": "sentence-transformers/all-MiniLM-L6-v2"},
}

# Ours, chosen on outlet-disjoint folds.
_CONTEXTUAL: Settings = {
    "encoder.name": "distilbert/distilroberta-base",
    "encoder.layers": 4,
    "vectors": "en_core_web_md",
    "pretrain.aspect_width": 64,
    "pretrain.vocabulary": 4000,
    "model.width": 32,
    "model.aspect_weights": "learned",
    "train.patience": 3,
}
_FAST: Settings = {
    "model.width": 32,
    "model.dropout": 0.2,
    "model.aspect_weights": "learned",
    "train.epochs": 3,
    "train.learning_rate": 3e-3,
    "linear.share": 0.9,
}
_STANCE: Settings = {
    "system": "stance",
    "encoder.name": "distilbert/distilroberta-base",
    "encoder.layers": 5,
    "encoder.width": 56,
    "stance.teacher": "FacebookAI/roberta-base",
    "model.width": 32,
    "model.dropout": 0.2,
    "train.epochs": 4,
    "train.batch_size": 16,
    "train.learning_rate": 3e-3,
    "train.anneal": True,
}

PRESETS: dict[str, Settings] = {
    "default": {},
    "contextual": _CONTEXTUAL,
    "hyperpartisan": _CONTEXTUAL | {"linear.members": ["pooled"]},
    "leaning": _CONTEXTUAL | {"corpus.per_outlet": 15},
    "stance": _STANCE,
    "fast": _FAST,
    **MEAN_PAPER,
    **FEATURE_SYSTEMS,
}


def chosen_settings(preset: str, assignments: Sequence[str]) -> Settings:
    """A preset or a YAML file of settings, then each `name=value`."""
    if preset not in PRESETS and not Location.of(preset).exists():
        raise MeanRayError(
            f"no preset or file {preset!r}; did you mean {nearest(preset, PRESETS)}? "
            "docs/settings.md lists the presets"
        )
    settings = dict(PRESETS[preset]) if preset in PRESETS else flatten(read_yaml(preset))
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise MeanRayError(f"--set takes name=value, not {assignment!r}")
        settings[name.strip()] = value
    configure(settings)  # Refuses a bad one before any work starts.
    return settings


def read_yaml(path: str) -> dict[str, Any]:
    location = Location.of(path)
    if not location.exists() or location.is_dir():
        raise MeanRayError(f"there is no file {location}")
    try:
        content = yaml.safe_load(location.read_bytes())
    except yaml.YAMLError as error:
        raise MeanRayError(f"{location} is not valid YAML: {error}") from error
    if not isinstance(content, dict):
        raise MeanRayError(f"{location} must hold lines of the form `name: value`")
    return content
