"""Answers for a whole corpus, as numbered JSON Lines files."""

from collections.abc import Sequence

from mean_ray.address import open_model
from mean_ray.cluster.environment import cluster_address
from mean_ray.config.schema import Precision
from mean_ray.corpus.options import Data
from mean_ray.corpus.shards import SHARD_ARTICLES, SHARD_CHARACTERS, in_groups
from mean_ray.corpus.sources import open_corpus
from mean_ray.corpus.statistics import CorpusStatistics, statistics_of, unchanged
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Format, fingerprint
from mean_ray.predictor import Predictor
from mean_ray.progress import note
from mean_ray.storage import Location
from mean_ray.text.cleaning import TEXT_RULES
from mean_ray.work import alone_in, work_folder
from mean_ray.workflows.answer_files import AnswerFiles
from mean_ray.workflows.executors import PredictionCost

SCORES = Format("set of scores", "scores.json", version=1)


def score(
    model: str,
    data: Data,
    out: Location,
    precision: Precision = "fp32",
    knowledge: Sequence[str] = (),
) -> CorpusStatistics:
    corpus, work, bundle = open_corpus(data), work_folder(out, data), open_model(model)
    predictor = Predictor(bundle, precision, work, knowledge)
    cost = PredictionCost.of(predictor.profile, on_cluster=bool(cluster_address()))
    survey = statistics_of(corpus)
    if not survey.articles:
        raise MeanRayError(f"nothing could be judged ({survey.first_refusal})")
    key = fingerprint(bundle.digest, survey.digest, precision, TEXT_RULES, predictor.knowledge)
    files = AnswerFiles(predictor, cost, out)
    with alone_in(out):
        SCORES.require_free_or_begun(out, key)
        if SCORES.holds(out):
            manifest = SCORES.read_manifest(out)
        else:
            manifest = {"key": key, "model": bundle.digest, "data": corpus.name}
            manifest["shard_characters"] = cost.shard_characters
        if "files" in manifest and manifest["finished"] and not files.missing(manifest["files"]):
            note(f"Reusing the scores in {out}.")
            return survey
        SCORES.write_manifest(out, manifest | {"finished": False})
        # The files that are there fit only the cuts that the folder was begun with.
        size = manifest.get("shard_characters", SHARD_CHARACTERS)
        shards = in_groups(unchanged(corpus, survey.digest), SHARD_ARTICLES, size)
        count = len(list(files.fill(shards)))
        SCORES.write_manifest(out, manifest | {"finished": True, "files": count})
    return survey
