"""The ready-made `hyperpartisan-fast` on SemEval's official test set."""

from dataclasses import replace

from benchmarks.hyperpartisan import MODEL

ABOUT = (
    "It imitates [`hyperpartisan`](../hyperpartisan/README.md). This is the strength that "
    "[`leaning-fast`](../leaning-fast/README.md) learns, as a model of its own. "
    "`make hyperpartisan-fast` rebuilds the model and this card."
)
measure = replace(MODEL, name="hyperpartisan-fast", about=ABOUT).measure
