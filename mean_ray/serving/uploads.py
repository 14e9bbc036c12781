"""A file that came in a request, read as the command line reads one."""

import base64
import re
import tempfile
from itertools import islice
from typing import NamedTuple

from mean_ray.corpus.article import Article
from mean_ray.corpus.formats import format_of
from mean_ray.corpus.options import DEFAULT_OPTIONS
from mean_ray.corpus.readers import DOCUMENT_READERS, read_file
from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

_SUFFIX = re.compile(r"\.[A-Za-z0-9]{1,12}\Z")
_FOR_MANY = "give one article here, or the file to `mean-ray predict`"


class Upload(NamedTuple):
    name: str
    base64: str

    @property
    def length(self) -> int:
        return len(self.base64)

    def article(self) -> Article:
        """One that could not be read has an `error`."""
        with tempfile.TemporaryDirectory(prefix="mean-ray-") as folder:
            # Only the suffix of a client's name reaches the disk. Without one, the content decides.
            suffix = "".join(_SUFFIX.findall(self.name))
            copy = Location.of(f"{folder}/upload{suffix or '.txt'}")
            try:
                return self._read_through(copy)
            except MeanRayError as error:
                return Article("", self.name, error=str(error).replace(str(copy), self.name))

    def _read_through(self, copy: Location) -> Article:
        try:
            content = base64.b64decode("".join(self.base64.split()), validate=True)
        except ValueError:
            raise MeanRayError("file_base64 is not Base64") from None
        # A few megabytes of gzip could fill the disk.
        if content.startswith(b"\x1f\x8b"):
            raise MeanRayError(f"{copy} is gzipped; unpack it")
        copy.write_bytes(content)
        if format_of(copy, DEFAULT_OPTIONS) not in DOCUMENT_READERS:
            raise MeanRayError(f"{copy} is a table or a feed; {_FOR_MANY}")
        first, *others = islice(read_file(copy, DEFAULT_OPTIONS, self.name), 2)
        if others:
            raise MeanRayError(f"{copy} holds several articles; {_FOR_MANY}")
        return first.article
