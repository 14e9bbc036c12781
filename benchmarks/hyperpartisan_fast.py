"""The ready-made `hyperpartisan-fast` on SemEval's official test set."""

from benchmarks.ready_made import distilled

LIMITS = (
    "It learnt mostly from US politics, up to 2018.",
    "Strong opinion writing tends to read as hyperpartisan, however well it is argued.",
    "Its probabilities assume that both labels are equally common.",
)
measure = distilled("hyperpartisan", "semeval", "accuracy", LIMITS).measure
