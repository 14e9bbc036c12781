"""The ready-made `leaning` on the AllSides test set."""

from benchmarks.ready_made import ReadyMade

MODEL = ReadyMade(
    name="leaning",
    corpus="allsides",
    headline="macro_f1",
    about=(
        "The training articles are those of Baly et al. 2020 (Apache-2.0), with AllSides' ratings "
        "as labels. None is from a test outlet. `make leaning` rebuilds the model and this card."
    ),
    limits=(
        "It learnt from US politics up to 2020, so left and right mean what they did there.",
        "The labels are inherited from outlets: nearly every article has its publisher's rating.",
        "It is often wrong about one article. Use it to compare groups of articles.",
        "Its probabilities assume that the three labels are equally common.",
    ),
)
measure = MODEL.measure
