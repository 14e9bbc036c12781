"""Sums kept by outlet, and the bootstrap over them. Memory does not grow with the articles."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
_AT_ONCE = 100

Sums = NDArray[np.float64]
Cell = tuple[int, ...]


class Tally:
    """A table for each outlet. A cell holds a count of articles, then the sums of their values."""

    def __init__(self, shape: tuple[int, ...], values: int = 0) -> None:
        self._shape = (*shape, 1 + values)
        self._cells: dict[str | None, dict[Cell, Sums]] = defaultdict(dict)

    def __bool__(self) -> bool:
        return bool(self._cells)

    def add(self, outlet: str | None, cell: Cell, *values: float) -> None:
        cells = self._cells[outlet]
        cells[cell] = cells.get(cell, 0) + np.array([1.0, *values])

    def total(self, outlets: Iterable[str | None] | None = None) -> Sums:
        """[*shape, 1 + values], over these outlets or else over every article."""
        table = np.zeros(self._shape)
        for outlet in self._cells if outlets is None else outlets:
            for cell, sums in self._cells.get(outlet, {}).items():
                table[cell] += sums
        return table

    @property
    def unit(self) -> str:
        """What the bootstrap draws. An article without an outlet is always drawn alone."""
        return "outlets" if len(self._cells.keys() - {None}) > 1 else "articles"

    def interval(self, measure: Callable[[Sums], Sums]) -> list[float]:
        """The middle 95% of a measure, which takes [resamples, *shape, 1 + values]."""
        tables, copies = self._units()
        rng, measured = np.random.default_rng(0), []
        for _ in range(RESAMPLES // _AT_ONCE):
            draws = rng.multinomial(copies.sum(), copies / copies.sum(), _AT_ONCE)
            measured.append(measure(np.tensordot(draws, tables, axes=1)))
        return np.percentile(measured, [2.5, 97.5]).tolist()

    def _units(self) -> tuple[Sums, NDArray[np.int64]]:
        """Each kind of unit's table, and how many are like it, whatever the articles' order.

        Single articles in one cell are alike: each stands at the cell's mean values.
        """
        tables, copies = [], []
        by_outlet = self.unit == "outlets"
        for outlet in sorted(self._cells, key=lambda name: name or ""):
            if by_outlet and outlet is not None:
                tables.append(self.total([outlet]))
                copies.append(1)
                continue
            for cell, sums in sorted(self._cells[outlet].items()):
                tables.append(np.zeros(self._shape))
                tables[-1][cell] = sums / sums[0]
                copies.append(int(sums[0]))
        return np.stack(tables), np.array(copies)


def wilson_interval(share: float, count: int) -> tuple[float, float]:
    """At 95%."""
    pull = NormalDist().inv_cdf(0.975) ** 2 / count
    centre, reach = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return max((centre - reach) / (1 + pull), 0.0), min((centre + reach) / (1 + pull), 1.0)
