"""A logged model behind a real `mlflow models serve`."""

import json
from contextlib import suppress
from pathlib import Path

import mlflow
import pandas as pd
import pytest
import requests

from mean_ray.address import open_model
from mean_ray.corpus.sample import sample_articles
from mean_ray.tracking.registry import log_bundle
from mean_ray.tracking.runs import tracked
from tests.answers import assert_same_answers
from tests.on_ray.processes import Command, bare_environment, free_port, wait_until

FIRST, SECOND, *_ = sample_articles("test")
ROWS = [
    {"id": "007", "title": FIRST.title, "text": FIRST.text},
    {"id": "short", "title": "", "text": "Too short."},
    {"id": "12", "title": SECOND.title, "text": f"🌉 {SECOND.text}"},
]
GAPS = [ROWS[0] | {"id": 7, "title": None}, ROWS[1] | {"id": 8}, ROWS[2] | {"id": 9}]
FORMS = {
    "dataframe_records": lambda rows: {"dataframe_records": rows},
    "dataframe_split": lambda rows: {
        "dataframe_split": {"columns": list(rows[0]), "data": [list(r.values()) for r in rows]}
    },
    "instances": lambda rows: {"instances": rows},
    "inputs by row": lambda rows: {"inputs": rows},
    "inputs by column": lambda rows: {"inputs": {k: [r[k] for r in rows] for k in rows[0]}},
}


@pytest.fixture(scope="module")
def logged(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("logged")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{folder}/mlflow.db")
        with tracked("logged", "key") as run:
            address = log_bundle(run, open_model(str(small.model)))
        return Path(mlflow.artifacts.download_artifacts(address, dst_path=folder / "model"))


@pytest.fixture(scope="module")
def invoke(logged):
    port, folder = free_port(), logged.parent
    arguments = ["mlflow", "models", "serve", "-m", logged, "-p", port, "--env-manager=local"]
    environment = bare_environment(folder) | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    with Command(arguments, folder, environment) as server:

        def is_up():
            assert not server.ended(), server.err
            with suppress(requests.ConnectionError):
                return requests.get(f"http://127.0.0.1:{port}/ping", timeout=60).ok

        def invoke(body, kind="application/json"):
            url = f"http://127.0.0.1:{port}/invocations"
            response = requests.post(url, body, headers={"Content-Type": kind}, timeout=60)
            assert response.ok, response.text
            return response.json()["predictions"]

        wait_until(is_up)
        yield invoke


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "rows",
    [ROWS, ROWS[:1], GAPS, [{"text": row["text"]} for row in ROWS], [ROWS[0] | {"text": None}]],
    ids=["whole", "one", "gaps", "texts", "null"],
)
def test_each_json_form_gives_predicts_answers(invoke, predictor, form, rows):
    assert_same_answers(invoke(json.dumps(FORMS[form](rows))), predictor.predict(rows))


@pytest.mark.parametrize("rows", [ROWS, GAPS], ids=["whole", "gaps"])
def test_csv_and_parquet_give_predicts_answers(invoke, predictor, rows):
    frame, expected = pd.DataFrame(rows), predictor.predict(rows)
    assert_same_answers(invoke(frame.to_csv(index=False).encode(), "text/csv"), expected)
    assert_same_answers(invoke(frame.to_parquet(), "application/vnd.apache.parquet"), expected)


def test_its_own_example_is_answered(invoke, logged):
    (answer,) = invoke((logged / "serving_input_example.json").read_bytes())
    assert answer["label"] in ("left", "right")


def test_it_holds_no_ready_made_model_and_asks_for_no_ray(logged):
    assert [path.relative_to(logged).parts[0] for path in logged.rglob("bundle.json")] == [
        "artifacts"
    ]
    names = {line.partition("=")[0] for line in (logged / "requirements.txt").read_text().split()}
    assert {"torch", "spacy", "pyyaml"} <= names
    assert "ray" not in names
