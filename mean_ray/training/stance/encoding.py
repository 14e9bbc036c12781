"""The fine-tuned encoder's work on a corpus, done once."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import pyarrow as pa

from mean_ray.entities.documents import documents_of
from mean_ray.progress import note
from mean_ray.systems.stance.encoding import Encode, Encodings
from mean_ray.systems.stance.system import Stance
from mean_ray.training.job import Job
from mean_ray.training.networks.encoding import missing_from


def encoded(tables: Iterable[pa.Table], system: Stance, job: Job) -> Encode:
    """The cache in the work folder, now with every document of these tables."""
    config, on_cpu = system.config, job.executor.device == "cpu"
    if config.student.width:  # It is as quick as reading a file.
        return system.new_encoder()
    cache = Encodings.within(job.work, config, system.encoder, on_cpu)
    if first := next(missing := missing_from(tables, cache.holds), None):
        convert = partial(_encode_table, system.new_encoder(on_cpu), cache)
        job.convert_tables("Reading the articles", convert, chain([first], missing), on_gpus=True)
    else:
        note(f"Reusing the encoder's work in {cache.folder}.")
    return cache


def _encode_table(encoder: Encode, cache: Encodings, table: pa.Table) -> bytes:
    cache.add(documents_of(table), encoder)
    return b""
