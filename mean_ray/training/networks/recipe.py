"""Prepare, pretrain, encode, train the networks, then fit the linear members."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import torch

from mean_ray.answers import Answer
from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of, without_folders
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus, Summary
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.sources import Corpus
from mean_ray.entities.wikipedia2vec import read_entity_vectors
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.manifest import fingerprint
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.systems import System, pins_of, profile_of
from mean_ray.systems.networks.embeddings import PRETRAINED, Embedder, Pretrained
from mean_ray.systems.networks.system import Networks
from mean_ray.text.vectors import load_vectors
from mean_ray.training.data_loader import DataLoader, loaders_of
from mean_ray.training.job import Job
from mean_ray.training.loop import VALIDATION_BATCH, Metrics, best_epoch
from mean_ray.training.networks.classification import Classification
from mean_ray.training.networks.encoding import encode_articles, with_encoder
from mean_ray.training.networks.linear import fit_linear
from mean_ray.training.networks.peeking import Peeks
from mean_ray.training.networks.pretraining import MEMBER, TASKS, Pretraining
from mean_ray.training.networks.vocabulary import choose_vocabulary, initial_vectors
from mean_ray.training.preparation import (
    Input,
    Preparation,
    Stored,
    aliases_of,
    open_input,
    source_for,
)
from mean_ray.training.recipe import (
    Figures,
    Fitted,
    Recipe,
    library_versions,
    require_sampled,
)
from mean_ray.work_folder import alone_in

# A smaller lead on a few held-out articles would often be chance.
CLEAR_LEAD = 0.75


class Start(NamedTuple):
    """Vectors to train on top of, and the corpus that they were pretrained on."""

    pretrained: Pretrained
    corpus: Summary
    digest: str
    name: str
    validation: Metrics = {}  # noqa: RUF012 (never changed)

    @classmethod
    def load(cls, folder: Location) -> "Start":
        manifest = PRETRAINED.read_manifest(folder)
        pretrained, corpus = Pretrained.load(folder), Summary(**manifest["data"])
        validation = manifest.get("validation", {})
        return cls(pretrained, corpus, manifest["digest"], str(folder), validation)


class NetworksRecipe(Recipe):
    def __init__(
        self,
        data: Input | PreparedCorpus,
        settings: Settings,
        pretrained: Location | Start | None = None,
    ) -> None:
        """Prepared and pretrained input brings its own settings, which the user's then change."""
        self.start = Start.load(pretrained) if isinstance(pretrained, Location) else pretrained
        corpus = data if isinstance(data, PreparedCorpus) else open_input(data)
        settings = settings | pins_of(configure(settings))
        brought = corpus.summary.settings if isinstance(corpus, PreparedCorpus) else {}
        if self.start:
            self._plan_onto(self.start, corpus, brought, settings)
            return
        self.config = configure(brought, settings)
        self.source = source_for(corpus, self.config)
        self.vectors = load_vectors(self.config.vectors)
        own = settings_of(self.config, "seed", "corpus", "pretrain")
        wikipedia = _stamp(self.config.pretrain.wikipedia2vec)
        # Changes with everything that the pretrained vectors depend on.
        self.pretraining_key = fingerprint(self.summary.key, self.vectors.digest, own, wikipedia)

    def _plan_onto(
        self, start: Start, corpus: Corpus | PreparedCorpus, brought: Settings, settings: Settings
    ) -> None:
        sections = ("vectors", "corpus", "linking", "encoder", "pretrain")
        inherited = settings_of(start.pretrained.config, *sections)
        del inherited[
            "linking.knowledge"
        ]  # Its names are in the alias table, wherever its files are.
        self.config = configure(inherited, brought, settings)
        self.source = source_for(corpus, self.config)
        fixed: tuple[str, ...] = ("vectors", "linking.linker", "pretrain.")
        if _have_one_size(self.summary, start.corpus):
            # Another split of the same articles would validate on text that pretraining has read.
            fixed += ("corpus.validation", "corpus.split_")
        kept = without_folders(inherited)
        for name, value in without_folders(settings_of(self.config)).items():
            if name.startswith(fixed) and value != kept[name]:
                raise MeanRayError(
                    f"{start.name} was pretrained with {name}={kept[name]}; keep to it"
                )
        stored = self.source.corpus.summary if isinstance(self.source, Stored) else self.summary
        if start.pretrained.aliases is not None and start.corpus.key not in (
            stored.key,
            self.summary.key,
        ):
            plan = (
                Preparation.plan(corpus, self.config)
                if isinstance(self.source, Stored)
                else self.source
            )
            self.source = plan.keeping(start.pretrained.aliases, start.digest)
        self.vectors = start.pretrained.words.vectors
        self.pretraining_key = fingerprint(self.summary.key, start.digest)

    @property
    def inputs(self) -> Settings:
        return super().inputs | {"pretraining": self.pretraining_key}

    def check(self) -> None:
        if self.config.student.width:
            raise MeanRayError("student.width is for distil, with a teacher such as leaning")
        super().check()

    def fit(self, job: Job) -> Fitted:
        corpus, system = self._untrained(job)
        task, members = classification_task(corpus, system), self.config.model.members
        peeks = Peeks(system, job, "train")
        checkpoint = job.fit("train", f"Training {profile_of(self.config).title}", task, peeks.at)
        system = replace(system, weights=task.result(checkpoint))
        system, validate = self._with_linear_members(system, task, job)
        epochs = {member: best_epoch(checkpoint.history, member) for member in members}
        provenance: dict[str, Any] = {"best_epochs": epochs}
        if guessed := self._masks_guessed(job):
            provenance["pretraining"] = guessed
        bundle = Bundle(system, provenance, Seen.of(corpus.articles()))
        return Fitted(bundle, validate, replace(system, weights=peeks.best) if peeks.best else None)

    def _masks_guessed(self, job: Job) -> Metrics:
        """Pretraining's validation figures. The layers that could repeat them are not kept."""
        if self.start:
            return self.start.validation
        if not profile_of(self.config).has_aspects:
            return {}
        return dict(PRETRAINED.read_manifest(self._pretrained_folder(job)).get("validation", {}))

    def _pretrained_folder(self, job: Job) -> Location:
        return job.work / f"pretrained-{self.pretraining_key}"

    def _with_linear_members(
        self, system: Networks, task: Classification, job: Job
    ) -> tuple[Networks, Callable[[], Figures]]:
        def validate(candidate: Networks) -> Figures:
            return evaluate(answered(candidate, task.validation), candidate.labels)

        if not (members := self.config.linear.members):
            return system, partial(validate, system)
        with stage(f"Fitting linear members: {', '.join(members)}"):
            linear = job.executor.call(partial(fit_linear, task, members), "fitting linear members")
            alone, blended = (
                validate(system),
                validate(replace(system, linear=linear.for_validation)),
            )
        if alone["calibration"]["brier"] < CLEAR_LEAD * blended["calibration"]["brier"]:
            note("The networks alone do clearly better, so the linear members are left out.")
            return system, lambda: alone
        return replace(system, linear=linear.to_keep), lambda: blended

    def _untrained(self, job: Job) -> tuple[PreparedCorpus, Networks]:
        corpus = self.source.prepared(job)
        system = Networks(self._pretrained(corpus, job), list(corpus.summary.training))
        return corpus, with_encoder(system, corpus, job)

    def _pretrained(self, corpus: PreparedCorpus, job: Job) -> Pretrained:
        """The vectors that the user gave, those of an earlier run on the same input, or new ones.

        Networks that use no aspect get them untrained.
        """
        if self.start:
            return replace(self.start.pretrained, config=self.config, aliases=aliases_of(corpus))
        if not profile_of(self.config).has_aspects:
            task = self.pretraining_task(corpus)
            return Pretrained(self.config, aliases_of(corpus), task.words, task.start)
        folder = self._pretrained_folder(job)
        with alone_in(folder):
            if not PRETRAINED.holds(folder):
                return self.pretrain(corpus, job, folder)
        note(f"Reusing the pretrained vectors in {folder}.")
        return replace(Pretrained.load(folder), config=self.config)

    def pretrain(self, corpus: PreparedCorpus, job: Job, out: Location) -> Pretrained:
        task, metrics = self.pretraining_task(corpus), {}
        aspects, own = task.start, replace(job, key=fingerprint(self.pretraining_key, str(out)))
        if task.corpus_entities:
            title = f"Pretraining {task.corpus_entities:,} entities, {len(aspects.pairs):,} pairs"
            checkpoint = own.fit("pretrain", title, task)
            aspects = task.result(checkpoint)
            metrics = checkpoint.history[best_epoch(checkpoint.history, MEMBER) - 1]
        else:
            note("No person or organisation is mentioned twice, so there is nothing to pretrain.")
        for name in TASKS:
            if f"{name}_accuracy" in metrics:
                right, commonest = metrics[f"{name}_accuracy"], metrics[f"{name}_frequency_guess"]
                note(f"Held-out {name} masks: {right:.0%} guessed; by frequency, {commonest:.0%}.")
        pretrained = Pretrained(self.config, aliases_of(corpus), task.words, aspects)
        provenance = {"data": corpus.summary.to_share(), "versions": library_versions()}
        pretrained.save(out, provenance | {"validation": metrics})
        own.checkpoints.remove()
        return pretrained

    def pretraining_task(self, corpus: PreparedCorpus) -> Pretraining:
        config = self.config
        training, validation = loaders_of(corpus, config.corpus.per_outlet, labelled_only=False)
        with stage("Counting words, entities and pairs"):
            mentioned, pairs = choose_vocabulary(training, config.pretrain.vocabulary)
            words = Embedder.fit(self.vectors, training)
        descriptions = corpus.descriptions_file.read_json()
        entities, wikipedia = list(dict.fromkeys([*mentioned, *descriptions])), {}
        if path := config.pretrain.wikipedia2vec:
            with stage("Reading Wikipedia2Vec"):
                wikipedia = read_entity_vectors(path, entities)
            if not wikipedia:
                raise MeanRayError(f"{path} has none of this corpus's {len(mentioned):,} entities")
            covered = len(wikipedia.keys() & set(mentioned))
            note(f"Wikipedia2Vec covers {covered:,} of the corpus's {len(mentioned):,} entities.")
        torch.manual_seed(config.seed)
        width = config.pretrain.aspect_width
        start = initial_vectors(entities, pairs, words, descriptions, wikipedia, width)
        return Pretraining(
            training, validation, config.pretrain, config.seed, words, start, len(mentioned)
        )

    @classmethod
    def read_ahead(cls, articles: Iterable[Article], config: Config, job: Job) -> None:
        if config.encoder.name:
            encode_articles(articles, config, job)

    def precompute(self, job: Job) -> None:
        corpus = self.source.prepared(job)
        if profile_of(self.config).has_aspects:
            self._pretrained(corpus, job)

    def members(self, system: Networks) -> dict[str, System]:
        members = self.config.model.members
        return {name: system.only(name) for name in members} if len(members) > 1 else {}

    @staticmethod
    def default_space(config: Config) -> dict[str, Any]:
        if config.model.members == ("bert",):
            return {"bert.learning_rate": {"low": 1e-5, "high": 5e-5, "log": True}}
        return {
            "model.word_heads": [1, 2, 4],
            "model.sentence_heads": [1, 2, 4],
            "train.learning_rate": {"low": 3e-4, "high": 5e-3, "log": True},
        }

    def tasks(self, job: Job) -> Callable[[Settings], Classification]:
        return partial(classification_task, *self._untrained(job))


