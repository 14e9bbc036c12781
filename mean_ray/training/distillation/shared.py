"""How every distillation begins and ends."""

from mean_ray.bundle import Bundle
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.seen import Seen
from mean_ray.errors import MeanRayError
from mean_ray.systems import System
from mean_ray.training.data_loader import DataLoader, loaders_of


def unlabelled_loaders(corpus: PreparedCorpus, per_outlet: int) -> tuple[DataLoader, DataLoader]:
    """For training and for validation. Neither is empty."""
    loaders = loaders_of(corpus, per_outlet, labelled_only=False)
    if not all(loader.count() for loader in loaders):
        raise MeanRayError(f"{corpus.summary.source} has too few articles to hold some out")
    return loaders


def student_bundle(student: System, teacher: Bundle, corpus: PreparedCorpus) -> Bundle:
    """What its teacher has seen counts as seen."""
    return Bundle(student, {"teacher": teacher.digest}, Seen.of(corpus.articles()) | teacher.seen)
