"""The ready-made `leaning-fast` on the AllSides test set."""

from benchmarks.ready_made import distilled

LIMITS = (
    "It learnt from US politics up to 2020, so left and right mean what they did there.",
    "The labels are inherited from outlets: nearly every article has its publisher's rating.",
    "It calls too many articles `right`, and is often wrong about a single one.",
    "Its probabilities assume that the three labels are equally common.",
)
measure = distilled("leaning", "allsides", "macro_f1", LIMITS).measure
