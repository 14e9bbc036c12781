"""A teacher's verdicts on every passage of a prepared corpus, worked out once on Ray Data."""

from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from mean_ray.bundle import Bundle
from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.ensemble import Ensemble
from mean_ray.entities.documents import Document, documents_of
from mean_ray.progress import stage
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location, to_parquet
from mean_ray.text.encoded import Encoded
from mean_ray.training.passages import Verdicts, key_of, passages

# Keeps the logit of a certain answer finite.
LEAST_PROBABILITY = 1e-6


def verdicts_of(
    teacher: Bundle, corpus: PreparedCorpus, work: Location, encoded: Encoded | None
) -> Verdicts:
    folder = work / f"verdicts-{fingerprint(teacher.digest, corpus.summary.key)}"
    shards = [Shard(source, folder / source.name) for source in corpus.shards()]
    if not all(shard.target.exists() for shard in shards):
        with stage("Asking the teacher") as advance:
            convert_shards(
                partial(_judged, Ensemble(teacher, encode=encoded)),
                shards,
                lambda done: advance(done, len(shards), ""),
            )
    return {
        row["key"]: np.array(row["logits"], np.float32)
        for shard in shards
        for row in shard.target.read_table().to_pylist()
    }


def _judged(teacher: Ensemble, table: pa.Table) -> bytes:
    rows = [
        {"key": key_of(document), "logits": verdicts_on(teacher, document).tolist()}
        for document in documents_of(table)
    ]
    return to_parquet(pa.Table.from_pylist(rows))


def verdicts_on(teacher: Ensemble, document: Document) -> NDArray[np.float32]:
    """The encoder reads the article once, and the passages take their part of its vectors."""
    vectors, parts = teacher.batcher.word_vectors(document.tokens), passages(document)
    answers = teacher.judge([one.document for one in parts], [vectors[one.span] for one in parts])
    probabilities = np.array([list(answer["probabilities"].values()) for answer in answers])
    logits = np.log(probabilities.clip(min=LEAST_PROBABILITY), dtype=np.float32)
    return logits - logits.mean(axis=1, keepdims=True)
