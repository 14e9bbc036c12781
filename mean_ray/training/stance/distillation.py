"""`distil` for a stance model: a student replaces the encoder, and the last steps are refitted."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from sklearn.linear_model import Ridge

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.seen import Seen
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.models.arrays import Array, Arrays, under
from mean_ray.models.trainable import as_arrays
from mean_ray.progress import stage
from mean_ray.systems import profile_of
from mean_ray.systems.stance.probes import SUMMARY_FACTS, WING_FACTS, affine, wing_features
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import VERDICT_FEATURES
from mean_ray.text.vectors import load_vectors
from mean_ray.training.data_loader import DataLoader, loaders_of
from mean_ray.training.job import Job
from mean_ray.training.preparation import Input, Preparation, characters_in, open_input
from mean_ray.training.recipe import Figures, Fitted, Recipe
from mean_ray.training.stance.adaptation import VERDICT_SIZE
from mean_ray.training.stance.encoding import encoded
from mean_ray.training.stance.fitting import coefficients, fit_scale, on_standardised, stacked
from mean_ray.training.stance.student import StudentTask

WIDTH = 96
# For training, and again for validation.
MOST_ARTICLES = 2000
PENALTY, FACT_SIZE = 30.0, 3.0
# A sentence teaches a direction if it is this likely to have a wing.
LEAST_WING = 0.25
_CHANGEABLE = ("seed", "vectors", "corpus.", "student.")
# One core's, for a character and an epoch.
_LEARNING_SECONDS = 3e-6


class StanceDistillation(Recipe):
    """The student keeps its teacher's names, members and vocabulary."""

    def __init__(self, teacher: Bundle, data: Input, settings: Settings) -> None:
        self.bundle, self.teacher = teacher, cast(Stance, teacher.system)
        fresh = settings_of(Config(), "corpus", "student", "vectors") | {"student.width": WIDTH}
        asked = {name: own for name, own in settings.items() if name.startswith(_CHANGEABLE)}
        inherited = settings_of(self.teacher.config)
        self.config = configure(
            inherited, fresh, asked, {"corpus.clean": inherited["corpus.clean"]}
        )
        # Its names are in the teacher's alias table, wherever their files are.
        known = configure(
            settings_of(self.config), {"linking.knowledge": [], "linking.ner_words": 0}
        )
        if not self.config.student.width:
            raise MeanRayError("this teacher's student needs a student.width above 0")
        self.vectors = load_vectors(self.config.vectors)
        self.source = Preparation.plan(open_input(data), known)
        if self.teacher.aliases is not None:
            self.source = self.source.keeping(self.teacher.aliases, teacher.digest)

    @property
    def inputs(self) -> Settings:
        return super().inputs | {"teacher": self.bundle.digest, "static": self.vectors.digest}

    @property
    def seconds(self) -> float:
        characters = characters_in(self.source)
        learning = _LEARNING_SECONDS * self.config.student.epochs * characters
        return learning + profile_of(self.teacher.config).predicting_seconds(characters)

    def check(self) -> None:
        """Any articles will do."""

    def fit(self, job: Job) -> Fitted:
        config, corpus = self.config, self.source.prepared(job)
        loaders = loaders_of(corpus, config.corpus.per_outlet, labelled_only=False)
        if not all(loader.count() for loader in loaders):
            raise MeanRayError(f"{corpus.summary.source} has too few articles to hold some out")
        tables = (table for loader in loaders for table in loader.tables())
        teacher = replace(self.teacher, encode=encoded(tables, self.teacher, job))
        with stage("Choosing the student's words"):
            task = StudentTask.of(loaders, config, teacher, self.vectors)
        learnt = under("student.", as_arrays(job.fit("train", "Distilling", task).best))
        encoder = task.encoder(learnt).to_weights()
        student = replace(self.teacher, config=config, encoder=encoder)
        with stage("Fitting the probes and the scale"):
            call = partial(_refitted, student, teacher, *loaders)
            weights, figures = job.executor.call(call, "fitting")
        seen = Seen.of(corpus.articles()) | self.bundle.seen
        bundle = Bundle(replace(student, weights=weights), {"teacher": self.bundle.digest}, seen)
        return Fitted(bundle, lambda: figures)


class _Rows(NamedTuple):
    """The student's features, and the teacher's answers."""

    features: list[Array]
    targets: list[Array]

    def add(self, features: Array, targets: Array) -> None:
        self.features.append(features)
        self.targets.append(targets)

    def regression(self, favoured: slice, size: float = FACT_SIZE) -> Array:
        features, targets = map(np.concatenate, self)
        fit = partial(coefficients, Ridge(PENALTY), targets)
        return on_standardised(fit, features, favoured, size)


def _refitted(
    student: Stance, teacher: Stance, training: DataLoader, validation: DataLoader
) -> tuple[Arrays, Figures]:
    """The scale learns from the validation articles alone, which the encoder has not learnt.
    The figures take the teacher's answers as the truth."""
    student, sides = student.loaded("fp32"), teacher.sides
    met, held_out = (
        [replace(one, sides=sides) for one in loader.thinned(MOST_ARTICLES)]
        for loader in (training, validation)
    )
    student = replace(student, weights=student.weights | _probes(student, teacher, met + held_out))

    factors, verdicts, labels = [], [], []
    for document in held_out:
        answer = teacher.analysis(document)
        factors.append(student.analysis(document).factors)
        verdicts.append(answer.verdict[1:])
        labels.append(teacher.labels[answer.logits[0].argmax()])
    shares = (np.exp(np.concatenate(own)) for own in zip(*verdicts, strict=True))
    scale = fit_scale(teacher.heads.scale, stacked(factors), *shares)
    student = replace(student, weights=student.weights | scale.to_weights())
    if teacher.heads.readout is not None:
        rows = _Rows([], [])
        for one in met + held_out:
            rows.add(student.analysis(one).readout_features()[None], teacher.analysis(one).logits)
        readout = rows.regression(slice(VERDICT_FEATURES), VERDICT_SIZE)
        student = replace(student, weights=student.weights | {"readout": readout})

    told = (replace(one.article, label=label) for one, label in zip(held_out, labels, strict=True))
    answers = zip(told, student.predict(held_out), strict=True)
    return student.weights, evaluate(answers, student.labels)


def _probes(student: Stance, teacher: Stance, documents: Iterable[Document]) -> Arrays:
    probes, summaries, wings = teacher.heads.probes, _Rows([], []), _Rows([], [])
    for document in documents:
        ours, theirs = student.analysis(document), teacher.analysis(document)
        summaries.add(ours.features, affine(theirs.features, probes.summary))
        plain = theirs.reading.wings[:, 1]
        is_winged = plain <= max(1 - LEAST_WING, plain.min())
        directions = affine(wing_features(theirs.reading)[is_winged], probes.wing)
        wings.add(wing_features(ours.reading)[is_winged], directions)
    wing, summary = (
        rows.regression(slice(-facts, None))
        for rows, facts in ((wings, WING_FACTS), (summaries, SUMMARY_FACTS))
    )
    return replace(probes, wing=wing, summary=summary).to_weights()
