"""Parameters, curves and files of a run. Only the driver talks to MLflow."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.utils.mlflow_tags import MLFLOW_PARENT_RUN_ID

from mean_ray.tracking.store import artifact_folder, connect, unless_it_exists, using_mlflow

KEY_TAG = "mean_ray.key"


@dataclass(frozen=True)
class Run:
    client: MlflowClient
    experiment_id: str
    id: str

    def log_settings(self, settings: Mapping[str, Any]) -> None:
        params = [Param(name, str(value)) for name, value in settings.items()]
        self.client.log_batch(self.id, params=params)

    def log_metrics(self, metrics: Mapping[str, float], step: int = 0) -> None:
        now = int(time.time() * 1000)
        self.client.log_batch(self.id, [Metric(*item, now, step) for item in metrics.items()])

    def curves(self, stage: str) -> Callable[[Sequence[Mapping[str, float]]], None]:
        """Takes a history again and again, and logs each epoch once, in a resumed run too."""
        logged = int(self.client.get_run(self.id).data.metrics.get(f"{stage}/epoch", 0))

        def log(history: Sequence[Mapping[str, float]]) -> None:
            nonlocal logged
            for epoch in history[logged:]:
                logged += 1
                self.log_metrics(
                    {f"{stage}/{name}": value for name, value in epoch.items()}, logged
                )

        return log

    def log_files(self, files: Mapping[str, bytes]) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, content in files.items():
                (Path(folder) / name).write_bytes(content)
            self.client.log_artifacts(self.id, folder)

    def child(self, name: str, key: str) -> "Run":
        return _open(self.client, self.experiment_id, name, key, {MLFLOW_PARENT_RUN_ID: self.id})

    def end(self, status: str) -> None:
        self.client.set_terminated(self.id, status)


@contextmanager
def tracked(name: str, key: str) -> Iterator[Run]:
    """A new run, or the unfinished one with this key."""
    with using_mlflow():
        client = connect(create=True)
        run = _open(client, _experiment_id(client), name, key, {})
        try:
            yield run
        except BaseException as error:
            run.end("FAILED" if isinstance(error, Exception) else "KILLED")
            raise
        run.end("FINISHED")


def _experiment_id(client: MlflowClient) -> str:
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "mean-ray"
    with unless_it_exists():
        return str(client.create_experiment(name, artifact_folder()))
    return str(client.get_experiment_by_name(name).experiment_id)


def _open(
    client: MlflowClient, experiment_id: str, name: str, key: str, tags: dict[str, str]
) -> Run:
    query = f"tags.`{KEY_TAG}` = '{key}' and attributes.status != 'FINISHED'"
    if unfinished := client.search_runs([experiment_id], query, max_results=1):
        run_id = unfinished[0].info.run_id
        client.update_run(run_id, "RUNNING")
    else:
        created = client.create_run(experiment_id, tags={KEY_TAG: key, **tags}, run_name=name)
        run_id = created.info.run_id
    return Run(client, experiment_id, run_id)