def classification_task(
    corpus: PreparedCorpus, system: Networks, changes: Settings | None = None
) -> Classification:
    config = configure(settings_of(system.config), changes or {})
    collator = replace(system, pretrained=replace(system.pretrained, config=config)).collator
    training, validation = loaders_of(corpus, config.corpus.per_outlet, labelled_only=True)
    require_sampled(corpus.summary, counts := training.label_counts())
    label_counts = {label: counts[label] for label in system.labels}
    return Classification(training, validation, config.train, config.seed, collator, label_counts)


def answered(system: Networks, loader: DataLoader) -> Iterator[tuple[Article, Answer]]:
    documents = iter(loader)
    while batch := list(islice(documents, VALIDATION_BATCH)):
        yield from zip((document.article for document in batch), system.predict(batch), strict=True)


def _have_one_size(one: Summary, other: Summary) -> bool:
    """Whether they may be the same articles. Digests cannot tell, as each release has its own."""
    totals = (Counter(own.training) + Counter(own.validation) for own in (one, other))
    return one.articles == other.articles and next(totals) == next(totals)


def _stamp(path: str) -> object:
    if not path:
        return None
    file = Location.of(path)
    if not (file.is_local and file.exists()):
        raise MeanRayError(f"there is no local Wikipedia2Vec file at {file}")
    return file.stamp()
