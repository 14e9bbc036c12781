"""What Ray is told and asked for, with the hardware and the cluster's nodes mocked."""

import os
import subprocess
import sys

import pytest
import torch

from tests.on_ray.processes import ROOT


@pytest.fixture
def cluster(monkeypatch):
    """The package, whose import must leave no private setting to the other tests."""
    monkeypatch.setattr(os, "environ", os.environ.copy())
    from mean_ray import cluster
    from mean_ray.cluster import capacity, session  # noqa: F401

    return cluster


def test_serving_imports_no_torch_of_its_own():
    script = "import sys, mean_ray.cli.main, mean_ray.workflows.serve; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT, text=True)
    assert "torch" not in modules.split()


def test_a_clusters_worker_takes_no_private_setting():
    script = "import os, mean_ray.cluster; print(*os.environ)"
    environment = {"RAY_RAYLET_PID": "1", "PYTHONPATH": str(ROOT)}
    names = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    private = {"NCCL_SOCKET_IFNAME", "GLOO_SOCKET_IFNAME", "RAY_AUTH_MODE", "RAY_AUTH_TOKEN"}
    assert private.isdisjoint(names.split())


@pytest.mark.parametrize(
    ("cards", "visible", "usable"),
    [
        ([], None, ""),
        ([(6, 1)], None, ""),
        ([(6, 1), (8, 9), (13, 0)], None, "1,2"),
        ([(9, 0), (7, 0)], "5,3", "5"),
    ],
)
def test_a_private_ray_gets_the_gpus_that_torch_can_use(
    cluster, monkeypatch, cards, visible, usable
):
    for name in ("RAY_ADDRESS", "NCCL_SOCKET_IFNAME", "CUDA_VISIBLE_DEVICES"):
        os.environ.pop(name, None)
    os.environ |= {"CUDA_VISIBLE_DEVICES": visible} if visible else {}
    monkeypatch.setattr(torch.cuda, "is_available", lambda: bool(cards))
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(cards))
    monkeypatch.setattr(torch.cuda, "get_device_capability", cards.__getitem__)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_86", "sm_90", "compute_120"])
    told = {}
    monkeypatch.setattr("ray.init", lambda _, **options: told.update(options, **os.environ))
    monkeypatch.setattr("ray.shutdown", lambda **_: None)
    with cluster.session.ray_session():
        assert "NCCL_SOCKET_IFNAME" not in os.environ
        assert os.environ.get("CUDA_VISIBLE_DEVICES") == visible
    assert told["num_gpus"] == len(usable.replace(",", ""))
    assert told.get("CUDA_VISIBLE_DEVICES", "") == usable
    assert told["NCCL_SOCKET_IFNAME"].startswith("lo")


HEAD, MAC = {"CPU": 2}, {"CPU": 8, "GPU": 1, "accelerator_type:M2-Pro": 1}
OLD_TESLA = {"CPU": 8, "GPU": 4, "accelerator_type:M60": 1}


@pytest.mark.parametrize(
    ("nodes", "limits", "device", "planned", "wait"),
    [
        ([HEAD], {"CPU": 18, "GPU": 4}, "auto", (1, True), "4 GPUs"),
        ([HEAD], None, "cuda", (1, True), "4 GPUs"),
        ([HEAD], {"CPU": 18, "GPU": 4}, "cpu", (1, False), "4 CPUs"),
        ([HEAD], None, "auto", (0.5, False), ""),
        ([MAC], None, "auto", (2, False), ""),
        ([{"CPU": 64}, OLD_TESLA], None, "auto", (2, True), ""),
    ],
)
def test_four_workers_are_sized_by_what_the_cluster_can_become(
    cluster, monkeypatch, capsys, nodes, limits, device, planned, wait
):
    os.environ["RAY_ADDRESS"] = "auto"
    monkeypatch.setattr("ray.nodes", lambda: [{"Alive": True, "Resources": own} for own in nodes])
    state = cluster.capacity.state
    monkeypatch.setattr(state, "get_max_resources_from_cluster_config", lambda: limits)
    workers = cluster.capacity.plan_workers(4, width=300, device=device)
    assert (workers.cpus, workers.gpu) == planned
    assert capsys.readouterr().err.partition(",")[0].strip() == (wait and f"Waiting for {wait}")


def test_a_command_that_loads_a_model_puts_off_full_collections_once():
    script = """
import argparse, gc
from mean_ray.cli import verbs
gc.set_threshold = lambda *thresholds: print(thresholds[2])
verbs.mean_ray.load = lambda *_: print("loading")
verbs._model(argparse.Namespace(model="", precision="", knowledge=(), device=""))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=ROOT)
    assert printed.split() == ["300", "loading"]


@pytest.mark.parametrize(
    ("node", "device", "gpus_each", "room"),
    [
        (OLD_TESLA, "auto", 1, 4),
        (OLD_TESLA, "cpu", 0, 8),
        (MAC, "auto", 0, 8),
        (HEAD, "cuda", 1, 0),
    ],
)
def test_a_replica_takes_a_gpu_of_its_own(cluster, monkeypatch, node, device, gpus_each, room):
    from mean_ray.serving.app import ensemble
    from mean_ray.workflows import serve

    monkeypatch.setattr("ray.nodes", lambda: [{"Alive": True, "Resources": node}])
    monkeypatch.setattr(serve, "cluster_resources", lambda: node)
    monkeypatch.setattr(cluster.capacity.state, "get_max_resources_from_cluster_config", dict)
    chosen, found = serve._placement(device)
    deployment = ensemble("leaning", 1, 1, {"device": chosen})._bound_deployment
    assert (deployment.ray_actor_options["num_gpus"], found) == (gpus_each, room)
