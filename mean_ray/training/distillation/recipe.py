"""`distil` for networks: the teacher's soft labels, then the networks and linear members."""

from dataclasses import replace
from functools import partial
from typing import cast

from mean_ray.bundle import Bundle
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.prepared import Summary
from mean_ray.errors import MeanRayError
from mean_ray.evaluation.metrics import evaluate
from mean_ray.progress import stage
from mean_ray.storage import Location
from mean_ray.systems import profile_of, system_for
from mean_ray.systems.networks.linear import Lexical
from mean_ray.systems.networks.system import Networks
from mean_ray.training.distillation.linear import distil_linear
from mean_ray.training.distillation.logit_distillation import LogitDistillation
from mean_ray.training.distillation.shared import student_bundle, unlabelled_loaders
from mean_ray.training.distillation.soft_labels import key_of, soft_labels_of
from mean_ray.training.job import Job
from mean_ray.training.networks.encoding import encode_tables
from mean_ray.training.networks.recipe import NetworksRecipe, Start, answered
from mean_ray.training.preparation import Input, characters_in
from mean_ray.training.recipe import Figures, Fitted


class DistillationRecipe(NetworksRecipe):
    """The student keeps any names, entity vectors and static word vectors of the teacher's."""

    def __init__(self, teacher: Bundle, data: Input, settings: Settings) -> None:
        asked = configure(settings)
        if asked.encoder.name or asked.student.width or system_for(asked) is not Networks:
            raise MeanRayError(
                "this teacher's student is networks over static vectors; name no encoder or system"
            )
        self.teacher, self.teacher_bundle = cast(Networks, teacher.system), teacher
        without_encoder = settings_of(Config(), "encoder") | {"corpus.per_outlet": 0}
        origin = Summary(**teacher.provenance["data"])
        start = Start(self.teacher.pretrained, origin, teacher.digest, "the teacher")
        super().__init__(data, without_encoder | settings, start)

    @property
    def inputs(self) -> Settings:
        return super().inputs | {"teacher": self.teacher_bundle.digest}

    @property
    def seconds(self) -> float:
        """The teacher reads each article whole, and twice more in passages."""
        teacher = profile_of(self.teacher_bundle.system.config)
        return super().seconds + 3 * teacher.predicting_seconds(characters_in(self.source))

    def check(self) -> None:
        """Any articles will do."""

    def fit(self, job: Job) -> Fitted:
        config, teacher, digest = self.config, self.teacher, self.teacher_bundle.digest
        corpus = self.source.prepared(job)
        loaders = unlabelled_loaders(corpus, config.corpus.per_outlet)
        if teacher.config.encoder.name:
            tables = map(Location.read_table, corpus.shards())
            teacher = replace(teacher, encode=encode_tables(tables, teacher.config, job))
        soft_labels = soft_labels_of(teacher.loaded("fp32"), digest, corpus, job)

        student = Networks(self._pretrained(corpus, job), self.teacher_bundle.system.labels)
        task = LogitDistillation(*loaders, config.train, config.seed, student.collator, soft_labels)
        student = trial = replace(student, weights=job.fit("train", "Distilling", task).best)
        if members := config.linear.members:
            with stage(f"Fitting linear members: {', '.join(members)}"):
                call = partial(distil_linear, task, members, lexical_part(teacher))
                linear = job.executor.call(call, "fitting linear members")
            trial, student = (replace(student, linear=one) for one in linear)
        bundle = student_bundle(student, self.teacher_bundle, corpus)
        return Fitted(bundle, partial(agreement, trial, task))


def lexical_part(teacher: Networks) -> Lexical | None:
    """What a lexical member adds to its logits. That is fast already."""
    if not isinstance(member := teacher.linear and teacher.linear.members.get("lexical"), Lexical):
        return None
    return replace(member, weights=member.weights * teacher.config.linear.share)


def agreement(student: Networks, task: LogitDistillation) -> Figures:
    """The validation figures, with the teacher's answers as the truth."""
    labels = (student.labels[task.soft_labels[key_of(one)][0].argmax()] for one in task.validation)
    pairs = zip(answered(student, task.validation), labels, strict=True)
    told = ((replace(article, label=label), answer) for (article, answer), label in pairs)
    return evaluate(told, student.labels)
