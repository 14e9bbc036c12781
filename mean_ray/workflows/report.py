"""A corpus as one HTML page, with its tables in a folder beside it. It needs no Ray."""

import shutil
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

from mean_ray.corpus.columns import story_in
from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.options import Data
from mean_ray.corpus.sources import Corpus, open_corpus
from mean_ray.errors import MeanRayError
from mean_ray.explain.about import entities_meant
from mean_ray.explain.report.findings import Findings
from mean_ray.explain.report.lemmas import Lemmas
from mean_ray.explain.report.page import Model, render
from mean_ray.explain.report.tables import write_tables
from mean_ray.explain.report.tally import Tally
from mean_ray.manifest import require_free
from mean_ray.predictor import Predictor
from mean_ray.progress import note, stage
from mean_ray.storage import Location, Spool, without_credentials


def report(
    predictor: Predictor,
    data: Data | Corpus,
    out: Location,
    about: Sequence[str] = (),
    story_column: str | None = None,
    model_name: str = "",
) -> list[Location]:
    """The page, then its CSV tables. Their folder also holds them as one workbook."""
    name = PurePosixPath(out.name)
    if name.suffix.lower() not in (".html", ".htm"):
        raise MeanRayError(f"--out must end in .html, which {out.name} does not")
    folder = out.parent / f"{name.stem}-tables"
    _require_new(out, folder)
    corpus, meant = open_corpus(data), entities_meant(about, predictor.attribute)
    model = Model(_last_part(model_name), predictor.profile, predictor.description)
    with TemporaryDirectory() as scratch, TemporaryFile("w+") as words, TemporaryFile() as quotes:
        tally, lemmas = Tally(predictor.labels, predictor.seen, Spool(quotes)), Lemmas(words)
        _read(predictor, corpus, story_column, tally, lemmas)
        if not tally.judged:
            first = tally.refused[0]
            raise MeanRayError(f"nothing could be judged ({first.first_id!r}: {first.reason})")
        with stage("Writing the report"):
            findings = Findings(tally, lemmas, meant, finds_stories=not story_column)
            tables = write_tables(findings, Path(scratch))
            page = render(findings, _last_part(corpus.name), model, folder.name)
            _publish(page, out, [*Path(scratch).iterdir()], folder)
    for asked in (asked for asked, found in findings.followed.items() if not found):
        note(f"No article names {asked}.")
    if refused := sum(one.articles for one in tally.refused):
        note(f"Refused {refused:,} of {len(tally.places):,} articles; the report says why.")
    return [out, *(folder / table.name for table in tables)]


def _read(
    predictor: Predictor, corpus: Corpus, story_column: str | None, tally: Tally, lemmas: Lemmas
) -> None:
    def without_folders(text: str) -> str:
        return text.replace(corpus.name, _last_part(corpus.name))

    with stage("Reading the articles") as advance:
        for count, (article, cells) in enumerate(corpus.records(), start=1):
            article = replace(article, id=without_folders(article.id))
            if refusal := article.refusal:
                tally.refuse(article, without_folders(refusal))
            else:
                story = story_in(cells or {}, story_column) if story_column else None
                attribution = predictor.attribute(article)
                tally.add(attribution, story)
                lemmas.add(attribution)
            advance(count, None, f"{count:,} articles")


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
