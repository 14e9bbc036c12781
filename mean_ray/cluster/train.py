"""Ray Train: a group of workers that runs the training loop and survives losing one."""

import math
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import ray
import ray.train
import torch
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer, get_device
from ray.util.queue import Empty, Queue

from mean_ray.cluster.capacity import Workers
from mean_ray.cluster.session import plain, silence
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.storage import Location
from mean_ray.training.executor import News, epochs_of
from mean_ray.training.loop import CHECKPOINT_FILE, Checkpoint, ProcessGroup, Task

RESTARTS = 3
PATIENCE_SECONDS = 120
POLL_SECONDS = 0.25


def fit(
    task: Task,
    workers: Workers,
    folder: Location,
    on_news: Callable[[News], None],
    on_group: Callable[[str], None] = lambda _: None,
) -> Checkpoint:
    """Train, going on from any checkpoint in `folder`, whose name must identify the task.

    `on_group` learns the id of each placement group that the workers occupy.
    """
    silence("ray.train")
    mailbox = Queue(actor_options={"num_cpus": 0, "label_selector": _this_node()})
    trainer = TorchTrainer(
        _train,
        train_loop_config={"task": ray.put(task), "mailbox": mailbox, "cpus": workers.cpus},
        scaling_config=ScalingConfig(
            num_workers=workers.count,
            use_gpu=workers.gpu,
            resources_per_worker={"CPU": workers.cpus} | ({"GPU": 1} if workers.gpu else {}),
        ),
        run_config=RunConfig(
            name=folder.name,
            storage_path=folder.parent.path,
            storage_filesystem=folder.filesystem,
            failure_config=FailureConfig(max_failures=RESTARTS),
            checkpoint_config=CheckpointConfig(num_to_keep=1),
        ),
    )
    # Ray Train reads its own variables where `fit` runs.
    variables = {name: value for name, value in os.environ.items() if name.startswith("RAY_TRAIN")}
    fitting = _fit.options(label_selector=_this_node(), runtime_env={"env_vars": variables})
    result, deadline = fitting.remote(trainer), time.monotonic() + PATIENCE_SECONDS
    while not (ray.wait([result], timeout=0)[0] and mailbox.empty()):
        if time.monotonic() > deadline:
            deadline = math.inf
            note(_waiting_for(workers))
        with suppress(Empty):
            match mailbox.get(timeout=POLL_SECONDS):
                case tuple() as news:
                    on_news(News(*news))
                case str() as group:
                    deadline = math.inf
                    on_group(group)
                case MeanRayError() as error:
                    ray.wait([result])  # Lets Ray Train put the workers away.
                    raise error
    mailbox.shutdown(force=True)
    try:
        checkpoint = _read(ray.get(result))
    except ray.exceptions.RayError as error:
        failure = getattr(error, "cause", error)
        raise plain(getattr(failure, "controller_failure", failure), "training") from error
    on_news(News(checkpoint.history, 0))
    return checkpoint


@ray.remote(num_cpus=0, max_calls=1, max_retries=0)
def _fit(trainer: TorchTrainer) -> ray.train.Checkpoint | None:
    """A task, not a thread: one still waiting on Ray as it shuts down can crash the process."""
    return trainer.fit().checkpoint


def _train(config: dict[str, Any]) -> None:
    context, mailbox = ray.train.get_context(), config["mailbox"]
    peers = ProcessGroup(context.get_world_rank(), context.get_world_size(), get_device())
    mailbox.put(ray.get_runtime_context().get_placement_group_id())
    task, stored = ray.get(config["task"]), ray.train.get_checkpoint()
    start = _read(stored) if stored else Checkpoint()
    torch.set_num_threads(max(1, int(config["cpus"])))
    try:
        # Plain tuples spare the mailbox's process from importing torch.
        for checkpoint in epochs_of(task, peers, start, lambda news: mailbox.put((*news,))):
            _report(checkpoint, is_kept=peers.rank == 0)
    except MeanRayError as error:
        mailbox.put(error)  # Raising would restart the workers, only to fail again.


def _report(checkpoint: Checkpoint, is_kept: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        if is_kept:
            (Location.of(folder) / CHECKPOINT_FILE).write_bytes(checkpoint.to_bytes())
        kept = ray.train.Checkpoint.from_directory(folder) if is_kept else None
        ray.train.report(checkpoint.history[-1], kept)


def _read(stored: Any) -> Checkpoint:
    file = Location(stored.filesystem, stored.path) / CHECKPOINT_FILE
    return Checkpoint.from_bytes(file.read_bytes())


def _waiting_for(workers: Workers) -> str:
    needs = f"{workers.cpus:g} CPU{' and a GPU' if workers.gpu else ''}"
    return f"No worker has started. Has the cluster room for {workers.count}, with {needs} each?"


def _this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}
