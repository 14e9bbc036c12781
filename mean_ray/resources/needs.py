"""Getting ahead of time all that training with some settings would download."""

from mean_ray.config.schema import Config
from mean_ray.resources.hub import locate_encoder
from mean_ray.resources.locate import NAMES, locate

_LEXICONS = {"bias": "bias-lexicon", "article_polarity": "mpqa"}


def fetch_needs(config: Config) -> None:
    """A file of the user's own is left out."""
    names, encoders = ["en_core_web_sm"], {}  # It also gives a report its lemmas.
    if config.system == "features":
        groups = config.features.groups
        names += [_LEXICONS[group] for group in groups if group in _LEXICONS]
        names += [config.vectors] if "word_vectors" in groups else []
        if "sentence_encoder" in groups:
            encoders[config.features.encoder] = config.features.revision
    else:
        names += [config.linking.pipeline, config.vectors, *config.linking.knowledge]
        if config.encoder.name:
            encoders[config.encoder.name] = config.encoder.revision
        if "bert" in config.model.members:
            encoders[config.bert.name] = config.bert.revision
    for name in dict.fromkeys(names):
        if name in NAMES:
            locate(name)
    for encoder in encoders.items():
        locate_encoder(*encoder)
