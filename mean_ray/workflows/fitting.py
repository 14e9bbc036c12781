"""Running a task on Ray Train, with its progress on the terminal and its curves in MLflow."""

from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version

import mean_ray
from mean_ray.cluster.capacity import plan_workers
from mean_ray.cluster.train import fit
from mean_ray.cluster.worker import News
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.training.checkpoint import Checkpoint, Metrics
from mean_ray.training.loop import Task


def fit_in_view(
    title: str,
    task: Task,
    workers: int,
    folder: Location,
    log: Callable[[Sequence[Metrics]], None],
) -> Checkpoint:
    shown, articles = 0, task.training.label_counts().total()
    with stage(title) as advance:

        def on_news(news: News) -> None:
            nonlocal shown
            epochs = len(news.history)
            if news.resumed:
                note(f"Resuming after epoch {epochs}.")
            else:
                for metrics in news.history[shown:]:
                    note(_in_words(metrics))
            shown = epochs
            log(news.history)
            most = task.schedule.epochs
            advance(news.articles, articles, f"epoch {min(epochs + 1, most)} of at most {most}")

        advance(0, None, "starting workers")
        return fit(task, plan_workers(workers, task.width), folder, on_news)


def _in_words(metrics: Mapping[str, float]) -> str:
    shares = (
        f", {name} {metrics[name]:.1%}" for name in ("accuracy", "agreement") if name in metrics
    )
    loss = f"best validation loss {metrics['best_loss']:.3f}"
    return f"epoch {metrics['epoch']}: {loss}{''.join(shares)}"


def library_versions() -> dict[str, str]:
    libraries = ("torch", "spacy", "ray", "numpy", "pyarrow")
    return {"mean-ray": mean_ray.__version__} | {name: version(name) for name in libraries}
