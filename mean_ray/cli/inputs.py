"""From DATA on the command line to something that can be read as often as a job needs.

Standard input and URLs become temporary files. No other room reads the one or fetches the other.
"""

import logging
import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from dataclasses import fields, replace
from pathlib import Path

from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.options import ReadOptions, Source
from mean_ray.errors import MeanRayError


@contextmanager
def opened_inputs(arguments: Namespace) -> Iterator[None]:
    """Replaces `arguments.data`, or each of `arguments.inputs`, with a Source."""
    given = vars(arguments)
    places = [given["data"]] if "data" in given else given.get("inputs", [])
    if places.count("-") > 1:
        raise MeanRayError("standard input can be read only once; give - once")
    options = ReadOptions(**{f.name: given.get(f.name) or "" for f in fields(ReadOptions)})
    # It would print each flaw that it mends in a file.
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with ExitStack() as copies:
        sources = []
        for place in places:
            if place == "-" or is_url(place) or _is_pipe(place):
                folder = Path(copies.enter_context(tempfile.TemporaryDirectory(prefix="mean-ray-")))
                sources.append(_copy(place, folder / "copy", options))
            else:
                sources.append(Source(place, options))
        # One dead link among several inputs keeps its place, as a bad row does.
        if len(sources) == 1 and sources[0].error:
            raise MeanRayError(sources[0].error)
        if "data" in given:
            arguments.data = sources[0]
        else:
            arguments.inputs = sources
        yield


def _copy(place: str, file: Path, options: ReadOptions) -> Source:
    if is_url(place):
        return _download(place, file, options)
    if place == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise MeanRayError("- reads standard input, but nothing is piped in")
    pipe = nullcontext(sys.stdin.buffer) if place == "-" else Path(place).open("rb")  # noqa: SIM115
    with pipe as stream, file.open("wb") as sink:
        shutil.copyfileobj(stream, sink)
    return Source(str(file), options, "standard input" if place == "-" else place)


def _is_pipe(place: str) -> bool:
    """Such as /dev/stdin, or the shell's <(command)."""
    with suppress(OSError):
        return Path(place).is_fifo()
    return False


def _download(url: str, file: Path, options: ReadOptions) -> Source:
    from mean_ray.cli.download import download

    origin = re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)  # Without a password.
    try:
        content, declared = download(url)
    except MeanRayError as error:
        return Source(str(file), options, origin, str(error))
    file.write_bytes(content)
    chosen = {name: value for name, value in vars(options).items() if value}
    return Source(str(file), replace(declared, **chosen), origin)
