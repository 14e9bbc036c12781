"""From DATA on the command line to something that can be read as often as a job needs.

Standard input and URLs become temporary files. No other room reads the one or fetches the other.
"""

import re
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import fields, replace
from pathlib import Path

from mean_ray.corpus.hosts import is_url
from mean_ray.corpus.options import ReadOptions, Source
from mean_ray.errors import MeanRayError


@contextmanager
def received(arguments: Namespace) -> Iterator[None]:
    """Replaces `arguments.data`, or each of `arguments.inputs`, with a Source."""
    given = vars(arguments)
    places = [given["data"]] if "data" in given else given.get("inputs", [])
    if places.count("-") > 1:
        raise MeanRayError("standard input can be read only once; give - once")
    options = ReadOptions(**{f.name: given.get(f.name) or "" for f in fields(ReadOptions)})
    with ExitStack() as copies:
        sources = []
        for place in places:
            if place == "-" or is_url(place):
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
    from mean_ray.corpus.sniffing import GZIP_MAGIC, format_in
    from mean_ray.storage import Location

    if place == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise MeanRayError("- reads standard input, but nothing is piped in")
        origin = "standard input"
        with file.open("wb") as sink:
            shutil.copyfileobj(sys.stdin.buffer, sink)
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
    with file.open("rb") as copy:
        is_gzipped = copy.read(2) == GZIP_MAGIC
    file = file.rename(file.with_suffix(".gz")) if is_gzipped else file
    found = options.format or format_in(replace(Location.of(file), shown=origin), options)
    return Source(str(file), replace(options, format=found), origin)


def _without_password(url: str) -> str:
    return re.sub(r"(?<=://)[^/?#]*@", "", url, count=1)
