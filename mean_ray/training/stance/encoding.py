"""The fine-tuned encoder's work on a corpus, done once."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import pyarrow as pa

from mean_ray.entities.documents import documents_of
from mean_ray.progress import note
from mean_ray.systems.stance.encoder import SentenceEncoder
from mean_ray.systems.stance.encoding import Encode, Encodings
from mean_ray.systems.stance.student import StudentEncoder
from mean_ray.systems.stance.system import Stance
from mean_ray.training.job import Job
from mean_ray.training.networks.encoding import missing_from


def encoded(tables: Iterable[pa.Table], system: Stance, job: Job) -> Encode:
    """The cache in the work folder, now with every document of these tables."""
    config, weights, device = system.config, system.encoder, job.executor.device
    if config.student.width:  # It is as quick as reading a file.
        return StudentEncoder.of(weights)
    cache = Encodings.within(job.work, config, weights, on_cpu=device == "cpu")
    if first := next(missing := missing_from(tables, cache.holds), None):
        encoder = SentenceEncoder.of(config, weights, on_cpu=device == "cpu")
        convert = partial(_encode_table, encoder, cache)
        job.convert_tables("Reading the articles", convert, chain([first], missing), on_gpus=True)
    else:
        note(f"Reusing the encoder's work in {cache.folder}.")
    return cache


def _encode_table(encoder: SentenceEncoder, cache: Encodings, table: pa.Table) -> bytes:
    cache.add(documents_of(table), encoder)
    return b""
