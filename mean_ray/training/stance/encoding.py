"""The fine-tuned encoder's work on a corpus, done once."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import pyarrow as pa

from mean_ray.config.schema import Config, Device
from mean_ray.entities.documents import documents_of
from mean_ray.models.batch import Weights
from mean_ray.models.devices import choose_device
from mean_ray.progress import note
from mean_ray.systems.stance.encoder import Encodings, SentenceEncoder
from mean_ray.training.job import Job
from mean_ray.training.networks.encoding import missing_from


def encoded(tables: Iterable[pa.Table], config: Config, weights: Weights, job: Job) -> Encodings:
    """The cache in the work folder, now with every document of these tables."""
    device = job.executor.device
    cache = Encodings.within(job.work, config, weights, on_cpu=device == "cpu")
    if first := next(missing := missing_from(tables, cache.holds), None):
        encoder = SentenceEncoder.of(config, weights, on_cpu=device == "cpu")
        convert = partial(_encode_table, encoder, cache, device)
        job.convert_tables("Reading the articles", convert, chain([first], missing), on_gpus=True)
    else:
        note(f"Reusing the encoder's work in {cache.folder}.")
    return cache


def _encode_table(
    encoder: SentenceEncoder, cache: Encodings, device: Device, table: pa.Table
) -> bytes:
    encoder.tagger.to(choose_device(device))
    for document in documents_of(table):
        cache.add(document, encoder)
    return b""
