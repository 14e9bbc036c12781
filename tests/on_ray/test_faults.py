"""A two-node cluster that loses workers, drivers and at last a node. It has no download cache."""

import json
import os
import re
import signal
import sys
import threading
from pathlib import Path

import mlflow
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mean_ray
from mean_ray.bundle import Bundle
from mean_ray.cli.main import main
from mean_ray.config.presets import chosen_settings
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.sample import sample_articles
from mean_ray.storage import Location
from mean_ray.systems.networks.embeddings import Pretrained
from mean_ray.systems.networks.system import Networks
from mean_ray.training.data_loader import DataLoader
from tests.answers import assert_same_answers
from tests.on_ray.clusters import cluster_environment
from tests.on_ray.processes import Command, wait_until
from tests.small import LABELS, with_random_weights
from tests.spotlight_server import PERSON, Reply, SpotlightServer


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    no_downloads = {"MEAN_RAY_CACHE": str(folder / "none"), "MEAN_RAY_DATA": ""}
    script = Path(__file__).with_name("two_nodes.py")
    with (
        cluster_environment(folder) as environment,
        Command([sys.executable, script], folder, environment | no_downloads) as nodes,
    ):
        address = wait_until(lambda: re.search(r"address (\S+)\n", nodes.out))[1]
        nodes.folder, nodes.drivers = folder, environment | {"RAY_ADDRESS": address}
        yield nodes
    assert {one.name for one in folder.glob("none/*")} <= {"token-rules"}


def start(cluster, *arguments, **variables):
    return Command(["mean-ray", *arguments], cluster.folder, cluster.drivers | variables)


def epochs(log, stage):
    return [int(number) for number in re.findall(r"  epoch (\d+):", log.partition(stage)[2])]


def resumed_after(log):
    return int(re.findall(r"Resuming after epoch (\d+)", log)[-1])


@pytest.fixture(scope="module")
def options(small, cluster):
    """With word vectors that only the driver has downloaded.

    They are pretrained in this process, since `trained` already does that on Ray.
    """
    options = small.options({"vectors": "en_core_web_md", "train.patience": 99})
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cluster.folder)
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{cluster.folder}/mlflow.db")
        patch.setattr("signal.signal", lambda *_: None)
        assert main(["pretrain", small.corpus.folder.path, "--out", "vectors", *options]) == 0
    return [small.corpus.folder, "--pretrained", "vectors", *options]


def test_training_outlives_a_worker_and_its_driver_but_not_a_changed_config(cluster, options):
    train = ["train", *options, "--out", "model", "--set=train.epochs=7", "--workers=2"]
    with start(cluster, *train) as first:
        first.wait_for("epoch 2:")
        workers = cluster.named("ray::RayTrainW")
        assert len({worker.ppid() for worker in workers}) == 2
        workers[0].kill()
        first.wait_for("Resuming")
        before = epochs(first.err.partition("Resuming")[0], "Training")
        # An epoch that has only just ended may be missing from the terminal or from Ray's record.
        assert abs(resumed_after(first.err) - before[-1]) <= 1
        first.wait_for("epoch 4:")
        first.process.kill()
    reached = epochs(first.err, "Training")[-1]

    with start(cluster, *train, "--set=train.epochs=99", "--workers=1") as changed:
        changed.wait_for("epoch 1:")
        os.killpg(changed.process.pid, signal.SIGINT)  # As Ctrl-C does.
        assert changed.finish(expected=130).family() == []
    assert "Resuming" not in changed.err
    assert changed.err.endswith("\nStopped. The same command resumes.\n")
    assert "Traceback" not in changed.err
    assert not (cluster.folder / "model").exists()

    with start(cluster, *train) as second:
        second.finish()
    assert reached - 1 <= resumed_after(second.err) < 7
    assert epochs(second.err, "Training") == list(range(resumed_after(second.err) + 1, 8))
    run_id = mean_ray.load(cluster.folder / "model").description["mlflow_run"]
    store = mlflow.MlflowClient(f"sqlite:///{cluster.folder}/mlflow.db")
    steps = [point.step for point in store.get_metric_history(run_id, "train/ent_loss")]
    assert sorted(steps) == list(range(1, 8))


