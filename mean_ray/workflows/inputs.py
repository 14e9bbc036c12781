"""What pretrain, train and tune start from: checked before Ray starts, made when first needed."""

from collections.abc import Collection
from dataclasses import dataclass

from mean_ray.bundle import PRETRAINED, Pretrained
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PreparedCorpus, Summary, is_prepared
from mean_ray.errors import MeanRayError
from mean_ray.resources.hub import is_folder, locate_encoder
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


def require_classes(summary: Summary) -> None:
    name, training = summary.source, summary.training
    if not training:
        raise MeanRayError(f"{name} has no labels; add a `label` column")
    if len(training) == 1:
        raise MeanRayError(
            f"{name} has only one class, {next(iter(training))!r}; training needs two"
        )
    for label in training:
        if not (training[label] and summary.validation[label]):
            raise MeanRayError(
                f"{name} has too few different articles labelled {label!r} "
                "to both train and validate on; add some, or remove the label"
            )


def require_no_understudy(config: Config) -> None:
    if config.understudy.width:
        raise MeanRayError("an understudy needs a teacher; train --preset contextual, then distil")


def require_sampled(summary: Summary, labels: Collection[str | None]) -> None:
    if lost := [label for label in summary.training if label not in labels]:
        raise MeanRayError(
            f"the sample has no article labelled {lost[0]!r}; raise corpus.per_outlet"
        )


def gather(data: Data, settings: Settings, pretrained: Location | None = None) -> Inputs:
    """Prepared and pretrained input brings its own settings, which the user's then change."""
    if (asked := configure(settings)).system == "features":
        raise MeanRayError(
            "a regression over features has no vectors to pretrain or reuse, and tunes its own "
            "penalty; run train, without --pretrained"
        )
    settings = settings | _pins(asked)
    if pretrained:
        return _gather_onto(pretrained, data, settings)
    config, source = _source(data, {}, settings)
    words, wikipedia = load_vectors(config.vectors), _stamp(config.pretrain.wikipedia2vec)
    own = settings_of(config, "seed", "corpus", "pretrain")
    key = fingerprint(source.summary.key, words.digest, own, wikipedia)
    return Inputs(config, source, words, None, key)


def pinned(config: Config) -> Config:
    """With the revision of each encoder that it uses, and the whole path of one in a folder."""
    return configure(settings_of(config), _pins(config))


def _pins(config: Config) -> Settings:
    is_network, settings, pins = config.system == "networks", settings_of(config), {}
    used = {
        "encoder.name": is_network and config.encoder.name,
        "bert.name": is_network and "bert" in config.model.members,
        "features.encoder": not is_network and "sentence_encoder" in config.features.groups,
    }
    for name in filter(used.get, used):
        revision = f"{name.partition('.')[0]}.revision"
        folder, pins[revision] = locate_encoder(settings[name], settings[revision])
        pins[name] = str(folder) if is_folder(settings[name]) else settings[name]
    return pins


def _gather_onto(folder: Location, data: Data, settings: Settings) -> Inputs:
    manifest, files = PRETRAINED.read(folder)
    pretrained, original = Pretrained.restore(manifest, files), Summary(**manifest["data"])
    sections = ("vectors", "corpus", "linking", "encoder", "pretrain")
    inherited = settings_of(pretrained.config, *sections)
    del inherited["linking.knowledge"]  # Its names are in the alias table, wherever its files are.
    config, source = _source(data, inherited, settings)

    fixed: tuple[str, ...] = ("vectors", "linking.linker", "pretrain.")
    if source.summary.digest == original.digest:
        # Another split of the same articles would validate on text that pretraining has read.
        fixed += ("corpus.validation", "corpus.split_")
    for name, value in settings_of(config).items():
        if name.startswith(fixed) and value != inherited[name]:
            raise MeanRayError(f"{folder} was pretrained with {name}={inherited[name]}; keep to it")

    if pretrained.aliases is not None and source.summary.key != original.key:
        plan = source if isinstance(source, Preparation) else Preparation.plan(data, config)
        source = plan.keeping(pretrained.aliases, manifest["digest"])
    key = fingerprint(source.summary.key, manifest["digest"])
    return Inputs(config, source, pretrained.words.vectors, pretrained, key)


def _source(
    data: Data, defaults: Settings, settings: Settings
) -> tuple[Config, PreparedCorpus | Preparation]:
    if not is_prepared(location := Location.of(data)):
        config = configure(defaults, settings)
        return config, Preparation.plan(data, config)
    corpus = PreparedCorpus.open(location)
    config = configure(defaults, corpus.summary.settings, settings)
    is_as_asked = corpus.summary.settings == preparation_settings(config)
    return config, corpus if is_as_asked else Preparation.plan(data, config)


def _stamp(path: str) -> object:
    if not path:
        return None
    file = Location.of(path)
    if not (file.is_local and file.exists()):
        raise MeanRayError(f"there is no local Wikipedia2Vec file at {file}")
    return file.stamp()
