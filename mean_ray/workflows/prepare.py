"""Survey and split a corpus, learn its aliases, then tokenise and link it on Ray Data."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import pyarrow as pa

import mean_ray
from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.cluster.session import ray_session
from mean_ray.config.schema import Config
from mean_ray.config.settings import Settings, configure, settings_of
from mean_ray.corpus.article import Article
from mean_ray.corpus.options import Data
from mean_ray.corpus.prepared import PREPARED, PreparedCorpus, Summary
from mean_ray.corpus.shards import in_shards, table_of, write_shards
from mean_ray.corpus.sources import Corpus, open_corpus
from mean_ray.corpus.splits import Split, choose_split
from mean_ray.corpus.survey import folded_label, survey_of, unchanged
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator, spotlight_url
from mean_ray.entities.documents import Annotator
from mean_ray.entities.knowledge import Knowledge, read_knowledge
from mean_ray.entities.learning import learn_aliases
from mean_ray.errors import MeanRayError
from mean_ray.progress import note, stage
from mean_ray.resources.locate import locate
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location, to_parquet, without_credentials
from mean_ray.text.cleaning import Cleaner
from mean_ray.text.tokenizer import Tokenizer
from mean_ray.workflows.work import alone_in, work_folder

ALIAS_ARTICLES = 2000
ALIAS_CHARACTERS = 20_000
# How Spotlight is reached doesn't change what it answers, and sampling comes later.
_IMMATERIAL = ("linking.timeout", "linking.concurrency", "corpus.per_outlet")


def preparation_settings(config: Config) -> Settings:
    settings = settings_of(config, "corpus", "linking")
    return {name: value for name, value in settings.items() if name not in _IMMATERIAL}


def prepare(data: Data, out: Location, settings: Settings, workers: int | None) -> PreparedCorpus:
    work, plan = work_folder(out, data), Preparation.plan(data, configure(settings))
    PREPARED.require_free_or_begun(out, plan.summary.key)
    return plan.run(out, work, workers)


@dataclass(frozen=True)
class Preparation:
    """Planning reads and checks all input, so that bad input fails before Ray starts."""

    corpus: Corpus
    config: Config
    split: Split
    knowledge: Knowledge
    summary: Summary
    # Names that must be kept, since vectors were pretrained under them.
    known_aliases: AliasTable | None = None

    @classmethod
    def plan(cls, data: Data, config: Config) -> "Preparation":
        corpus, knowledge = open_corpus(data), read_knowledge(config.linking.knowledge)
        is_remote = config.linking.linker == "spotlight"
        service = without_credentials(spotlight_url()) if is_remote else ""
        if not is_remote and config.linking.ner_words:
            locate(config.linking.pipeline)
        survey = survey_of(corpus)
        if survey.refused:
            problem = f"{survey.refused} of the articles in {corpus.name} cannot be used"
            problem += f" ({survey.first_fault or survey.first_refusal})"
            if not survey.articles:
                raise MeanRayError(problem)
            # Any real corpus has a few short or foreign articles; an empty one may be a misreading.
            if survey.first_fault and not config.corpus.skip_refused:
                raise MeanRayError(f"{problem}; mend that, or --set corpus.skip_refused=true")
            note(f"Left out: {problem}.")
        split, settings = choose_split(survey, config.corpus), preparation_settings(config)
        if survey.has_outlets and config.corpus.split_by == "outlet" and not split.by_outlet:
            note("Too few outlets to hold some out: validating on articles of the same outlets.")
        summary = Summary(
            key=fingerprint(
                mean_ray.__version__, survey.digest, settings, knowledge.digest, service
            ),
            source=corpus.name,
            digest=survey.digest,
            settings=settings,
            articles=survey.articles,
            split_by="outlet" if split.by_outlet else "article",
            training={label: split.training[label.casefold()] for label in survey.labels},
            validation={label: split.validation[label.casefold()] for label in survey.labels},
        )
        return cls(corpus, config, split, knowledge, summary)

    def keeping(self, aliases: AliasTable, digest: str) -> "Preparation":
        summary = replace(self.summary, key=fingerprint(self.summary.key, digest))
        return replace(self, summary=summary, known_aliases=aliases)

    def run(self, folder: Location, work: Location, workers: int | None = None) -> PreparedCorpus:
        prepared = PreparedCorpus(folder, self.summary)
        with alone_in(folder):
            if prepared.is_finished():
                note(f"Reusing the prepared corpus in {folder}.")
            else:
                self._fill(prepared, work, workers)
        return prepared

    def run_here(self, folder: Location, work: Location) -> PreparedCorpus:
        """Without Ray Data, for a caller that is one of many workers already."""
        prepared = PreparedCorpus(folder, self.summary)
        annotator = self._begin(prepared, work)
        write_shards(map(annotator.annotate_table, self._tables()), prepared.articles_folder)
        prepared.finish()
        return prepared

    def _begin(self, prepared: PreparedCorpus, work: Location) -> Annotator:
        prepared.begin()
        prepared.descriptions_file.write_json(self.knowledge.descriptions)
        if self.config.linking.linker == "alias" and not prepared.aliases_file.exists():
            with stage("Learning names"):
                prepared.aliases_file.write_table(self._learn_aliases().to_table())
        return build_annotator(self.config, aliases_of(prepared), work)

    def _fill(self, prepared: PreparedCorpus, work: Location, workers: int | None) -> None:
        annotator = self._begin(prepared, work)
        staging = prepared.folder / ".staging"
        with ray_session(), stage(f"Preparing {self.summary.articles:,} articles") as advance:
            sources = write_shards(self._tables(), staging)
            convert_shards(
                partial(_annotated, annotator),
                [Shard(source, prepared.articles_folder / source.name) for source in sources],
                lambda done: advance(done, len(sources), ""),
                workers,
            )
        prepared.finish()
        staging.remove()

    def articles(self) -> Iterator[Article]:
        """Those that are not refused, with one spelling for each label."""
        spelling = {label.casefold(): label for label in self.summary.training}
        for article in unchanged(self.corpus, self.summary.digest):
            if not article.refusal:
                yield replace(article, label=spelling.get(folded_label(article) or ""))

    def _tables(self) -> Iterator[pa.Table]:
        for articles in in_shards(self.articles()):
            held_out = pa.array([self.split.holds_out(article) for article in articles])
            yield table_of(articles).append_column("held_out", held_out)

    def _learn_aliases(self) -> AliasTable:
        """From an even sample of the training side alone."""
        training = (article for article in self.articles() if not self.split.holds_out(article))
        stride = -(-self.split.training.total() // ALIAS_ARTICLES)
        texts = [
            article.content[:ALIAS_CHARACTERS] for article in islice(training, 0, None, stride)
        ]
        if self.config.corpus.clean:
            texts = list(map(Cleaner(Tokenizer()).kept_text, texts))
        linking = self.config.linking
        learnt = learn_aliases(texts, self.knowledge, linking.pipeline, linking.ner_words)
        return learnt if self.known_aliases is None else self.known_aliases.merged(learnt)


def aliases_of(corpus: PreparedCorpus) -> AliasTable | None:
    if corpus.summary.settings["linking.linker"] != "alias":
        return None
    return AliasTable.from_table(corpus.aliases_file.read_table())


def _annotated(annotator: Annotator, articles: pa.Table) -> bytes:
    return to_parquet(annotator.annotate_table(articles))
