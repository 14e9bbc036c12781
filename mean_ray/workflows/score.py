"""Answers for a whole corpus on Ray Data, as numbered JSON Lines files."""

import json
from functools import partial

import pyarrow as pa

from mean_ray.cluster.data import Shard, convert_shards
from mean_ray.cluster.session import ray_session
from mean_ray.config.schema import Precision
from mean_ray.corpus.options import Data
from mean_ray.corpus.shards import articles_of, in_shards, table_of, write_shards
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.survey import Survey, survey_of, unchanged
from mean_ray.errors import MeanRayError
from mean_ray.predictor import Predictor
from mean_ray.progress import stage
from mean_ray.sealed import Format, fingerprint
from mean_ray.storage import Location
from mean_ray.tracking.address import open_model
from mean_ray.workflows.work import alone_in, work_folder

SCORES = Format("set of scores", "scores.json", version=1)


def score(model: str, data: Data, out: Location, precision: Precision = "fp32") -> Survey:
    corpus, work, bundle = open_corpus(data), work_folder(out, data), open_model(model)
    predictor, survey = Predictor(bundle, precision, work), survey_of(corpus)
    if not survey.articles:
        raise MeanRayError(f"nothing could be judged ({survey.first_refusal})")
    key = fingerprint(bundle.digest, survey.digest, precision)
    SCORES.require_free_or_begun(out, key)
    manifest = {"key": key, "model": bundle.digest, "data": corpus.name}
    SCORES.write_manifest(out, manifest | {"finished": False})
    staging, articles = out / ".staging", survey.articles + survey.refused
    with alone_in(out), ray_session(), stage(f"Scoring {articles:,} articles") as advance:
        sources = write_shards(map(table_of, in_shards(unchanged(corpus, survey.digest))), staging)
        convert_shards(
            partial(_json_lines, predictor),
            [Shard(file, out / file.name.replace(".parquet", ".jsonl")) for file in sources],
            lambda done: advance(done, len(sources), ""),
        )
        SCORES.write_manifest(out, manifest | {"finished": True})
        staging.remove()
    return survey


def _json_lines(predictor: Predictor, articles: pa.Table) -> bytes:
    answers = predictor.predict(articles_of(articles))
    return "".join(f"{json.dumps(answer)}\n" for answer in answers).encode()
