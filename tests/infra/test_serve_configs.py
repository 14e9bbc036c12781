import inspect
from pathlib import Path

import pytest
import yaml
from pydantic import ValidationError
from ray.serve.schema import ServeDeploySchema

from mean_ray.errors import MeanRayError
from mean_ray.serving import app
from mean_ray.serving.app import Gateway
from mean_ray.serving.work import Limits

ROOT = Path(__file__).parents[2]
SERVICE = yaml.safe_load((ROOT / "infra/ray-service.yaml").read_text())
CONFIGS = {
    "RayService": SERVICE["spec"]["serveConfigV2"],
    **{path.name: path.read_text() for path in sorted(ROOT.glob("serve/*.yaml"))},
}


def parse(text):
    # Serve itself lets unknown keys pass.
    return ServeDeploySchema.model_validate(yaml.safe_load(text), extra="forbid")


@pytest.mark.parametrize("name", CONFIGS)
def test_config_fits_serves_schema(name):
    (application,) = parse(CONFIGS[name]).applications
    assert application.import_path == "mean_ray.serving.app:build"
    inspect.signature(app.application).bind(**application.args)
    assert 1 <= application.args["min_replicas"] <= application.args["max_replicas"]


@pytest.mark.parametrize("name", CONFIGS)
def test_config_listens_on_loopback_or_requires_a_token(name):
    config = parse(CONFIGS[name])
    assert config.http_options.host == "127.0.0.1" or config.applications[0].args["require_token"]


def test_a_required_token_must_be_set(monkeypatch):
    monkeypatch.setenv("MEAN_RAY_TOKEN", "")
    with pytest.raises(MeanRayError, match="MEAN_RAY_TOKEN"):
        Gateway(None, Limits(), require_token=True)


@pytest.mark.parametrize("key", ["host", "route_prefix", "http_options"])
def test_a_misspelt_key_is_caught(key):
    with pytest.raises(ValidationError, match=f"{key}z"):
        parse(CONFIGS["local.yaml"].replace(f"{key}:", f"{key}z:"))


@pytest.mark.parametrize(("model", "gpus"), [("leaning", 1), ("leaning-fast", 0)])
def test_only_a_model_with_a_transformer_reserves_a_gpu(model, gpus):
    gateway = app.build({"model": model, "device": "cuda"})._bound_deployment
    replicas = gateway.init_args[0]._bound_deployment
    assert replicas.ray_actor_options["num_gpus"] == gpus
    assert replicas.init_args[1]["device"] == ("cuda" if gpus else "cpu")
