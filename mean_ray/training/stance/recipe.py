"""Fine-tune the encoder, read the articles, teach the members, then fit the probes and scale."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, starmap

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.seen import Seen
from mean_ray.corpus.shards import in_shards, table_of
from mean_ray.errors import MeanRayError
from mean_ray.manifest import fingerprint
from mean_ray.models.arrays import Arrays
from mean_ray.models.trainable import as_arrays
from mean_ray.progress import stage
from mean_ray.storage import Location
from mean_ray.systems import pinned, pins_of
from mean_ray.systems.stance.encoder import SubwordSplitter
from mean_ray.systems.stance.members import Members
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import LEANINGS
from mean_ray.training.data_loader import DataLoader, loaders_of
from mean_ray.training.job import Job
from mean_ray.training.preparation import Input, aliases_of, open_input, source_for
from mean_ray.training.recipe import Fitted, Recipe, figures_of
from mean_ray.training.stance.annotations import FILES, RATINGS, Annotations, Rating
from mean_ray.training.stance.encoding import encoded
from mean_ray.training.stance.examples import Example, taught_examples
from mean_ray.training.stance.fine_tuning import fine_tuned, fine_tuning_seconds
from mean_ray.training.stance.probes import OutletWords, Rated, fit_probes_and_scale
from mean_ray.training.stance.stances import example_of, stance_task


class StanceRecipe(Recipe):
    def __init__(self, data: Input, settings: Settings, pretrained: Location | None = None) -> None:
        if pretrained:
            raise MeanRayError("this system reuses no vectors; run train without --pretrained")
        asked = configure(settings)
        if not (asked.stance.annotations and asked.encoder.name):
            raise MeanRayError(
                "the stance system needs stance.annotations and an encoder; "
                "with plain labels, use train --from leaning"
            )
        self.annotations = Annotations(Location.of(asked.stance.annotations))
        self.ratings, self.remarks = self.annotations.ratings(), self.annotations.remarks()
        corpus = open_input(data)
        brought = corpus.summary.settings if isinstance(corpus, PreparedCorpus) else {}
        self.config = configure(brought, settings, pins_of(asked))
        self.source = source_for(corpus, self.config)

    @property
    def inputs(self) -> Settings:
        digests = {name: self.annotations.digest(name) for name in FILES}
        return super().inputs | digests

    @property
    def seconds(self) -> float:
        return super().seconds + fine_tuning_seconds(self.annotations, self.config)

    def check(self) -> None:
        super().check()
        if list(self.summary.training) != LEANINGS:
            raise MeanRayError(f"the stance system learns the labels {', '.join(LEANINGS)}")
        for article in (one for side in self.sides() for one in side):
            if article.id not in self.ratings:
                raise MeanRayError(f"{RATINGS} has no rating of the article {article.id!r}")

    def fit(self, job: Job) -> Fitted:
        config, corpus = self.config, self.source.prepared(job)
        loaders = loaders_of(corpus, config.corpus.per_outlet, labelled_only=True)
        encoder = self._encoder(corpus, job)
        system = Stance(config, LEANINGS, aliases_of(corpus), encoder)
        annotate = system.annotator(job.work, ())
        texts = [Article(one.text) for one in self.remarks]
        remarks = map(annotate.annotate_table, map(table_of, in_shards(texts)))
        tables = chain(remarks, *(loader.tables() for loader in loaders))
        system = replace(system, encode=encoded(tables, system, job))

        with stage("Gathering each aspect's sentences"):
            training, validation = [
                [
                    example_of(one, rating.stances)
                    for one, rating in _rated(system, own, self.ratings)
                ]
                for own in loaders
            ]
            stances = (one.stances for one in self.remarks)
            training += map(example_of, system.readings(annotate(texts)), stances)
        task = stance_task(training, validation, config)
        members = as_arrays(job.fit("train", "Training MEAN_ENT + MEAN_REL", task).best)
        system = replace(system, weights={f"members.{name}": t for name, t in members.items()})
        with stage("Fitting the probes and the scale"):
            call = partial(_finished, system, loaders, self.annotations)
            trial, kept = job.executor.call(call, "fitting")
        held_out = [document.article for document in loaders[1]]
        seen = Seen.of(corpus.articles()) | Seen.of(self.annotations.outlets())
        bundle = Bundle(replace(kept, encode=None), seen=seen)
        return Fitted(bundle, partial(figures_of, trial, held_out))

    def _encoder(self, corpus: PreparedCorpus, job: Job) -> Arrays:
        if not self.config.stance.teacher:
            return fine_tuned(self.annotations, self.config, job)
        taught = partial(self._taught, loaders_of(corpus, 0, labelled_only=False)[0], job)
        key = fingerprint(corpus.folder.name, teachers_config(self.config).encoder.revision)
        return fine_tuned(self.annotations, self.config, job, taught, key)

    def _taught(self, loader: DataLoader, job: Job, split: SubwordSplitter) -> list[Example]:
        """A larger encoder learns the labelled sentences first, and labels the articles'."""
        config = teachers_config(self.config)
        teacher = Stance(config, LEANINGS, None, fine_tuned(self.annotations, config, job))
        teacher = replace(teacher, encode=encoded(loader.tables(), teacher, job))
        readings = ((one, teacher.reading(one)) for one in loader)
        return [example for pair in readings for example in taught_examples(*pair, split)]


def teachers_config(config: Config) -> Config:
    encoder = replace(config.encoder, name=config.stance.teacher, revision="", layers=0)
    stance = replace(config.stance, teacher="")
    return pinned(replace(config, encoder=encoder, stance=stance))


def _rated(
    system: Stance, loader: DataLoader, ratings: dict[str, Rating]
) -> Iterator[tuple[Reading, Rating]]:
    for document in loader:
        yield system.reading(replace(document, sides=system.sides)), ratings[document.article.id]


def _finished(
    system: Stance, loaders: tuple[DataLoader, DataLoader], annotations: Annotations
) -> tuple[Stance, Stance]:
    """Fitted to the training articles, and to all."""
    ratings = annotations.ratings()
    training, validation = ([*starmap(Rated.of, _rated(system, own, ratings))] for own in loaders)
    outlets = OutletWords.of(annotations.outlets(), system.annotator(None, ()).tokenize)
    fitted = fit_probes_and_scale(
        training, validation, outlets, Members.from_weights(system.weights)
    )
    trial, kept = (replace(system, weights=system.weights | weights) for weights in fitted)
    return trial, kept
