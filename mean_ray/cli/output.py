"""Where `predict` sends its answers."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import BinaryIO

from mean_ray.answers import Answer
from mean_ray.cli.views import counted, show_answer
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.sealed import require_free
from mean_ray.storage import Location


def write_answers(answers: Iterable[Answer], as_json: bool, out: str | None) -> None:
    """A refused article keeps its line. The command fails only if every one was refused."""
    total = refused = 0
    cause = ""
    with _new_file(Location.of(out)) if out else nullcontext(sys.stdout.buffer) as file:
        for answer in counted("Predicting", answers) if out else answers:
            if as_json or out:
                file.write(f"{json.dumps(answer)}\n".encode())
            else:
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
def _new_file(target: Location) -> Iterator[BinaryIO]:
    if target.name.lower().endswith((".csv", ".tsv", ".xlsx", ".parquet", ".gz")):
        raise MeanRayError(f"--out writes JSON Lines; name the file .jsonl, not {target.name}")
    require_free(target)
    draft = target.draft()
    try:
        with draft.filesystem.open_output_stream(draft.path, compression=None) as file:
            yield file
        draft.filesystem.move(draft.path, target.path)
    finally:
        draft.remove()
