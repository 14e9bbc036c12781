"""Choosing the validation articles: whole outlets, with each label in proportion."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mean_ray.config.schema import CorpusConfig
from mean_ray.corpus.article import Article
from mean_ray.corpus.statistics import CorpusStatistics, Counts, bucket_of

ATTEMPTS = 20
# A validation set past this multiple of the share asked for starves training.
MOST_OVERSHOOT = 3.5


@dataclass(frozen=True)
class Split:
    by_outlet: bool
    held_out_groups: frozenset[str]
    training: Counter[str | None]
    validation: Counter[str | None]

    def holds_out(self, article: Article) -> bool:
        return self.holds_out_group(article.outlet, bucket_of(article))

    def holds_out_group(self, outlet: str | None, bucket: str) -> bool:
        return (outlet if outlet and self.by_outlet else bucket) in self.held_out_groups

    @property
    def one_sided_labels(self) -> list[str | None]:
        """Labels that training or validation would never see."""
        labels = self.training + self.validation
        return [label for label in labels if not (self.training[label] and self.validation[label])]


def choose_split(statistics: CorpusStatistics, config: CorpusConfig) -> Split:
    """By outlet where asked for and the outlets allow it, else by article."""
    if config.split_by == "outlet" and statistics.has_outlets:
        split = _split(statistics.by_outlet, config, by_outlet=True)
        share = split.validation.total() / statistics.articles
        if 0 < share <= MOST_OVERSHOOT * config.validation and not any(split.one_sided_labels):
            return split
    return _split(statistics.by_bucket, config, by_outlet=False)


def _split(counts: Counts, config: CorpusConfig, by_outlet: bool) -> Split:
    groups = sorted(counts)
    labels = sorted({label for group in groups for label in counts[group]}, key=str)
    sizes = np.array([[counts[group][label] for label in labels] for group in groups])
    rng = np.random.default_rng(config.split_seed)
    for _ in range(ATTEMPTS):
        chosen = _fill(sizes, config.validation, rng)
        held, kept = sizes[chosen].sum(axis=0), sizes[~chosen].sum(axis=0)
        if held.all():
            break
    return Split(
        by_outlet,
        frozenset(groups[index] for index in np.flatnonzero(chosen)),
        training=Counter(dict(zip(labels, kept.tolist(), strict=True))),
        validation=Counter(dict(zip(labels, held.tolist(), strict=True))),
    )


def _fill(sizes: NDArray[np.int_], share: float, rng: np.random.Generator) -> NDArray[np.bool_]:
    """Take groups that fit each label's quota; then, for a label still absent, its smallest."""
    totals = sizes.sum(axis=0)
    quota = np.ceil(totals * share)
    held = np.zeros_like(totals)
    chosen = np.zeros(len(sizes), dtype=bool)
    shuffled = rng.permutation(len(sizes))
    for group in shuffled:
        after = held + sizes[group]
        if (after <= quota).all() and (after < totals).all():
            held, chosen[group] = after, True
    for group in sorted(shuffled, key=lambda group: sizes[group].sum()):
        after = held + sizes[group]
        if sizes[group][held == 0].any() and (after < totals).all():
            held, chosen[group] = after, True
    return chosen
