"""A file or folder on the local disk or behind a storage URI."""

import json
import os
import pickle
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import IO, Any, Generic, Self, TypeVar

import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import fs

from mean_ray.errors import MeanRayError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Location:
    """Absolute and picklable, so that it means the same place on every worker."""

    filesystem: fs.FileSystem = field(compare=False)
    path: str
    scheme: str = ""
    # What messages call a passing copy, whose path would mean nothing to the user.
    shown: str = field(default="", compare=False)

    @classmethod
    def of(cls, place: str | os.PathLike[str]) -> Self:
        place = os.fspath(place)
        if "://" not in place:
            # Unlike pathlib's, these keep a link's own name and accept any "~name".
            return cls(fs.LocalFileSystem(), os.path.abspath(os.path.expanduser(place)))  # noqa: PTH100, PTH111
        scheme = place.partition("://")[0]
        try:
            filesystem, path = fs.FileSystem.from_uri(place)
        except (pa.ArrowException, OSError) as error:
            cause = without_credentials(str(error))
            raise MeanRayError(f"cannot open this location: {cause}") from error
        return cls(filesystem, path.rstrip("/"), "" if scheme == "file" else scheme)

    def __str__(self) -> str:
        # Leaves out a URI's options, which can hold credentials.
        return self.shown or (f"{self.scheme}://{self.path}" if self.scheme else self.path)

    def __truediv__(self, name: str) -> Self:
        return self._at(f"{self.path.rstrip('/')}/{name}")

    def _at(self, path: str) -> Self:
        return type(self)(self.filesystem, path, self.scheme)

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name

    @property
    def parent(self) -> Self:
        return self._at(str(PurePosixPath(self.path).parent))

    @property
    def is_local(self) -> bool:
        return not self.scheme

    @property
    def is_in_ray_job(self) -> bool:
        """Whether it lies in the copy of a job's code, which Ray deletes."""
        return "/runtime_resources/working_dir_files/" in self.path

    def exists(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type != fs.FileType.NotFound)

    def is_dir(self) -> bool:
        return bool(self.filesystem.get_file_info(self.path).type == fs.FileType.Directory)

    def stamp(self) -> tuple[int | None, int | None]:
        """Tells versions of a file apart without reading its gigabytes."""
        info = self.filesystem.get_file_info(self.path)
        return info.size, info.mtime_ns

    def files(self, recursive: bool = False) -> list[Self]:
        """The files in this folder by name, without hidden ones; none if it is missing."""
        selector = fs.FileSelector(self.path, allow_not_found=True, recursive=recursive)
        paths = [info.path for info in self.filesystem.get_file_info(selector) if info.is_file]
        return [self._at(path) for path in sorted(paths) if "/." not in path[len(self.path) :]]

    def is_occupied(self) -> bool:
        """Whether anything but an empty folder is here."""
        if not self.is_dir():
            return self.exists()
        return bool(self.filesystem.get_file_info(fs.FileSelector(self.path)))

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def read_bytes(self) -> bytes:
        with self.open() as file:
            return bytes(file.read())

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def read_table(self, columns: list[str] | None = None) -> pa.Table:
        try:
            with self.open() as file:
                return pq.ParquetFile(file).read(columns)
        except pa.ArrowInvalid as error:
            raise MeanRayError(f"{self} is damaged: {error}") from error

    def write_bytes(self, content: bytes) -> None:
        """Write the whole file or none of it, so that a file's presence can be trusted."""
        # An object store shows an upload only once it is complete; a disk needs a rename.
        with (
            self.drafted() if self.is_local else nullcontext(self) as draft,
            self.filesystem.open_output_stream(draft.path, compression=None) as file,
        ):
            file.write(content)

    def write_json(self, content: Any) -> None:
        self.write_bytes(json.dumps(content, indent=2).encode() + b"\n")

    def write_table(self, table: pa.Table) -> None:
        self.write_bytes(to_parquet(table))

    @contextmanager
    def drafted(self) -> Iterator[Self]:
        """Where to write this file or new folder, which appears only if the block ends well."""
        draft = self.draft()
        try:
            yield draft
            self.filesystem.move(draft.path, self.path)
        except BaseException:
            draft.remove()
            raise

    def draft(self) -> Self:
        """A hidden, unused name beside this one, in a folder that exists."""
        self.filesystem.create_dir(self.parent.path)
        return self.parent / f".{self.name}.{uuid.uuid4().hex[:8]}"

    def remove(self) -> None:
        if self.is_dir():
            self.filesystem.delete_dir(self.path)
        elif self.exists():
            self.filesystem.delete_file(self.path)


class Spool(Generic[Item]):
    """A list that waits in a private, temporary file. Several passes may be under way at once."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.count = file, 0

    def append(self, item: Item) -> None:
        pickle.dump(item, self._file)
        self.count += 1

    def __iter__(self) -> Iterator[Item]:
        position = 0
        for _ in range(self.count):
            self._file.seek(position)
            item, position = pickle.load(self._file), self._file.tell()
            yield item


def without_credentials(text: str) -> str:
    """The text with each URI's user, password and options left out."""
    return re.sub(r"://(?:\S*@)?([^\s?]*)(?:\?\S*)?", r"://\1", text)


def to_parquet(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(table, sink, compression="zstd")
    return bytes(sink.getvalue())


def from_parquet(data: bytes) -> pa.Table:
    return pq.ParquetFile(pa.BufferReader(data)).read()
