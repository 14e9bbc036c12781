"""The ready-made `hyperpartisan` on SemEval's official test set."""

from benchmarks.ready_made import ReadyMade

MODEL = ReadyMade(
    name="hyperpartisan",
    corpus="semeval",
    headline="accuracy",
    about=(
        "Hyperpartisan news shows blind or unreasoning allegiance to one side. This is the "
        "strength that [`leaning`](../leaning/README.md) learns, as a model of its own. It comes "
        "from the crowd's labels in SemEval-2019 Task 4 (Kiesel et al. 2019, CC BY 4.0), and from "
        "model-labelled articles of outlets outside the test set; only its direction, which is not "
        "used here, has met some of those. `make hyperpartisan` rebuilds the model and this card."
    ),
    limits=(
        "It learnt mostly from US politics, up to 2023.",
        "Strong opinion writing tends to read as hyperpartisan, however well it is argued.",
    ),
)
measure = MODEL.measure
