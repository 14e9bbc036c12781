"""What a recipe works with: an executor and work folders, with progress on the terminal."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import pyarrow as pa

from mean_ray.corpus.shards import write_shards
from mean_ray.progress import note, stage
from mean_ray.storage import Location
from mean_ray.systems import System
from mean_ray.training.executor import Convert, Executor, News, Shard
from mean_ray.training.loop import Checkpoint, Metrics, Task


@dataclass(frozen=True)
class Job:
    executor: Executor
    # Results that other jobs may reuse.
    work: Location
    # Names this job's checkpoints, so it changes with all that they depend on.
    key: str = ""
    # For a stage's name, what logs its history.
    curves: Callable[[str], Callable[[Sequence[Metrics]], None]] = lambda _: lambda _: None
    # The papers choose the epoch on the articles that they report. This scores a system on those.
    peek: Callable[[System], float] | None = None

    @property
    def checkpoints(self) -> Location:
        return self.work / f"training-{self.key}"

    def convert(
        self, title: str, convert: Convert, shards: Sequence[Shard], on_gpus: bool = False
    ) -> None:
        with stage(title) as advance:
            for done in self.executor.convert(convert, shards, on_gpus):
                advance(done, len(shards), f"{done / len(shards):.0%}")

    def convert_tables(
        self,
        title: str,
        convert: Convert,
        tables: Iterable[pa.Table],
        out: Location | None = None,
        on_gpus: bool = False,
    ) -> None:
        """Without `out`, `convert` must store what it makes by itself."""
        staging = (self.work / "staging").draft()
        try:
            sources, folder = write_shards(tables, staging), out or staging / "done"
            if shards := [Shard(source, folder / source.name) for source in sources]:
                self.convert(title, convert, shards, on_gpus)
        finally:
            staging.remove()

    def fit(
        self,
        name: str,
        title: str,
        task: Task,
        on_epoch: Callable[[Checkpoint], None] = lambda _: None,
    ) -> Checkpoint:
        """`name` is that of the stage's curves and checkpoints."""
        shown, articles, log = 0, task.training.count(), self.curves(name)
        hardware = {"cpu": "the CPU", "cuda": "the GPU"}[self.executor.device]
        with stage(f"{title} on {hardware}") as advance:

            def on_news(news: News) -> None:
                nonlocal shown
                epochs, most = len(news.history), task.arguments.epochs
                if news.resumed:
                    note(f"Resuming after epoch {epochs}.")
                else:
                    for metrics in news.history[shown:]:
                        note(_in_words(metrics))
                shown = epochs
                log(news.history)
                advance(news.articles, articles, f"epoch {min(epochs + 1, most)} of at most {most}")
                if news.checkpoint:
                    on_epoch(news.checkpoint)

            advance(0, None, "starting")
            return self.executor.fit(task, self.checkpoints / name, on_news)


def _in_words(metrics: Metrics) -> str:
    shares = (
        f", {name} {metrics[name]:.1%}" for name in ("accuracy", "agreement") if name in metrics
    )
    loss = f"best validation loss {metrics['best_loss']:.3f}"
    return f"epoch {metrics['epoch']}: {loss}{''.join(shares)}"
