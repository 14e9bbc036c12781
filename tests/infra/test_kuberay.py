import gzip
import shlex
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft4Validator

INFRA = Path(__file__).parents[2] / "infra"
CLUSTER_KEYS = {"ray-job.yaml": "rayClusterSpec", "ray-service.yaml": "rayClusterConfig"}
each_manifest = pytest.mark.parametrize("name", CLUSTER_KEYS)


def read(name):
    return yaml.safe_load((INFRA / name).read_text())


def cluster_of(name):
    return read(name)["spec"][CLUSTER_KEYS[name]]


def pods_of(name):
    cluster = cluster_of(name)
    groups = [cluster["headGroupSpec"], *cluster["workerGroupSpecs"]]
    return [group["template"]["spec"] for group in groups]


def forbid_extras(schema):
    """Kubernetes drops an unknown key without a word, so its schemas allow them."""
    if "properties" in schema:
        schema.setdefault("additionalProperties", False)
    children = [schema.get("items"), schema.get("additionalProperties")]
    for child in [*children, *schema.get("properties", {}).values()]:
        if isinstance(child, dict):
            forbid_extras(child)
    return schema


@cache
def validator(definition):
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    versions = yaml.load(gzip.decompress(definition.read_bytes()), loader)["spec"]["versions"]
    (current,) = (entry for entry in versions if entry["name"] == "v1")
    return Draft4Validator(forbid_extras(current["schema"]["openAPIV3Schema"]))


def problems(manifest, real_data):
    definition = real_data / "kuberay" / f"ray.io_{manifest['kind'].lower()}s.yaml.gz"
    return [error.message for error in validator(definition).iter_errors(manifest)]


@each_manifest
def test_manifest_fits_its_schema(name, real_data):
    assert read(name)["apiVersion"] == "ray.io/v1"
    assert problems(read(name), real_data) == []


@each_manifest
def test_a_misspelt_key_is_caught(name, real_data):
    manifest = read(name)
    pod = manifest["spec"][CLUSTER_KEYS[name]]["workerGroupSpecs"][0]["template"]["spec"]
    pod["containers"][0]["resource"] = pod["containers"][0].pop("resources")
    (problem,) = problems(manifest, real_data)
    assert "'resource' was unexpected" in problem


@each_manifest
def test_cluster_asks_for_a_token_and_names_the_tested_ray(name):
    cluster = cluster_of(name)
    assert cluster["authOptions"] == {"mode": "token"}
    assert cluster["rayVersion"].split(".")[:2] == version("ray").split(".")[:2]


@each_manifest
def test_every_pod_is_unprivileged_and_reaches_tracking_and_storage(name):
    for pod in pods_of(name):
        secrets = {source["secretRef"]["name"] for source in pod["containers"][0]["envFrom"]}
        assert secrets == {"mean-ray-tracking", "mean-ray-storage"}
        assert pod["securityContext"]["runAsNonRoot"]


def test_job_has_a_gpu_for_each_worker():
    command = shlex.split(read("ray-job.yaml")["spec"]["entrypoint"])
    (group,) = cluster_of("ray-job.yaml")["workerGroupSpecs"]
    limits = group["template"]["spec"]["containers"][0]["resources"]["limits"]
    workers = int(command[command.index("--workers") + 1])
    assert workers == group["replicas"] * int(limits["nvidia.com/gpu"]) > 1


def test_every_serving_pod_gets_the_token_from_a_secret():
    for pod in pods_of("ray-service.yaml"):
        variables = {variable["name"]: variable for variable in pod["containers"][0]["env"]}
        assert not variables["MEAN_RAY_TOKEN"]["valueFrom"]["secretKeyRef"].get("optional")
