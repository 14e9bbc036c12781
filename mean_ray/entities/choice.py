"""The cleaning and the linker that the settings ask for."""

import os
from collections.abc import Sequence

from mean_ray.config.schema import Config
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.documents import Annotator
from mean_ray.entities.gazetteer import Gazetteer
from mean_ray.entities.knowledge import LEGISLATORS, read_knowledge
from mean_ray.entities.linker import AliasLinker
from mean_ray.entities.mentions import Linker
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer

SPOTLIGHT_URL = "MEAN_RAY_SPOTLIGHT_URL"


def spotlight_url() -> str:
    """Never a stored setting: a model from someone else must not decide where text goes."""
    if not (url := os.environ.get(SPOTLIGHT_URL)):
        raise MeanRayError(f"linking with Spotlight needs its address: set {SPOTLIGHT_URL}")
    return url


def build_annotator(
    config: Config,
    aliases: AliasTable | None,
    cache: Location | None,
    knowledge: Sequence[str] = (),
) -> Annotator:
    """`knowledge` holds the paths of the user's own tables, which outrank every other name."""
    is_curated = any(source != LEGISLATORS for source in config.linking.knowledge)
    known = Gazetteer(
        AliasTable() if aliases is None else aliases, read_knowledge(knowledge), is_curated
    )
    linker: Linker
    if aliases is not None:
        linker = AliasLinker(known)
    else:
        from mean_ray.entities.spotlight import SpotlightLinker  # Its client is slow to import.

        limits = (config.linking.confidence, config.linking.timeout, config.linking.concurrency)
        linker = SpotlightLinker(spotlight_url(), *limits, cache=cache and cache / "spotlight")
    return Annotator(
        Cleaner(Tokenizer()) if config.corpus.clean else Tokenizer(), linker, known.sides
    )
