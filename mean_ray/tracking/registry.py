"""Storing bundles in MLflow, and finding them by name."""

import re
import shutil
import tempfile
import warnings
from importlib.metadata import version
from pathlib import Path

import mlflow
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema

import mean_ray
from mean_ray.answers import measures_of
from mean_ray.bundle import Bundle
from mean_ray.errors import MeanRayError
from mean_ray.resources.ready import READY_MADE
from mean_ray.storage import Location
from mean_ray.tracking.runs import Run
from mean_ray.tracking.store import connect, store_name, unless_it_exists, using_mlflow

CHAMPION = "champion"
_NAME = r"\w[\w.-]*"
_ADDRESS = re.compile(rf"models:/(?P<name>{_NAME})(?:@(?P<alias>[\w-]+)|/(?P<version>\d+))")
_PREDICTION_NEEDS = (
    *("filelock", "ftfy", "gensim", "huggingface-hub", "jinja2", "lxml", "numpy", "pandas"),
    *("platformdirs", "py-rattler", "py3langid", "pyarrow", "pyyaml", "requests", "rich"),
    *("safetensors", "scikit-learn", "scipy", "spacy", "textblob", "tldextract", "torch"),
    *("tokenizers", "trafilatura", "transformers", "vaderSentiment"),
)
_EXAMPLE = {"title": "Budget passes", "text": "The Senate passed the budget after a long debate."}


def require_model_name(name: str) -> None:
    if not re.fullmatch(_NAME, name):
        raise MeanRayError(f"{name!r} cannot name a model; use letters, digits, '.', '_' and '-'")


def signature_of(bundle: Bundle) -> ModelSignature:
    """Without one, the scoring server hands over a dict of columns, which reads as one article."""
    system = bundle.system
    measures = measures_of(system.labels, system.profile(system.config).learns_tone)
    inputs = [
        ColSpec("string", "text"),
        ColSpec("string", "title", required=False),
        ColSpec("string", "headline", required=False),
        # As a string, it would refuse a data frame whose ids are numbers.
        ColSpec(AnyType(), "id", required=False),
    ]
    # A refused article has only `id` and `error`.
    outputs = [
        ColSpec("string", "id"),
        ColSpec("string", "label", required=False),
        ColSpec(AnyType(), "probabilities", required=False),
        *(ColSpec("double", name, required=False) for name in measures),
        ColSpec(AnyType(), "aspects", required=False),
        ColSpec("double", "unread", required=False),
        ColSpec("string", "error", required=False),
    ]
    return ModelSignature(Schema([*inputs]), Schema([*outputs]))


def log_bundle(run: Run, bundle: Bundle) -> str:
    """Store the bundle as a pyfunc model of this run, and return its address."""
    model = run.client.create_logged_model(run.experiment_id, "model", source_run_id=run.id)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        bundle.save(Location.of(folder) / "bundle")
        # The package travels along, as no index has it.
        package, unused = Path(mean_ray.__file__).parent, shutil.ignore_patterns(*READY_MADE)
        mlflow.pyfunc.save_model(
            f"{folder}/model",
            python_model=str(Path(__file__).with_name("pyfunc.py")),
            artifacts={"bundle": f"{folder}/bundle"},
            signature=signature_of(bundle),
            input_example=pd.DataFrame([_EXAMPLE]),
            code_paths=[shutil.copytree(package, f"{folder}/mean_ray", ignore=unused)],
            pip_requirements=[f"{n}=={version(n).partition('+')[0]}" for n in _PREDICTION_NEEDS],
        )
        run.client.log_model_artifacts(model.model_id, f"{folder}/model")
    run.client.finalize_logged_model(model.model_id, "READY")
    return str(model.model_uri)


def register(run: Run, model_uri: str, name: str, promote: bool) -> str:
    """Add a version and return its address. Only a name's first becomes champion unasked."""
    client = run.client
    with unless_it_exists():
        client.create_registered_model(name)
    model_id = model_uri.removeprefix("models:/")
    number = client.create_model_version(name, model_uri, run.id, model_id=model_id).version
    if not promote and int(number) != 1:
        return f"models:/{name}/{number}"
    client.set_registered_model_alias(name, CHAMPION, number)
    return f"models:/{name}@{CHAMPION}"


def resolve(address: str) -> str:
    """The `models:/NAME/VERSION` that an address means now."""
    if not (parts := _ADDRESS.fullmatch(address)):
        raise MeanRayError(f"write models:/NAME@ALIAS or models:/NAME/VERSION, not {address}")
    with using_mlflow():
        client = connect(create=False)
        try:
            if parts["alias"]:
                found = client.get_model_version_by_alias(parts["name"], parts["alias"])
            else:
                found = client.get_model_version(parts["name"], parts["version"])
        except MlflowException as error:
            if error.error_code in ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE"):
                raise MeanRayError(f"the registry at {store_name()} has no {address}") from error
            raise
    return f"models:/{found.name}/{found.version}"


def download_bundle(address: str, folder: str) -> str:
    """Fetches the bundle alone, so no code from the registry ever runs."""
    with using_mlflow():
        return str(
            mlflow.artifacts.download_artifacts(f"{address}/artifacts/bundle", dst_path=folder)
        )
