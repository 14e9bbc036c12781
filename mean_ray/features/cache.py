"""Measured features on disk, so that each text is measured once for each group."""

from collections.abc import Mapping, Sequence

import safetensors.numpy

import mean_ray
from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError
from mean_ray.features.contractions import Expanded
from mean_ray.features.groups import Array, Measure
from mean_ray.features.sources import Sources, values_of
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location


class FeatureCache:
    """A file for each text and group, so that any split, sample or preset can reuse it."""

    def __init__(self, work: Location, config: Config) -> None:
        self.sources, self.folders = Sources.of(config), dict[str, Location]()
        for group in config.features.groups:
            recipe = (mean_ray.__version__, config.corpus.clean, self.sources.digests.get(group))
            self.folders[group] = work / f"features-{group}-{fingerprint(*recipe)}"

    def __call__(self, article: Article) -> dict[str, Array]:
        """By group."""
        files = self._files(article)
        try:
            contents = {group: file.read_bytes() for group, file in files.items()}
        except FileNotFoundError as error:
            raise MeanRayError(
                f"the features of article {article.id!r} are not in the work folder; "
                "all nodes must share it, and it must stay until the command ends"
            ) from error
        return {group: safetensors.numpy.load(own)["values"] for group, own in contents.items()}

    def lacks(self, article: Article) -> list[str]:
        return [group for group, file in self._files(article).items() if not file.exists()]

    def add(self, articles: Sequence[Article], measures: Mapping[str, Measure]) -> None:
        tokenize = self.sources.tokenizer()
        for article in articles:
            text, files = Expanded.of(tokenize(article.content)), self._files(article)
            for group in self.lacks(article):
                values = values_of(text, measures.get(group))
                files[group].write_bytes(safetensors.numpy.save({"values": values}))

    def _files(self, article: Article) -> dict[str, Location]:
        name = f"{fingerprint(article.content)}.safetensors"
        return {group: folder / name for group, folder in self.folders.items()}
