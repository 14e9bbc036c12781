"""Where answers go: to standard output, or into a new file."""

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from tempfile import TemporaryFile

from mean_ray.answers import Answer, Explanation
from mean_ray.cli.views import show_answer
from mean_ray.cli.writers import WRITERS, Results
from mean_ray.corpus.formats import suffix_of
from mean_ray.corpus.readers import Record
from mean_ray.errors import MeanRayError
from mean_ray.manifest import require_free
from mean_ray.progress import note
from mean_ray.storage import Location


class Refusals:
    """A refused article keeps its place. The command fails only if every one was refused."""

    def __init__(self) -> None:
        self.total = self.refused = 0
        self.cause = ""

    def count(self, answer: Answer | Explanation) -> None:
        self.total += 1
        if error := answer.get("error"):
            self.refused += 1
            self.cause = self.cause or f"{answer['id']!r}: {error}"

    def require_an_answer(self) -> None:
        if self.refused == self.total:
            raise MeanRayError(f"nothing could be judged ({self.cause})")

    def mention(self) -> None:
        if self.refused:
            note(f"Refused {self.refused:,} of {self.total:,} articles (the first, {self.cause}).")


def print_json(answer: Answer | Explanation) -> None:
    sys.stdout.buffer.write(f"{json.dumps(answer)}\n".encode())


def write_answers(answers: Iterable[tuple[Record, Answer]], as_json: bool, out: str | None) -> None:
    refusals = Refusals()
    with _saved_as(Location.of(out)) if out else nullcontext() as results:
        for record, answer in answers:
            if results is not None:
                results.add(record, answer)
            if as_json:
                print_json(answer)
            elif not out:
                show_answer(answer)
            refusals.count(answer)
        refusals.require_an_answer()
    if out:
        note(f"Wrote {Location.of(out)}")
    refusals.mention()


@contextmanager
def _saved_as(target: Location) -> Iterator[Results]:
    require_saveable(target)
    with TemporaryFile() as spool:
        yield (results := Results(spool))
        with target.drafted() as draft:
            with draft.filesystem.open_output_stream(draft.path, compression=None) as file:
                is_gzipped = target.name.lower().endswith(".gz")
                with gzip.open(file, "wb") if is_gzipped else nullcontext(file) as sink:
                    WRITERS[suffix_of(target)](results, sink)
            require_new(target)


def require_saveable(target: Location) -> None:
    require_new(target)
    if suffix_of(target) not in WRITERS:
        raise MeanRayError(f"--out must end in one of {', '.join(WRITERS)}, and optionally .gz")


def require_new(target: Location) -> None:
    require_free(target)
    if target.is_dir():
        raise MeanRayError(f"{target} is a folder; give --out the name of a new file")
