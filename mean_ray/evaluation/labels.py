"""True and predicted labels as the rows and columns of a table."""

from collections.abc import Sequence

from mean_ray.answers import Answer
from mean_ray.corpus.article import Article
from mean_ray.errors import MeanRayError

NO_LABELS = "no article has a label to compare with; add a `label` column"


class LabelNumbers:
    """Labels match whatever their case."""

    def __init__(self, labels: Sequence[str]) -> None:
        self._labels = labels
        self._numbers = {label.casefold(): number for number, label in enumerate(labels)}

    def true(self, article: Article) -> int | None:
        if not article.label:
            return None
        if article.label.casefold() not in self._numbers:
            raise MeanRayError(
                f"article {article.id!r} has the label {article.label!r}, "
                f"but the model knows only {', '.join(self._labels)}"
            )
        return self._numbers[article.label.casefold()]

    def predicted(self, answer: Answer) -> int:
        """A refusal comes after the last label."""
        return self._numbers.get(str(answer.get("label", "")).casefold(), len(self._labels))
