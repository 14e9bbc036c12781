"""Two Ray nodes, each with an address, a name and a Ray folder of its own, and no route outside.

It takes minutes, and needs root and iproute2, so it runs only with MEAN_RAY_TWO_HOSTS=1.
"""

import json
import os
import sys
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import psutil
import pytest

import mean_ray
from mean_ray.corpus.sample import sample_articles
from tests.answers import assert_same_answers
from tests.on_ray.clusters import cluster_environment
from tests.on_ray.processes import ROOT, Command, wait_until

pytestmark = pytest.mark.skipif(
    not os.environ.get("MEAN_RAY_TWO_HOSTS"), reason="MEAN_RAY_TWO_HOSTS is not set"
)

# These are reserved for examples.
ADDRESSES = {"head": "192.0.2.1", "second": "192.0.2.2"}
HEAD = ADDRESSES["head"]
# What a private Ray has, and a real cluster lacks.
LOOPBACK_ONLY = ("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "GLOO_SOCKET_IFNAME")
BECOME_A_HOST = """hostname $0 && mount --bind hosts /etc/hosts && mkdir $0 \
    && mount --bind $0 $RAY_TMPDIR && ip link set lo up && echo ready && exec sleep infinity"""
ASK = """import sys, requests
headers = {"Authorization": "Bearer secret", "Content-Type": "application/json"}
print(requests.post(sys.argv[1], sys.argv[2], headers=headers, timeout=120).text)"""


class Host:
    def __init__(self, name, folder, environment, cleanup):
        self.folder, self.environment, self.cleanup = folder, environment, cleanup
        apart = ["unshare", "--net", "--uts", "--mount", "sh", "-c", BECOME_A_HOST, name]
        holder = cleanup.enter_context(Command(apart, folder, environment))
        holder.wait_for("ready")
        self.pid = holder.process.pid

    def start(self, *arguments, within=None, **variables):
        enter = ["nsenter", "-t", self.pid, "--net", "--uts", "--mount"]
        arguments = [*enter, f"--wd={within or self.folder}", *arguments]
        command = Command(arguments, self.folder, self.environment | variables)
        return self.cleanup.enter_context(command)

    def run(self, *arguments):
        return self.start(*arguments).finish()


@pytest.fixture
def site(tmp_path):
    names = (f"{address} {name}\n" for name, address in ADDRESSES.items())
    (tmp_path / "hosts").write_text("".join(["127.0.0.1 localhost\n", *names]))
    with cluster_environment(tmp_path) as private, ExitStack() as cleanup:
        environment = {name: own for name, own in private.items() if name not in LOOPBACK_ONLY}
        environment |= {
            "PATH": f"{private['PATH']}:/usr/sbin:/sbin",
            "PYTHONPATH": str(ROOT),
            "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/mlflow.db",
        }
        head, second = (Host(name, tmp_path, environment, cleanup) for name in ADDRESSES)
        head.run(*f"ip link add eth0 type veth peer name eth0 netns {second.pid}".split())
        nodes, roles = [], ("--head", f"--address={HEAD}:6379")
        for host, address, role in zip((head, second), ADDRESSES.values(), roles, strict=True):
            host.run("ip", "address", "add", f"{address}/30", "dev", "eth0")
            host.run("ip", "link", "set", "eth0", "up")
            own = [
                "--num-cpus=1",
                f"--node-ip-address={address}",
                "--object-store-memory=200000000",
            ]
            nodes.append(host.start("ray", "start", "--block", role, *own))
            nodes[-1].wait_for("Ray runtime started")
        yield SimpleNamespace(head=head, second=second, nodes=nodes)


def each_runs(nodes, title):
    def runs(node):
        with suppress(psutil.NoSuchProcess):
            return any(" ".join(one.cmdline()).startswith(title) for one in node.family())

    return all(map(runs, nodes))


def test_a_job_trains_on_both_and_both_serve_its_model(site, small, tmp_path):
    submit = ["ray", "job", "submit", "--runtime-env=jobs/runtime-env.yaml", "--", "python"]
    train = ["jobs/train.py", "sample", "--out", tmp_path / "model", "--register=news"]
    job = site.head.start(
        *(*submit, *train, "--workers=2", *small.options()),
        within=ROOT,
        RAY_API_SERVER_ADDRESS="http://127.0.0.1:8265",
    )
    wait_until(lambda: job.ended() or each_runs(site.nodes, "ray::RayTrainWorker"), 600)
    assert not job.ended(), job.out + job.err
    job.finish()

    serve = ["mean-ray", "serve", "models:/news@champion", "--host=0.0.0.0", "--min-replicas=2"]
    service = site.head.start(*serve, RAY_ADDRESS=f"{HEAD}:6379", MEAN_RAY_TOKEN="secret")
    service.wait_for("Serving at")
    assert each_runs(site.nodes, "ray::ServeReplica:mean-ray:Ensemble")
    rows = [{"id": one.id, "text": one.text} for one in sample_articles("test")][:16]
    body = json.dumps({"articles": rows})
    reply = site.second.run(sys.executable, "-c", ASK, f"http://{HEAD}:8000/v1/batch", body)
    expected = mean_ray.load(tmp_path / "model").predict(rows)
    assert_same_answers(
        json.loads(reply.out)["predictions"],
        [answer | {"model_version": "models:/news/1"} for answer in expected],
    )
    service.process.terminate()
    service.finish()
    wait_until(lambda: not any(node.named("ray::Serve") for node in site.nodes), 60)
