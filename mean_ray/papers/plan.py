"""From a table and a budget to the trainings that it takes. Rows share them where they can."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from sklearn.model_selection import StratifiedKFold

from mean_ray.config.presets import PRESETS
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.article import Article
from mean_ray.entities.knowledge import LEGISLATORS
from mean_ray.manifest import fingerprint
from mean_ray.papers.budgets import Allowance, Cut
from mean_ray.papers.tables import Part, Row, Table
from mean_ray.resources.locate import PIPELINES
from mean_ray.storage import Location
from mean_ray.systems import pinned, profile_of
from mean_ray.text.cleaning import TEXT_RULES
from mean_ray.training.preparation import preparation_settings

FOLD_SEED = 7  # Jiang et al.'s


@dataclass(frozen=True, eq=False)
class Fold:
    number: int
    training: list[Article]
    reported: list[Article]
    test: list[Article]

    def of(self, part: Part) -> list[Article]:
        return self.test if part == "test" else self.reported

    @cached_property
    def labels(self) -> list[str]:
        return sorted({str(article.label) for article in self.training})

    @property
    def scored(self) -> list[Article]:
        return [*self.reported, *self.test]

    @cached_property
    def key(self) -> str:
        sides = (self.training, self.reported, self.test)
        return fingerprint([[(a.content, a.label, a.outlet) for a in side] for side in sides])


class Training(NamedTuple):
    corpus: str
    preset: str
    config: Config
    fold: Fold
    # Changes with the files that the settings name.
    files: str
    # Whether the fold is scored at every epoch.
    peeks: bool

    @property
    def key(self) -> str:
        """The same after a release has added a setting, and, with no `files`, on any machine."""
        usual = settings_of(Config())
        changed = {
            name: own for name, own in settings_of(self.config).items() if own != usual[name]
        }
        return fingerprint(self.fold.key, changed, self.files, TEXT_RULES)

    @property
    def linking_key(self) -> str | None:
        """Networks with the same one read the same tokens and names."""
        if not profile_of(self.config).links_names:
            return None
        return fingerprint(self.fold.key, preparation_settings(self.config))

    @property
    def pretraining_key(self) -> str | None:
        """Networks with the same one use the same aspect vectors."""
        if not (self.linking_key and profile_of(self.config).has_aspects):
            return None
        own = settings_of(self.config, "seed", "vectors", "corpus", "pretrain")
        return fingerprint(self.linking_key, own)

    @property
    def name(self) -> str:
        return f"{self.preset}, fold {self.fold.number}, seed {self.config.seed}"

    @property
    def file_name(self) -> str:
        return f"{self.corpus}-{self.preset}-{self.fold.number}-{self.config.seed}-{self.key}"


class Line(NamedTuple):
    row: Row
    trainings: list[Training]
    notes: list[str]


@dataclass(frozen=True)
class Plan:
    """`changes` are the user's settings; `most_folds` is the user's too, or 0."""

    table: Table
    allowance: Allowance
    corpus: list[Article]
    test: list[Article]
    changes: Settings
    most_folds: int = 0
    seeds: int = 1

    @cached_property
    def folds(self) -> list[Fold]:
        articles = _sample(self.corpus, self.allowance.articles)
        test = _sample(self.test, self.allowance.test_articles)
        if not self.table.folds:
            return [Fold(1, articles, [], test)]
        splitter = StratifiedKFold(self.table.folds, shuffle=True, random_state=FOLD_SEED)
        splits = splitter.split(articles, [article.label for article in articles])
        return [
            Fold(number, [articles[n] for n in training], [articles[n] for n in reported], test)
            for number, (training, reported) in enumerate(splits, start=1)
        ]

    def line(self, row: Row, pin: Callable[[Config], Config] = pinned) -> Line:
        protocol = {
            "corpus.split_by": "article",
            "corpus.validation": self.table.validation,
            # The paper's entities start from Wikipedia, which knows their parties.
            "linking.knowledge": LEGISLATORS,
        }
        full = PRESETS[row.preset] | row.settings | protocol
        cuts = self._cuts(configure(full))
        reduced = [full, *(cut.settings for cut in cuts), self.changes]
        config = pin(configure(*reduced))
        folds = self.folds[: self.most_folds or cuts[0].folds or None]
        named = (config.vectors, config.pretrain.wikipedia2vec, *config.linking.knowledge)
        files = fingerprint([_stamp(source) for source in named if source])
        seeds = range(config.seed, config.seed + self.seeds)
        configs = [configure(settings_of(config), {"seed": seed}) for seed in seeds]
        peeks = any(column.part == "fold_at_its_best" for column in self.table.columns)
        trainings = [
            Training(self.table.corpus, row.preset, own, fold, files, peeks)
            for fold in folds
            for own in configs
        ]
        notes = [*_stand_ins(config), *(cut.words for cut in cuts if cut.words)]
        if len(folds) < len(self.folds):
            notes.append(f"{len(folds)} of {len(self.folds)} folds")
        if (taken := len(folds[0].training) + len(folds[0].reported)) < len(self.corpus):
            notes.append(f"{taken:,} articles")
        return Line(
            row, trainings, notes + [f"{name}={value}" for name, value in self.changes.items()]
        )

    def _cuts(self, config: Config) -> list[Cut]:
        cuts = self.allowance.cuts
        keys = (*config.model.members, *profile_of(config).transformers, config.system)
        return next((cuts[key] for key in keys if key in cuts), [Cut()])


def _stamp(source: str) -> tuple[int | None, int | None]:
    """A built-in name is no path, whatever the current folder holds."""
    return (None, None) if source in (LEGISLATORS, *PIPELINES) else Location.of(source).stamp()


def _sample(articles: Sequence[Article], count: int) -> list[Article]:
    """Those with the lowest hashes, in their order, so a larger sample contains a smaller one."""
    ranks = sorted(range(len(articles)), key=lambda n: zlib.crc32(articles[n].text.encode()))
    return [articles[n] for n in sorted(ranks[: count or None])]


def _stand_ins(config: Config) -> list[str]:
    """BERT is the paper's own."""
    settings, notes = settings_of(config), []
    for setting in profile_of(config).backbones:
        layers = config.encoder.layers if setting == "encoder.name" else 0
        if setting != "bert.name":
            name = settings[setting].rpartition("/")[2]
            notes.append(f"stand-in {name}{f' to layer {layers}' if layers else ''}")
    if profile_of(config).has_aspects and not config.pretrain.wikipedia2vec:
        notes.append("names and short descriptions for Wikipedia2Vec")
    return notes
