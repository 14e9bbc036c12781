"""The ready-made `leaning-fast` beside its teacher."""

from benchmarks.leaning import MODEL

measure = MODEL.distilled().measure
