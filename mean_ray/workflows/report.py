"""A corpus as one HTML page, with its tables in a folder beside it. It needs no Ray."""

import csv
import shutil
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile

from mean_ray.corpus.options import Data
from mean_ray.corpus.sources import Corpus, open_corpus
from mean_ray.corpus.tables import Row, never_a_formula
from mean_ray.errors import MeanRayError
from mean_ray.explain.report.lemmas import Lemmas
from mean_ray.explain.report.page import render
from mean_ray.explain.report.tables import article_row, tables_of
from mean_ray.explain.report.tally import Findings, Tally
from mean_ray.manifest import require_free
from mean_ray.predictor import Predictor
from mean_ray.progress import note, stage
from mean_ray.storage import Location


def report(predictor: Predictor, data: Data | Corpus, out: Location) -> list[Location]:
    """The files written: the page, then its tables."""
    name = PurePosixPath(out.name)
    if name.suffix.lower() not in (".html", ".htm"):
        raise MeanRayError(f"--out must end in .html, which {out.name} does not")
    folder = out.parent / f"{name.stem}-tables"
    _require_new(out, folder)
    corpus, tally = open_corpus(data), Tally(predictor.labels, predictor.seen)
    with TemporaryDirectory() as scratch, TemporaryFile("w+") as spool:
        lemmas = Lemmas(spool)
        tables = _write_csv(Path(scratch, "articles.csv"), _read(predictor, corpus, tally, lemmas))
        if not tally.predicted:
            first = tally.refused[0]
            raise MeanRayError(f"nothing could be judged ({first.first_id!r}: {first.reason})")
        with stage("Writing the report"):
            findings = Findings.of(tally, lemmas)
            for table, rows in tables_of(findings).items():
                tables += _write_csv(Path(scratch, f"{table}.csv"), rows)
            page = render(findings, corpus.name, predictor.description, folder.name)
            _publish(page, out, tables, folder)
    if refused := sum(one.articles for one in tally.refused):
        total = refused + tally.predicted.total()
        note(f"Refused {refused:,} of {total:,} articles; the report says why.")
    return [out, *(folder / table.name for table in tables)]


def _read(predictor: Predictor, corpus: Corpus, tally: Tally, lemmas: Lemmas) -> Iterator[Row]:
    """Each article's row, once it is counted."""
    with stage("Reading the articles") as advance:
        for count, article in enumerate(corpus, start=1):
            if refusal := article.refusal:
                tally.refuse(article, refusal)
                yield article_row(article, tally.labels, None)
            else:
                attribution = predictor.attribute(article)
                tally.add(attribution)
                lemmas.add(attribution)
                yield article_row(article, tally.labels, attribution.prediction)
            advance(count, None, f"{count:,} articles")


def _write_csv(path: Path, rows: Iterator[Row]) -> list[Path]:
    """The file, or none if there are no rows."""
    if (first := next(rows, None)) is None:
        return []
    lines: Iterable[Iterable[object]] = chain([first, first.values()], map(dict.values, rows))
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(never_a_formula, line) for line in lines)
    return [path]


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
