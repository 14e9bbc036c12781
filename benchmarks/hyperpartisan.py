"""The ready-made `hyperpartisan` on SemEval's official test set."""

from benchmarks.ready_made import ReadyMade

MODEL = ReadyMade(
    name="hyperpartisan",
    corpus="semeval",
    headline="accuracy",
    about=(
        "Hyperpartisan news shows blind or unreasoning allegiance to one side. The training "
        "articles are those of SemEval-2019 Task 4 (Kiesel et al. 2019, CC BY 4.0), each labelled "
        "by crowd workers. `make hyperpartisan` rebuilds the model and this card."
    ),
    limits=(
        "It learnt mostly from US politics, up to 2018.",
        "Strong opinion writing tends to read as hyperpartisan, however well it is argued.",
        "Its probabilities assume that both labels are equally common.",
    ),
)
measure = MODEL.measure
