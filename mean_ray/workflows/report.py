"""A corpus as one HTML page, with its tables in a folder beside it."""

import pickle
import shutil
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

import pyarrow as pa

from mean_ray.corpus.article import Article
from mean_ray.corpus.columns import story_in
from mean_ray.corpus.conversion import Shard
from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.options import Data
from mean_ray.corpus.shards import SHARD_ARTICLES, in_groups
from mean_ray.corpus.sources import Corpus, open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.explain.about import entities_meant
from mean_ray.explain.report.findings import Findings
from mean_ray.explain.report.notes import Notes, notes_on
from mean_ray.explain.report.page import Model, render
from mean_ray.explain.report.tables import write_tables
from mean_ray.explain.report.tally import Tally
from mean_ray.manifest import require_free
from mean_ray.predictor import BATCH_ARTICLES, BATCH_CHARACTERS, Predictor
from mean_ray.progress import note, stage
from mean_ray.storage import Location, Spool, without_credentials
from mean_ray.workflows.executors import PredictionCost

_READING = "Reading {:,} articles"


def report(
    predictor: Predictor,
    data: Data | Corpus,
    out: Location,
    about: Sequence[str] = (),
    story_column: str | None = None,
    model_name: str = "",
    may_start_ray: bool = True,
) -> list[Location]:
    """The page, then its CSV tables. Their folder also holds them as one workbook."""
    name = PurePosixPath(out.name)
    if name.suffix.lower() not in (".html", ".htm"):
        raise MeanRayError(f"--out must end in .html, which {out.name} does not")
    folder = out.parent / f"{name.stem}-tables"
    _require_new(out, folder)
    corpus, meant = open_corpus(data), entities_meant(about, predictor.attribute)
    model = Model(_last_part(model_name), predictor.profile, predictor.description)
    with TemporaryDirectory() as scratch, TemporaryFile() as quotes, TemporaryFile() as uses:
        tally = Tally(predictor.labels, Spool(quotes), Spool(uses))
        _read(predictor, corpus, story_column, tally, may_start_ray)
        if not tally.judged:
            first = tally.refused[0]
            raise MeanRayError(f"nothing could be judged ({first.first_id!r}: {first.reason})")
        with stage("Writing the report"):
            findings = Findings(tally, meant, finds_stories=not story_column)
            tables = write_tables(findings, Path(scratch))
            page = render(findings, _last_part(corpus.name), model, folder.name)
            _publish(page, out, [*Path(scratch).iterdir()], folder)
    for asked in (asked for asked, found in findings.followed.items() if not found):
        note(f"No article names {asked}.")
    if refused := sum(one.articles for one in tally.refused):
        note(f"Refused {refused:,} of {len(tally.places):,} articles; the report says why.")
    return [out, *(folder / table.name for table in tables)]


def _read(
    predictor: Predictor,
    corpus: Corpus,
    story_column: str | None,
    tally: Tally,
    may_start_ray: bool,
) -> None:
    def without_folders(text: str) -> str:
        return text.replace(corpus.name, _last_part(corpus.name))

    cost = PredictionCost.of(predictor.profile, on_gpu=predictor.on_gpu)
    with TemporaryFile() as file:
        # They are read once, since pages are slow to extract and files may change.
        articles, stories, characters = Spool[Article](file), [], 0
        for article, cells in corpus.records():
            articles.append(replace(article, id=without_folders(article.id)))
            is_grouped = story_column and not article.refusal
            stories.append(story_in(cells or {}, str(story_column)) if is_grouped else None)
            characters += 0 if article.fault else article.length
        if may_start_ray and cost.is_large(characters):
            answers = _on_every_core(predictor, articles, cost, characters)
        else:
            answers = _in_this_process(predictor, articles)
        with closing(answers):
            for article, story, answer in zip(articles, stories, answers, strict=True):
                if isinstance(answer, str):
                    tally.refuse(article, without_folders(answer))
                else:
                    tally.add(article, answer, story)


def _answers(predictor: Predictor, articles: Iterable[Article]) -> Iterator[Notes | str]:
    """Each one's notes, or why it is refused. A step runs faster over several than in turns."""
    for batch in in_groups(articles, BATCH_ARTICLES, BATCH_CHARACTERS):
        read = [article.refusal or predictor.attribute(article) for article in batch]
        yield from [one if isinstance(one, str) else notes_on(one, predictor.seen) for one in read]


def _in_this_process(
    predictor: Predictor, articles: Spool[Article]
) -> Generator[Notes | str, None, None]:
    with stage(_READING.format(articles.count)) as advance:
        for done, answer in enumerate(_answers(predictor, articles), start=1):
            yield answer
            advance(done, articles.count, f"{done / articles.count:.0%}")


def _on_every_core(
    predictor: Predictor, articles: Spool[Article], cost: PredictionCost, characters: int
) -> Generator[Notes | str, None, None]:
    """In order, and as soon as they are there, so that the tally keeps up with the workers."""
    from mean_ray.cluster.environment import keep_to_this_machine

    keep_to_this_machine()
    # Nobody else can write in such a folder, so its pickles are safe to load.
    with TemporaryDirectory() as private:
        folder, shards = Location.of(private), list[Shard]()
        for number, some in enumerate(in_groups(articles, SHARD_ARTICLES, cost.shard_characters)):
            shards.append(Shard(folder / f"{number}.parquet", folder / "notes" / str(number)))
            shards[-1].source.write_table(pa.table({"articles": [pickle.dumps(some)]}))
        with (
            cost.executor(characters) as executor,
            stage(_READING.format(articles.count)) as advance,
            closing(
                executor.convert(partial(_pickled_answers, predictor), shards, cost.on_gpu)
            ) as steps,
        ):
            given = 0
            for done in steps:
                advance(done, len(shards), f"{done / len(shards):.0%}")
                while given < done and shards[given].target.exists():
                    yield from pickle.loads(shards[given].target.read_bytes())
                    given += 1
            for shard in shards[given:]:
                yield from pickle.loads(shard.target.read_bytes())


def _pickled_answers(predictor: Predictor, table: pa.Table) -> bytes:
    articles = pickle.loads(table["articles"][0].as_py())
    return pickle.dumps([*_answers(predictor, articles)])


def _last_part(place: str) -> str:
    """A report gets passed on, and its author's folders are nobody's business."""
    return place if is_url(place) else PurePosixPath(without_credentials(place)).name


def _publish(page: bytes, out: Location, tables: list[Path], folder: Location) -> None:
    """The page comes last, so that its presence means that the report is whole."""
    _require_new(out, folder)
    try:
        # An object store cannot rename a folder.
        with folder.drafted() if folder.is_local else nullcontext(folder) as draft:
            draft.filesystem.create_dir(draft.path)
            for table in tables:
                target = draft.filesystem.open_output_stream((draft / table.name).path)
                with table.open("rb") as source, target as sink:
                    shutil.copyfileobj(source, sink)
        out.write_bytes(page)
    except BaseException:
        folder.remove()
        raise


def _require_new(*places: Location) -> None:
    for place in places:
        require_free(place)
        if place.exists():
            raise MeanRayError(f"{place} already exists; choose another --out, or remove it")
