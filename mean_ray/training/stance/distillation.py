"""`distil` for a stance model: a student replaces the encoder, and the last steps are refitted."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

import numpy as np
from sklearn.linear_model import Ridge

from mean_ray.bundle import Bundle
from mean_ray.config.presets import PRESETS
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.models.arrays import Array, Arrays, softmax, under
from mean_ray.models.trainable import as_arrays
from mean_ray.progress import stage
from mean_ray.systems import profile_of
from mean_ray.systems.attribution import prediction_of
from mean_ray.systems.stance.probes import SUMMARY_FACTS, WING_FACTS, affine, wing_features
from mean_ray.systems.stance.system import Stance
from mean_ray.systems.stance.verdict import VERDICT_FEATURES, Verdict, readout_features
from mean_ray.text.vectors import load_vectors
from mean_ray.training.data_loader import DataLoader
from mean_ray.training.distillation.shared import student_bundle, unlabelled_loaders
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
        inherited = settings_of(self.teacher.config)
        del fresh["corpus.clean"]
        self.config = configure(inherited, fresh, _asked(settings))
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
        loaders = unlabelled_loaders(corpus, config.corpus.per_outlet)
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
        bundle = student_bundle(replace(student, weights=weights), self.bundle, corpus)
        return Fitted(bundle, lambda: figures)


def _asked(settings: Settings) -> Settings:
    """Without the command's default preset, which is for a student of networks."""
    configure(settings)  # A misspelt name is refused as such.
    preset = PRESETS["fast"]
    asked = {name: own for name, own in settings.items() if (name, own) not in preset.items()}
    for name in asked:
        if name == "corpus.clean" or not name.startswith(_CHANGEABLE):
            raise MeanRayError(f"this teacher's student takes no {name}; leave that out")
    return asked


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
    probes, verdicts, logits = _probes_and_answers(student, teacher, met + held_out)
    student, held = replace(student, weights=student.weights | probes), slice(-len(held_out), None)

    # Only a readout learns from the training articles too.
    analyses = map(student.analysis, held_out if teacher.heads.readout is None else met + held_out)
    factors, summaries = zip(*((one.factors, one.features) for one in analyses), strict=True)
    _, leanings, strengths = map(np.concatenate, zip(*verdicts[held], strict=True))
    targets = np.exp(leanings), np.exp(strengths)
    scale = fit_scale(teacher.heads.scale, stacked([*factors[held]]), *targets)
    verdict, features = scale(stacked([*factors])), np.concatenate(summaries)
    weights = student.weights | scale.to_weights()
    if teacher.heads.readout is not None:
        rows = _Rows([readout_features(verdict, features[:, :-SUMMARY_FACTS])], logits)
        weights["readout"] = rows.regression(slice(VERDICT_FEATURES), VERDICT_SIZE)

    labels = student.labels
    shares = softmax(replace(student, weights=weights).heads.logits(verdict, features)).tolist()
    answers = (
        (replace(one.article, label=labels[told.argmax()]), prediction_of(one, labels, own))
        for one, told, own in zip(held_out, logits[held], shares[held], strict=True)
    )
    return weights, evaluate(answers, labels)


def _probes_and_answers(
    student: Stance, teacher: Stance, documents: Iterable[Document]
) -> tuple[Arrays, list[Verdict], list[Array]]:
    """The student's probes, and from the same reading the teacher's verdicts and logits."""
    probes, summaries, wings = teacher.heads.probes, _Rows([], []), _Rows([], [])
    verdicts, logits = [], []
    for document in documents:
        ours, theirs = student.analysis(document), teacher.analysis(document)
        summaries.add(ours.features, affine(theirs.features, probes.summary))
        plain = theirs.reading.wings[:, 1]
        is_winged = plain <= max(1 - LEAST_WING, plain.min())
        directions = affine(wing_features(theirs.reading)[is_winged], probes.wing)
        wings.add(wing_features(ours.reading)[is_winged], directions)
        verdicts.append(theirs.verdict)
        logits.append(theirs.logits)
    wing, summary = (
        rows.regression(slice(-facts, None))
        for rows, facts in ((wings, WING_FACTS), (summaries, SUMMARY_FACTS))
    )
    return replace(probes, wing=wing, summary=summary).to_weights(), verdicts, logits
