"""`ray job submit` to a real head with token authentication, a real MLflow server and S3.

The head has one CPU, so a job that asks for more than there is would hang.
"""

import json
from contextlib import suppress
from dataclasses import asdict
from types import SimpleNamespace

import boto3
import mlflow
import pytest
import requests
import yaml
from moto.server import ThreadedMotoServer

import mean_ray
from mean_ray.config.presets import chosen_settings
from mean_ray.corpus.sample import sample_articles
from mean_ray.storage import Location
from tests.on_ray.clusters import cluster_environment
from tests.on_ray.processes import ROOT, Command, free_port, run, wait_until

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test"}


def answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, timeout=30).status_code


@pytest.fixture(scope="module")
def s3():
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    variables = CREDENTIALS | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        boto3.client("s3", region_name="us-east-1").create_bucket(Bucket="news")
        yield variables
    server.stop()


@pytest.fixture(scope="module")
def site(tmp_path_factory, s3):
    folder = tmp_path_factory.mktemp("site")
    tracking, dashboard = free_port(), free_port()
    site = SimpleNamespace(
        folder=folder, tracking=f"http://127.0.0.1:{tracking}", jobs=f"http://127.0.0.1:{dashboard}"
    )
    server = ["mlflow", "server", "--port", tracking, "--workers=1"]
    head = ["ray", "start", "--head", "--block", "--num-cpus=1", "--port", free_port()]
    head += ["--dashboard-port", dashboard, "--dashboard-agent-listen-port", free_port()]
    head += ["--ray-client-server-port", free_port(), "--min-worker-port=0", "--max-worker-port=0"]
    with (
        cluster_environment(folder) as environment,
        Command(server, folder, environment | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}),
        Command(head, folder, environment | s3) as ray_head,
    ):
        ray_head.wait_for("Ray runtime started")
        wait_until(lambda: answers(f"{site.tracking}/health") == 200)
        runtime = yaml.safe_load((ROOT / "jobs/runtime-env.yaml").read_text())
        runtime |= {"working_dir": str(ROOT), "env_vars": {"MLFLOW_TRACKING_URI": site.tracking}}
        submit = ["ray", "job", "submit", "--address", site.jobs, "--runtime-env-json"]
        submit += [json.dumps(runtime), "--", "python"]
        site.submit = lambda *job: run([*submit, *job], folder, environment)
        site.store = mlflow.MlflowClient(site.tracking)
        yield site


def bucket(key):
    return f"s3://news/{key}?region=us-east-1"


def test_the_jobs_api_needs_the_token(site):
    assert answers(f"{site.jobs}/api/jobs/") == 401


def test_a_job_encodes_and_trains_from_s3_to_s3_and_registers_its_model(site, small, monkeypatch):
    rows = (json.dumps(asdict(article)) for article in sample_articles("test"))
    Location.of(bucket("articles.jsonl")).write_bytes("\n".join(rows).encode())
    places = [bucket("articles.jsonl"), "--out", bucket("models/first")]
    contextual = {"encoder.name": small.encoder, "linear.members": "lexical,pooled"}
    options = small.options(contextual | {"corpus.per_outlet": 3})
    small.parts().save(Location.of(bucket("vectors")), {"data": asdict(small.corpus.summary)})
    places += ["--pretrained", bucket("vectors")]
    site.submit("jobs/train.py", *places, "--register=news", *options)

    version = site.store.get_model_version_by_alias("news", "champion")
    assert site.store.get_run(version.run_id).info.status == "FINISHED"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", site.tracking)
    registered, stored = map(mean_ray.load, ("models:/news@champion", bucket("models/first")))
    assert registered.description == stored.description
    assert (
        b"MEAN_REL, lexical, pooled" in Location.of(bucket("models/first/README.md")).read_bytes()
    )
    (answer,) = registered.predict("The council voted on the budget for the coming year.")
    assert answer["label"] in ("left", "right")


def test_a_job_sweeps_with_two_workers_a_trial_on_one_cpu(site, small):
    space = {"model.width": [4, 8], "train.learning_rate": {"low": 1e-4, "high": 1e-2, "log": True}}
    (site.folder / "space.yaml").write_text(yaml.safe_dump(space))
    vectors, out = Location.of(site.folder / "vectors"), site.folder / "sweep"
    small.parts().save(vectors, {"data": asdict(small.corpus.summary)})
    arguments = [small.corpus.folder, "--pretrained", vectors, "--out", out, "--workers=2"]
    arguments += ["--trials=1", "--space", site.folder / "space.yaml", "--set=train.epochs=2"]
    site.submit("jobs/tune.py", *arguments)

    (best,) = json.loads((out / "trials.json").read_text())
    assert best["settings"].items() <= chosen_settings(str(out / "best.yaml"), []).items()
    assert (out / "trials.png").read_bytes().startswith(b"\x89PNG")
    parent = site.store.get_run(json.loads((out / "sweep.json").read_text())["mlflow_run"])
    query = f"tags.mlflow.parentRunId = '{parent.info.run_id}'"
    (child,) = site.store.search_runs([parent.info.experiment_id], query)
    assert child.info.status == "FINISHED"
    assert child.data.metrics["train/best_loss"] == pytest.approx(best["loss"])
