"""The ready-made `hyperpartisan-fast` beside its teacher."""

from benchmarks.hyperpartisan import MODEL

measure = MODEL.distilled().measure
