"""The ready-made `leaning-fast`, measured as `leaning` is."""

from dataclasses import replace
from functools import partial

from benchmarks import leaning

MODEL = replace(
    leaning.MODEL,
    name="leaning-fast",
    about=(
        "It imitates [`leaning`](../leaning/README.md), whose encoder it followed word by word "
        "through the training articles of AllSides (Baly et al. 2020, Apache-2.0) and SemEval-2019 "
        "(Kiesel et al. 2019, CC BY 4.0), without either test set's outlets, and through the "
        "sentences that `leaning` learnt from. `make leaning-fast` rebuilds it and this card."
    ),
    limits=(*leaning.MODEL.limits, "Its tone for one sentence is less sure than its teacher's."),
)
measure = partial(leaning.measure, MODEL)
