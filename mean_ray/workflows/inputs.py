"""What pretrain, train and tune start from: checked before Ray starts, made when first needed."""

from dataclasses import dataclass

from mean_ray.bundle import PRETRAINED, Pretrained
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.prepared import PreparedCorpus, Summary, is_prepared
from mean_ray.errors import MeanRayError
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location
from mean_ray.text.vectors import WordVectors, load_vectors
from mean_ray.workflows.prepare import Preparation, preparation_settings


@dataclass(frozen=True)
class Inputs:
    config: Config
    source: PreparedCorpus | Preparation
    words: WordVectors
    pretrained: Pretrained | None
    # Changes with everything that the pretrained vectors depend on.
    pretraining_key: str

    @property
    def summary(self) -> Summary:
        return self.source.summary

    def prepared(self, work: Location) -> PreparedCorpus:
        if isinstance(self.source, PreparedCorpus):
            return self.source
        return self.source.run(work / f"corpus-{self.summary.key}", work)

    def require_classes(self) -> None:
        name, training, validation = (
            self.summary.source,
            self.summary.training,
            self.summary.validation,
        )
        if not training:
            raise MeanRayError(f"{name} has no labels; add a `label` column")
        if len(training) == 1:
            raise MeanRayError(
                f"{name} has only one class, {next(iter(training))!r}; training needs two"
            )
        for label in training:
            if not (training[label] and validation[label]):
                raise MeanRayError(
                    f"{name} has too few different articles labelled {label!r} "
                    "to both train and validate on; add some, or remove the label"
                )


def gather(data: str, settings: Settings, pretrained_folder: Location | None = None) -> Inputs:
    """Prepared and pretrained input brings its own settings, which the user's then change."""
    location = Location.of(data)
    corpus = PreparedCorpus.open(location) if data and is_prepared(location) else None
    inherited = corpus.summary.settings if corpus else {}
    if pretrained_folder is None:
        config = configure(inherited, settings)
        source = _source(data, corpus, config)
        words = load_vectors(config.vectors)
        own = settings_of(config, "seed", "pretrain")
        key = fingerprint(
            source.summary.key, words.digest, own, _stamp(config.pretrain.wikipedia2vec)
        )
        return Inputs(config, source, words, None, key)

    manifest, files = PRETRAINED.read(pretrained_folder)
    pretrained = Pretrained.restore(manifest, files)
    linking = settings_of(pretrained.config, "linking")
    fixed = settings_of(pretrained.config, "vectors", "pretrain")
    fixed["linking.linker"] = linking["linking.linker"]
    asked = settings_of(configure(fixed, settings))
    for name in ("vectors", "linking.linker"):
        if asked[name] != fixed[name]:
            raise MeanRayError(f"{pretrained_folder} was pretrained with {name}={fixed[name]}")
    config = configure(linking, inherited, settings, fixed)
    source = _source(data, corpus, config)
    if pretrained.aliases is not None and source.summary.key != manifest["data"]["key"]:
        plan = source if isinstance(source, Preparation) else Preparation.plan(data, config)
        source = plan.keeping(pretrained.aliases, manifest["digest"])
    key = fingerprint(source.summary.key, manifest["digest"])
    return Inputs(config, source, pretrained.words.vectors, pretrained, key)


def _source(
    data: str, corpus: PreparedCorpus | None, config: Config
) -> PreparedCorpus | Preparation:
    if corpus and corpus.summary.settings == preparation_settings(config):
        return corpus
    return Preparation.plan(data, config)


def _stamp(path: str) -> tuple[int, int] | None:
    """Tells versions of a file apart without reading its gigabytes."""
    if not path:
        return None
    file = Location.of(path)
    if not (file.is_local and file.exists()):
        raise MeanRayError(f"there is no local Wikipedia2Vec file at {file}")
    info = file.filesystem.get_file_info(file.path)
    return info.size, info.mtime_ns