def test_a_sweep_goes_on_after_its_driver_is_killed(cluster, options):
    tune = ["tune", *options, "--out", "sweep", "--trials=3", "--set=train.epochs=2"]
    with start(cluster, *tune) as first:
        first.wait_for("Trial 2:")
        first.process.kill()
    with start(cluster, *tune) as second:
        second.finish()
    trials = json.loads((cluster.folder / "sweep/trials.json").read_text())
    assert len({trial["id"] for trial in trials}) == 3
    assert "Trial 1:" not in second.err and "Trial 2:" not in second.err
    losses = [trial["loss"] for trial in trials]
    assert losses == sorted(losses)
    best = chosen_settings(str(cluster.folder / "sweep/best.yaml"), [])
    assert trials[0]["settings"].items() <= best.items()


def test_nodes_without_the_word_vectors_score_every_article_once_in_order(cluster, options, small):
    parts, model = (
        Pretrained.load(Location.of(cluster.folder / "vectors")),
        cluster.folder / "judge",
    )
    Bundle(with_random_weights(Networks(parts, LABELS))).save(Location.of(model))
    # Cheap rows, but enough for workers to read it in slices, and to take several shards a task.
    rows = [{"text": article.text} for article in sample_articles("train")]
    rows += [{"text": f"{number} {'-' * 1000}"} for number in range(8400)]
    pq.write_table(pa.Table.from_pylist(rows), cluster.folder / "many.parquet")
    score = ["score", model, "many.parquet", "--out", "scores"]
    with start(cluster, *score, MEAN_RAY_WORKERS="2") as job:
        assert "Joining the Ray cluster" in job.finish().err
    lines = "".join(file.read_text() for file in sorted(cluster.folder.glob("scores/*.jsonl")))
    assert_same_answers(map(json.loads, lines.splitlines()), mean_ray.load(model).predict(rows))


SPOTLIGHT = ["--set=linking.linker=spotlight", "--set=linking.concurrency=1"]


def test_a_failing_spotlight_fails_the_job(cluster):
    with SpotlightServer() as spotlight:
        spotlight.script.extend([Reply(404)] * 100)
        arguments = ["prepare", "sample:test", "--out", "failed", *SPOTLIGHT]
        with start(cluster, *arguments, MEAN_RAY_SPOTLIGHT_URL=spotlight.url) as job:
            job.finish(expected=1)
    assert re.fullmatch("error: .*Spotlight.*404.*", job.err.splitlines()[-1])
    assert "Traceback" not in job.err
    with pytest.raises(mean_ray.MeanRayError, match="never finished"):
        PreparedCorpus.open(Location.of(cluster.folder / "failed"))


def test_losing_a_node_during_preparation_loses_no_article(cluster):
    """Last, as the node stays away. Spotlight holds both actors in mid-shard meanwhile."""
    text = "Story {} names Obama, who spoke about the budget on Monday."
    articles = [{"id": str(n), "text": text.format(n)} for n in range(1000)]
    (cluster.folder / "news.jsonl").write_text("\n".join(map(json.dumps, articles)))
    node_is_gone = threading.Event()
    with SpotlightServer({"Obama": ("Barack_Obama", PERSON)}) as spotlight:
        spotlight.hold = lambda: node_is_gone.wait(120)
        arguments = ["prepare", "news.jsonl", "--out", "linked", *SPOTLIGHT]
        arguments += ["--set=linking.timeout=150"]
        with start(cluster, *arguments, MEAN_RAY_SPOTLIGHT_URL=spotlight.url) as job:
            wait_until(lambda: len(spotlight.requests) == 2, explain=lambda: job.err)
            (cluster.folder / "remove").touch()
            wait_until(lambda: len(cluster.named("ray::MapWorker")) < 2, seconds=60)
            node_is_gone.set()
            job.finish()
    corpus = PreparedCorpus.open(Location.of(cluster.folder / "linked"))
    assert [article.id for article in corpus.articles()] == [row["id"] for row in articles]
    documents = [
        *DataLoader(corpus.shards(), held_out=False),
        *DataLoader(corpus.shards(), held_out=True),
    ]
    assert [d.mentions[0].entity for d in documents] == ["Barack Obama"] * len(articles)
    # Thanks to the cache, only what was in flight is asked again.
    assert len(articles) < len(spotlight.requests) <= len(articles) + 2
