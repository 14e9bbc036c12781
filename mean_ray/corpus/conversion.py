"""Making a file of each shard, in this process or on Ray (`cluster/data.py`)."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple, Protocol

from mean_ray.errors import MeanRayError
from mean_ray.storage import Location

Convert = Callable[[Any], bytes]


class Shard(NamedTuple):
    # A Parquet file reaches `convert` as its table, and anything else as it is.
    source: Any
    target: Location

    def write(self, convert: Convert) -> None:
        is_file = isinstance(self.source, Location)
        self.target.write_bytes(
            convert(shared(self.source).read_table() if is_file else self.source)
        )


class Converter(Protocol):
    def convert(
        self, convert: Convert, shards: Sequence[Shard], on_gpus: bool = False
    ) -> Generator[int, None, None]:
        """Write every target that is missing, and yield how many are there. They share a folder."""


class OneByOne:
    def convert(
        self, convert: Convert, shards: Sequence[Shard], on_gpus: bool = False
    ) -> Generator[int, None, None]:
        for done, shard in enumerate(shards, start=1):
            if not shard.target.exists():
                shard.write(convert)
            yield done


def shared(place: Location) -> Location:
    if not place.exists():
        raise MeanRayError(f"a worker cannot see {place}; all nodes must share --out")
    return place
