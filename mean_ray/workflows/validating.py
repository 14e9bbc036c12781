"""From trained members to a bundle with its validation figures."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, replace
from itertools import islice
from typing import Any

from mean_ray.answers import Answer
from mean_ray.bundle import Bundle, Pretrained
from mean_ray.corpus.article import Article
from mean_ray.corpus.prepared import PreparedCorpus, Summary
from mean_ray.corpus.seen import Seen
from mean_ray.ensemble import Ensemble
from mean_ray.evaluation.metrics import evaluate
from mean_ray.evaluation.plots import confusion_plot
from mean_ray.linear.learning import Learnt
from mean_ray.progress import note
from mean_ray.tracking.runs import Run
from mean_ray.training.checkpoint import Checkpoint
from mean_ray.training.classifying import Classifying
from mean_ray.training.feed import Feed
from mean_ray.training.loop import VALIDATION_BATCH, best_epoch
from mean_ray.workflows.fitting import library_versions

# A smaller lead on a few held-out articles would often be chance.
CLEAR_LEAD = 0.75


def validated(
    parts: Pretrained,
    corpus: PreparedCorpus,
    task: Classifying,
    fitted: Checkpoint,
    linear: Learnt | None,
    run: Run,
) -> Bundle:
    encode, projection = task.batcher.contextual or (None, None)
    bundle = Bundle(parts, list(task.label_counts), task.result(fitted), {}, projection=projection)

    def figures_of(bundle: Bundle) -> dict[str, Any]:
        return evaluate(answered(Ensemble(bundle, encode=encode), task.validation), bundle.labels)

    figures = figures_of(bundle)
    if linear:
        blended = figures_of(replace(bundle, linear=linear.for_validation))
        if figures["calibration"]["brier"] < CLEAR_LEAD * blended["calibration"]["brier"]:
            note("The networks alone do clearly better, so the linear members are left out.")
        else:
            bundle, figures = replace(bundle, linear=linear.to_keep), blended
    epochs = {name: best_epoch(fitted.history, name) for name in parts.config.model.members}
    bundle = replace(bundle, provenance={"best_epochs": epochs})
    return recorded(bundle, figures, corpus.summary, corpus.articles(), run)


def recorded(
    bundle: Bundle, figures: dict[str, Any], summary: Summary, met: Iterable[Article], run: Run
) -> Bundle:
    """Logs the validation figures, and adds them to the bundle with all else about its making."""
    _log(run, figures)
    del figures["by_outlet"]  # A model that is handed on shouldn't list its owner's sources.
    provenance = {
        "data": asdict(summary),
        "validation": figures,
        **bundle.provenance,
        "versions": library_versions(),
        "mlflow_run": run.id,
    }
    return replace(bundle, provenance=provenance, seen=Seen.of(met))


def answered(ensemble: Ensemble, feed: Feed) -> Iterator[tuple[Article, Answer]]:
    documents = iter(feed)
    while batch := list(islice(documents, VALIDATION_BATCH)):
        yield from zip((document.article for document in batch), ensemble.judge(batch), strict=True)


def _log(run: Run, figures: dict[str, Any]) -> None:
    run.log_metrics({f"validation/{name}": figures[name] for name in ("accuracy", "macro_f1")})
    plot = confusion_plot(figures["labels"], figures["confusion_matrix"])
    details = json.dumps(figures, indent=2).encode()
    run.log_files({"confusion_matrix.png": plot, "validation.json": details})
