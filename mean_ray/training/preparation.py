"""Count and split a corpus, learn its aliases, then tokenise and link it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import pyarrow as pa

import mean_ray
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.conversion import Shard
from mean_ray.corpus.options import Data
from mean_ray.corpus.pieces import SMALL_BYTES
from mean_ray.corpus.prepared import PreparedCorpus, Summary, is_prepared
from mean_ray.corpus.shards import ARTICLE_COLUMNS, articles_of, in_shards, shard_file, table_of
from mean_ray.corpus.sources import Corpus, corpus_of, open_corpus
from mean_ray.corpus.splits import Split, choose_split
from mean_ray.corpus.staging import Excerpt, Placed, Staged, stage_corpus, staging_in
from mean_ray.corpus.statistics import (
    CorpusStatistics,
    folded,
    require_unchanged,
    statistics_of,
    unchanged,
)
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator, spotlight_url
from mean_ray.entities.documents import Annotator
from mean_ray.entities.knowledge import Knowledge, read_knowledge
from mean_ray.entities.learning import learn_aliases
from mean_ray.errors import MeanRayError
from mean_ray.manifest import fingerprint
from mean_ray.progress import note, stage
from mean_ray.resources.locate import locate
from mean_ray.storage import Location, to_parquet, without_credentials
from mean_ray.text.cleaning import TEXT_RULES, Cleaner
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.training.job import Job
from mean_ray.work_folder import alone_in

ALIAS_ARTICLES = 2000
ALIAS_CHARACTERS = 20_000
# How Spotlight is reached doesn't change what it answers, and sampling comes later.
_IMMATERIAL = ("linking.timeout", "linking.concurrency", "corpus.per_outlet")


def preparation_settings(config: Config) -> Settings:
    settings = settings_of(config, "corpus", "linking")
    return {name: value for name, value in settings.items() if name not in _IMMATERIAL}


# What a user can name, or articles that are at hand.
Input = Data | Corpus


def open_input(data: Input) -> Corpus | PreparedCorpus:
    if not isinstance(data, Corpus) and is_prepared(location := Location.of(data)):
        return PreparedCorpus.open(location)
    return open_corpus(data)


@dataclass(frozen=True)
class Preparation:
    """Planning reads and checks all input, so that bad input fails before any work starts."""

    corpus: Corpus
    config: Config
    split: Split
    knowledge: Knowledge
    statistics: CorpusStatistics
    summary: Summary
    staged: Staged | None = None
    # Names that must be kept, since vectors were pretrained under them.
    known_aliases: AliasTable | None = None

    @classmethod
    def plan(
        cls,
        corpus: Corpus | PreparedCorpus,
        config: Config,
        stage_early: Callable[[Corpus], Staged | None] = lambda _: None,
    ) -> "Preparation":
        """This process reads the articles, unless `stage_early` has workers do so."""
        origin = ""
        if isinstance(corpus, PreparedCorpus):
            # Pretrained vectors know their articles by this digest.
            origin, corpus = corpus.summary.digest, corpus_of(corpus)
        knowledge = read_knowledge(config.linking.knowledge)
        is_remote = config.linking.linker == "spotlight"
        service = without_credentials(spotlight_url()) if is_remote else ""
        if not is_remote and config.linking.ner_words:
            locate(config.linking.pipeline)
        staged = stage_early(corpus)
        statistics = staged.statistics if staged else statistics_of(corpus)
        if statistics.refused:
            problem = f"{statistics.refused} of the articles in {corpus.name} cannot be used"
            problem += f" ({statistics.first_fault or statistics.first_refusal})"
            if not statistics.articles:
                raise MeanRayError(problem)
            # Any real corpus has a few short or foreign articles; an empty one may be a misreading.
            if statistics.first_fault and not config.corpus.skip_refused:
                raise MeanRayError(f"{problem}; mend that, or --set corpus.skip_refused=true")
            note(f"Left out: {problem}.")
        split, settings = choose_split(statistics, config.corpus), preparation_settings(config)
        if statistics.has_outlets and config.corpus.split_by == "outlet" and not split.by_outlet:
            note("Too few outlets to hold some out: validating on articles of the same outlets.")
        summary = Summary(
            key=fingerprint(
                mean_ray.__version__,
                TEXT_RULES,
                statistics.digest,
                settings,
                knowledge.digest,
                service,
            ),
            source=corpus.name,
            digest=origin or statistics.digest,
            settings=settings,
            articles=statistics.articles,
            split_by="outlet" if split.by_outlet else "article",
            training={label: split.training[label.casefold()] for label in statistics.labels},
            validation={label: split.validation[label.casefold()] for label in statistics.labels},
            text_rules=TEXT_RULES,
        )
        return cls(corpus, config, split, knowledge, statistics, summary, staged)

    def keeping(self, aliases: AliasTable, digest: str) -> "Preparation":
        summary = replace(self.summary, key=fingerprint(self.summary.key, digest))
        return replace(self, summary=summary, known_aliases=aliases)

    def prepared(self, job: Job, folder: Location | None = None) -> PreparedCorpus:
        return _prepare(self, job, folder)

    def descriptions(self) -> dict[str, str]:
        return self.knowledge.descriptions

    def tables(self) -> Iterator[pa.Table]:
        articles = unchanged(self.corpus, self.statistics.digest)
        usable = (article for article in articles if not article.refusal)
        return (_table(self.split, self.statistics.labels, own) for own in in_shards(usable))

    def fill(self, prepared: PreparedCorpus, job: Job, title: str) -> None:
        with ExitStack() as stack:
            staged = self.staged or stage_corpus(
                self.corpus, job.executor, stack.enter_context(staging_in(job.work / "staging"))
            )
            require_unchanged(staged.statistics.digest, self.statistics.digest)
            annotate = _annotating(prepared, self.config, job, partial(self._aliases, staged, job))
            shards = [
                Shard(staged.excerpt(own), shard_file(prepared.articles_folder, number))
                for number, own in enumerate(in_shards(_usable(staged)))
            ]
            as_table = partial(_table, self.split, self.statistics.labels)
            job.convert(title, lambda excerpt: annotate(as_table(excerpt)), shards)

    def _aliases(self, staged: Staged, job: Job) -> AliasTable:
        """From an even sample of the training side alone."""
        holds_out = self.split.holds_out_group
        training = (
            one for one in _usable(staged) if not holds_out(one.entry.outlet, one.entry.bucket)
        )
        stride = -(-self.split.training.total() // ALIAS_ARTICLES)
        sample = staged.excerpt(islice(training, 0, None, stride))
        read = partial(_alias_texts, sample, self.config.corpus.clean)
        is_small, linking = self.statistics.characters <= SMALL_BYTES, self.config.linking
        texts = read() if is_small else job.executor.call(read, "learning names")
        learnt = learn_aliases(texts, self.knowledge, linking.pipeline, linking.ner_words)
        return learnt if self.known_aliases is None else self.known_aliases.merged(learnt)


def _usable(staged: Staged) -> Iterator[Placed]:
    return (one for one in staged if not one.entry.refusal)


def _table(split: Split, labels: list[str], articles: Iterable[Article]) -> pa.Table:
    """With one spelling for each label."""
    spelling = {folded(label): label for label in labels}
    own = [replace(article, label=spelling.get(folded(article.label))) for article in articles]
    return table_of(own).append_column("held_out", pa.array(list(map(split.holds_out, own))))


def _alias_texts(sample: Excerpt, cleans: bool) -> list[str]:
    texts = [article.content[:ALIAS_CHARACTERS] for article in sample]
    return list(map(Cleaner(Tokenizer()).kept_text, texts)) if cleans else texts


@dataclass(frozen=True)
class Stored:
    """A user's prepared corpus, whose split and names are as the settings ask.

    One that older text rules made is tokenised and linked again, in the work folder.
    """

    corpus: PreparedCorpus
    config: Config

    @property
    def summary(self) -> Summary:
        summary = self.corpus.summary
        # Only the service could link again what Spotlight linked.
        if summary.text_rules == TEXT_RULES or self.config.linking.linker != "alias":
            return summary
        return replace(summary, key=fingerprint(summary.key, TEXT_RULES), text_rules=TEXT_RULES)

    def prepared(self, job: Job) -> PreparedCorpus:
        return self.corpus if self.summary == self.corpus.summary else _prepare(self, job, None)

    def descriptions(self) -> dict[str, str]:
        return self.corpus.descriptions_file.read_json()

    def tables(self) -> Iterator[pa.Table]:
        return (shard.read_table([*ARTICLE_COLUMNS, "held_out"]) for shard in self.corpus.shards())

    def fill(self, prepared: PreparedCorpus, job: Job, title: str) -> None:
        annotate = _annotating(prepared, self.config, job, self._aliases)
        job.convert_tables(title, annotate, self.tables(), prepared.articles_folder)

    def _aliases(self) -> AliasTable:
        return AliasTable.from_table(self.corpus.aliases_file.read_table())


def source_for(corpus: Corpus | PreparedCorpus, config: Config) -> Preparation | Stored:
    if isinstance(corpus, PreparedCorpus) and corpus.summary.settings == preparation_settings(
        config
    ):
        return Stored(corpus, config)
    return Preparation.plan(corpus, config)


def characters_in(source: Preparation | Stored) -> float:
    """For a stored corpus, going by its first articles."""
    if isinstance(source, Preparation):
        return source.statistics.characters
    lengths = [article.length for article in articles_of(next(source.tables()))]
    return source.summary.articles * sum(lengths) / len(lengths)


def _prepare(source: Preparation | Stored, job: Job, folder: Location | None) -> PreparedCorpus:
    summary = source.summary
    prepared = PreparedCorpus(folder or job.work / f"corpus-{summary.key}", summary)
    with alone_in(prepared.folder):
        if prepared.is_finished():
            note(f"Reusing the prepared corpus in {prepared.folder}.")
            return prepared
        prepared.begin()
        prepared.descriptions_file.write_json(source.descriptions())
        source.fill(prepared, job, f"Preparing {summary.articles:,} articles")
        prepared.finish()
    return prepared


def _annotating(
    prepared: PreparedCorpus, config: Config, job: Job, aliases: Callable[[], AliasTable]
) -> Callable[[pa.Table], bytes]:
    if config.linking.linker == "alias" and not prepared.aliases_file.exists():
        with stage("Learning names"):
            prepared.aliases_file.write_table(aliases().to_table())
    return partial(_annotated, build_annotator(config, aliases_of(prepared), job.work))


def aliases_of(corpus: PreparedCorpus) -> AliasTable | None:
    if corpus.summary.settings["linking.linker"] != "alias":
        return None
    return AliasTable.from_table(corpus.aliases_file.read_table())


def _annotated(annotator: Annotator, articles: pa.Table) -> bytes:
    return to_parquet(annotator.annotate_table(articles))
