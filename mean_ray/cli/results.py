"""The table that `predict --out` saves: the user's own columns, then the answers'."""

import pickle
from collections.abc import Iterator
from typing import IO, Any

from mean_ray.answers import Answer
from mean_ray.columns import answer_columns
from mean_ray.corpus.columns import id_in
from mean_ray.corpus.files import Record
from mean_ray.corpus.tables import Row

_ARTICLE_FIELDS = ("id", "title", "text", "label", "outlet", "url", "date")


class Results:
    """Rows wait on disk, since the last of them can still bring a new column."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._count = 0
        self._own_columns: dict[str, None] = {}
        self._labels: list[str] = []
        self._needs_ids = False

    def add(self, record: Record, answer: Answer) -> None:
        cells = record.cells
        if cells is None:
            fields = {name: getattr(record.article, name) for name in _ARTICLE_FIELDS}
            cells = {name: value for name, value in fields.items() if value}
        self._own_columns |= dict.fromkeys(cells)
        self._needs_ids |= id_in(cells) != answer["id"]
        found: dict[str, Any] = dict(answer)
        self._labels = self._labels or list(found.get("probabilities", ()))
        pickle.dump((cells, found), self._spool)
        self._count += 1

    def flat_rows(self) -> Iterator[Row]:
        """Every row has every column, and each of ours holds one number or text."""
        for cells, answer in self._stored():
            yield self._own_columns | cells | self._ours(answer, nested=False)

    def nested_rows(self) -> Iterator[Row]:
        """Each row has its own keys, and the whole of its answer."""
        for cells, answer in self._stored():
            yield cells | self._ours(answer, nested=True)

    def _stored(self) -> Iterator[tuple[Row, dict[str, Any]]]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._count))

    def _ours(self, answer: dict[str, Any], nested: bool) -> Row:
        ours = {"article_id": answer["id"]} if self._needs_ids else {}
        ours |= answer_columns(answer, self._labels, nested)
        taken = {name.strip().casefold() for name in self._own_columns}
        prefix = ""
        while any(f"{prefix}{name}".casefold() in taken for name in ours):
            prefix += "mean_ray_"
        return {prefix + name: value for name, value in ours.items()}
