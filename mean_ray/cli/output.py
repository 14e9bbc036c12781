"""Where `predict` sends its answers."""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from tempfile import TemporaryFile

from mean_ray.answers import Answer
from mean_ray.cli.results import Results
from mean_ray.cli.views import counted, show_answer
from mean_ray.cli.writers import WRITERS
from mean_ray.corpus.files import Record
from mean_ray.corpus.formats import suffix_of
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.sealed import require_free
from mean_ray.storage import Location


def write_answers(answers: Iterable[tuple[Record, Answer]], as_json: bool, out: str | None) -> None:
    """A refused article keeps its place. The command fails only if every one was refused."""
    total = refused = 0
    cause = ""
    with _saved_as(Location.of(out)) if out else nullcontext() as results:
        for record, answer in counted("Predicting", answers) if out else answers:
            if results is not None:
                results.add(record, answer)
            if as_json:
                sys.stdout.buffer.write(f"{json.dumps(answer)}\n".encode())
            elif not out:
                show_answer(answer)
            total += 1
            if error := answer.get("error"):
                refused += 1
                cause = cause or f"{answer['id']!r}: {error}"
        if refused == total:
            raise MeanRayError(f"nothing could be judged ({cause})")
    if refused:
        note(f"Refused {refused:,} of {total:,} articles (the first, {cause}).")


@contextmanager
def _saved_as(target: Location) -> Iterator[Results]:
    _require_new(target)
    if suffix_of(target) not in WRITERS:
        raise MeanRayError(f"--out must end in one of {', '.join(WRITERS)}, and optionally .gz")
    with TemporaryFile() as spool:
        yield (results := Results(spool))
        draft = target.draft()
        try:
            with draft.filesystem.open_output_stream(draft.path, compression=None) as file:
                is_gzipped = target.name.lower().endswith(".gz")
                with gzip.open(file, "wb") if is_gzipped else nullcontext(file) as sink:
                    WRITERS[suffix_of(target)](results, sink)
            _require_new(target)
            draft.filesystem.move(draft.path, target.path)
        finally:
            draft.remove()


def _require_new(target: Location) -> None:
    require_free(target)
    if target.is_dir():
        raise MeanRayError(f"{target} is a folder; give --out the name of a new file")
