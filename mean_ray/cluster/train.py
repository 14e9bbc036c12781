"""Ray Train: a group of workers that runs the training loop and survives losing one."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

import ray
import ray.train
from ray.train import CheckpointConfig, FailureConfig, RunConfig, ScalingConfig
from ray.train.torch import TorchTrainer, get_device
from ray.util.queue import Empty, Queue

from mean_ray.cluster.capacity import Workers
from mean_ray.cluster.failures import plain
from mean_ray.cluster.session import silence
from mean_ray.cluster.worker import News, Worker, read_checkpoint
from mean_ray.errors import MeanRayError
from mean_ray.progress import note
from mean_ray.storage import Location
from mean_ray.training.checkpoint import Checkpoint, Metrics
from mean_ray.training.loop import Task
from mean_ray.training.team import Team

RESTARTS = 3
PATIENCE_SECONDS = 120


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
    result = _in_background(trainer.fit)
    impatience = threading.Timer(PATIENCE_SECONDS, note, [_waiting_for(workers)])
    impatience.daemon = True
    impatience.start()
    result.add_done_callback(lambda _: impatience.cancel())
    while not (result.done() and mailbox.empty()):
        with suppress(Empty):
            match mailbox.get(timeout=1):
                case tuple() as news:
                    on_news(News(*news))
                case str() as group:
                    impatience.cancel()
                    on_group(group)
                case MeanRayError() as error:
                    result.exception()  # Lets Ray Train put the workers away.
                    raise error
    mailbox.shutdown(force=True)
    if failure := result.exception():
        raise plain(failure, "training") from failure
    checkpoint = read_checkpoint(result.result().checkpoint)
    on_news(News(checkpoint.history, 0))
    return checkpoint


def _train(config: dict[str, Any]) -> None:
    context, mailbox = ray.train.get_context(), config["mailbox"]
    team = Team(context.get_world_rank(), context.get_world_size(), get_device())

    def report(history: list[Metrics], folder: str | None) -> None:
        checkpoint = ray.train.Checkpoint.from_directory(folder) if folder else None
        ray.train.report(history[-1], checkpoint)

    mailbox.put(ray.get_runtime_context().get_placement_group_id())
    # Plain tuples spare the mailbox's process from importing torch.
    worker = Worker(ray.get(config["task"]), team, config["cpus"], lambda n: mailbox.put((*n,)))
    try:
        worker.run(ray.train.get_checkpoint(), report)
    except MeanRayError as error:
        mailbox.put(error)  # Raising would restart the workers, only to fail again.


def _waiting_for(workers: Workers) -> str:
    needs = f"{workers.cpus:g} CPU{' and a GPU' if workers.gpu else ''}"
    return f"No worker has started. Has the cluster room for {workers.count}, with {needs} each?"


def _this_node() -> dict[str, str]:
    return {"ray.io/node-id": ray.get_runtime_context().get_node_id()}


def _in_background(call: Callable[[], Any]) -> Future[Any]:
    """Off the main thread Ray Train leaves Ctrl-C alone, and a daemon never delays the exit."""
    future: Future[Any] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
