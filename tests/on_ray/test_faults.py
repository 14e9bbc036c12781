"""A two-node cluster that loses workers, drivers and at last a node. It has no download cache."""

import json
import re
import sys
import threading
from pathlib import Path

import mlflow
import pytest

import mean_ray
from mean_ray.corpus.prepared import PreparedCorpus
from mean_ray.corpus.sample import sample_articles
from mean_ray.storage import Location
from mean_ray.training.feed import Feed
from tests.answers import assert_same_answers
from tests.on_ray.clusters import cluster_environment
from tests.on_ray.processes import Command, run, wait_until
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
    assert not (folder / "none").exists()


def start(cluster, *arguments, **variables):
    return Command(["mean-ray", *arguments], cluster.folder, cluster.drivers | variables)


def epochs(log, stage):
    return [int(number) for number in re.findall(r"  epoch (\d+):", log.partition(stage)[2])]


def resumed_after(log):
    return int(re.findall(r"Resuming after epoch (\d+)", log)[-1])


@pytest.fixture(scope="module")
def options(small, cluster):
    """With word vectors that only the driver has downloaded, pretrained once."""
    options = small.options({"vectors": "en_core_web_md", "train.patience": 99})
    pretrain = ["mean-ray", "pretrain", small.corpus.folder, "--out", "vectors", *options]
    run(pretrain, cluster.folder, cluster.drivers)
    return [small.corpus.folder, "--pretrained", "vectors", *options]


def test_training_outlives_a_worker_and_its_driver_but_not_a_changed_config(cluster, options):
    train = ["train", *options, "--out", "model", "--set=train.epochs=9", "--workers=2"]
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

    with start(cluster, *train, "--set=train.learning_rate=0.002", "--workers=1") as changed:
        changed.wait_for("epoch 1:")
        changed.process.kill()
    assert "Resuming" not in changed.err

    with start(cluster, *train) as second:
        second.finish()
    assert reached - 1 <= resumed_after(second.err) < 9
    assert epochs(second.err, "Training") == list(range(resumed_after(second.err) + 1, 10))
    run_id = mean_ray.load(cluster.folder / "model").description["mlflow_run"]
    store = mlflow.MlflowClient(f"sqlite:///{cluster.folder}/mlflow.db")
    steps = [point.step for point in store.get_metric_history(run_id, "train/ent_loss")]
    assert sorted(steps) == list(range(1, 10))


def test_a_sweep_goes_on_after_its_driver_is_killed(cluster, options):
    tune = ["tune", *options, "--out", "sweep", "--trials=3", "--set=train.epochs=2"]
    with start(cluster, *tune) as first:
        first.wait_for("Trial 2:")
        states = list(cluster.folder.glob("mean-ray-work/sweep-*/experiment_state*.json"))
        wait_until(lambda: any("TERMINATED" in state.read_text() for state in states))
        first.process.kill()
    with start(cluster, *tune) as second:
        second.finish()
    trials = json.loads((cluster.folder / "sweep/trials.json").read_text())
    assert len({trial["id"] for trial in trials}) == 3
    assert "Trial 1:" not in second.err


def test_scoring_gives_every_article_once_in_order_and_redoes_only_what_is_missing(cluster, small):
    score = ["mean-ray", "score", small.model, "sample", "--out", "scores"]
    run(score, cluster.folder, cluster.drivers)
    first, second = sorted(cluster.folder.glob("scores/*.jsonl"))
    written = first.stat().st_mtime_ns
    second.unlink()
    run(score, cluster.folder, cluster.drivers)
    answers = map(json.loads, (first.read_text() + second.read_text()).splitlines())
    assert_same_answers(answers, mean_ray.load(small.model).predict(sample_articles("train")))
    assert first.stat().st_mtime_ns == written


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
    documents = [*Feed(corpus.shards(), held_out=False), *Feed(corpus.shards(), held_out=True)]
    assert [d.mentions[0].entity for d in documents] == ["Barack Obama"] * len(articles)
    # Thanks to the cache, only what was in flight is asked again.
    assert len(articles) < len(spotlight.requests) <= len(articles) + 2
