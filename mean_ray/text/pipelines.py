"""spaCy's trained pipelines."""

import spacy
from spacy.language import Language

from mean_ray.errors import MeanRayError
from mean_ray.resources.locate import PIPELINES, locate

# The entity recogniser has an encoder of its own, so it needs none of these.
_UNUSED = ("tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer")


def load_ner(name: str) -> Language:
    """The pipeline's tokeniser and entity recogniser, and nothing else."""
    if name not in PIPELINES:
        raise MeanRayError(f"{name!r} is not a spaCy pipeline; choose from {', '.join(PIPELINES)}")
    return spacy.load(locate(name), exclude=_UNUSED)
