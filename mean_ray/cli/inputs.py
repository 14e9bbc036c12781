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
from contextlib import ExitStack, contextmanager, suppress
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
    from mean_ray.cli.download import download

    if place == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise MeanRayError("- reads standard input, but nothing is piped in")
        origin = "standard input"
        with file.open("wb") as sink:
            shutil.copyfileobj(sys.stdin.buffer, sink)
    elif not is_url(place):
        origin = place
        with Path(place).open("rb") as pipe, file.open("wb") as sink:
            shutil.copyfileobj(pipe, sink)
    else:
        origin = _without_password(place)
        try:
            content, declared = download(place)
        except MeanRayError as error:
            return Source(str(file), options, origin, str(error))
        file.write_bytes(content)
        options = replace(
            options,
            format=options.format or declared.format,
            encoding=options.encoding or declared.encoding,
        )
    return Source(str(file), options, origin)


def _is_pipe(place: str) -> bool:
    """Such as /dev/stdin, or the shell's <(command)."""
    with suppress(OSError):
        return Path(place).is_fifo()
    return False


def _without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)
