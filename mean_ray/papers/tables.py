"""The four tables, with the figures that the papers print and the claims that rest on them."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from mean_ray.config.presets import FOUR_HEADS
from mean_ray.config.settings import Settings
from mean_ray.errors import MeanRayError

# A fold's articles, at the epoch that suits them or at the one that validation chose; and the test.
Part = Literal["fold_at_its_best", "fold", "test"]
Measure = Literal["accuracy", "macro_f1", "precision", "recall", "f1"]


class Column(NamedTuple):
    title: str
    part: Part
    measure: Measure


@dataclass(frozen=True)
class Row:
    title: str
    preset: str
    paper: tuple[float, ...] = ()  # for the table's first columns
    member: str = ""  # one of the preset's networks, or else the whole
    settings: Settings = field(default_factory=dict)


class Claim(NamedTuple):
    """That one row beats another. They go by their titles."""

    title: str
    better: str
    worse: str


@dataclass(frozen=True)
class Table:
    title: str
    corpus: str
    folds: int  # 0 trains on the whole corpus
    validation: float
    paper_columns: tuple[str, ...]
    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    quoted: dict[str, tuple[float, ...]] = field(default_factory=dict)
    claims: tuple[Claim, ...] = ()


_MAJORITY = Row("Majority", "majority")
# As MEAN's networks read it. A byline alone can give away a random split's label.
_UNCLEANED: Settings = {"corpus.clean": False}
_FLOORS = (_MAJORITY, Row("TF-IDF", "tfidf", settings=_UNCLEANED))


def _claims(vectors: str, hlstm: str) -> tuple[Claim, ...]:
    ent, rel, ensemble = (f"MEAN_{vectors}_{name}" for name in ("ENT", "REL", "Ensemble"))
    return (
        Claim("Entities help", ent, hlstm),
        Claim("Entities and relations help", ensemble, hlstm),
        Claim("Entities help more than relations", ent, rel),
        Claim("The ensemble beats its members", ensemble, ent),
        Claim("The ensemble beats its members", ensemble, rel),
    )


_CLAIMS = (
    *_claims("Glove", "HLSTM"),
    Claim("Entities serve best in attention", "MEAN_Glove_ENT", "HLSTM_Embed"),
    Claim("Entities serve best in attention", "MEAN_Glove_ENT", "HLSTM_Output"),
    *_claims("ELMo", "HLSTM_ELMo"),
    Claim("MEAN beats BERT", "MEAN_ELMo_Ensemble", "BERT"),
)

_SEMEVAL = Table(
    "MEAN, table 3: SemEval",
    corpus="semeval",
    folds=10,
    validation=0.1,
    paper_columns=("Paper",),
    columns=(
        Column("Epoch chosen on the fold", "fold_at_its_best", "accuracy"),
        Column("Separate validation", "fold", "accuracy"),
        Column("Official test", "test", "accuracy"),
    ),
    rows=(
        *_FLOORS,
        Row("CNN_Glove", "cnn", (79.63,)),
        Row("HLSTM", "hlstm", (81.58,)),
        Row("HLSTM_Embed", "hlstm-embed", (81.71,)),
        Row("HLSTM_Output", "hlstm-output", (81.25,)),
        Row("MEAN_Glove_ENT", "mean", (82.65,), "ent"),
        Row("MEAN_Glove_REL", "mean", (80.78,), "rel"),
        Row("MEAN_Glove_Ensemble", "mean", (83.12,)),
        Row("CNN_ELMo", "cnn-contextual", (84.04,)),
        Row("HLSTM_ELMo", "hlstm-contextual", (83.28,)),
        Row("BERT", "bert", (83.41,)),
        Row("MEAN_ELMo_ENT", "mean-contextual", (84.51,), "ent"),
        Row("MEAN_ELMo_REL", "mean-contextual", (83.09,), "rel"),
        Row("MEAN_ELMo_Ensemble", "mean-contextual", (85.22,)),
    ),
    claims=(
        *_CLAIMS,
        Claim("MEAN beats the winner's CNN", "MEAN_Glove_Ensemble", "CNN_Glove"),
        Claim("MEAN beats the winner's CNN", "MEAN_ELMo_Ensemble", "CNN_ELMo"),
    ),
)


def _on_allsides(title: str, *rows: Row, claims: tuple[Claim, ...]) -> Table:
    """With one label an article, micro F1 is accuracy."""
    columns = (
        Column("Random split, micro F1", "fold", "accuracy"),
        Column("Macro F1", "fold", "macro_f1"),
        Column("Unseen outlets, micro F1", "test", "accuracy"),
        Column("Macro F1", "test", "macro_f1"),
    )
    theirs = ("Paper, micro F1", "Macro F1")
    return Table(title, "allsides", 5, 0.05, theirs, columns, rows, claims=claims)


_MEAN_ENT = Row("MEAN_Glove_ENT", "mean", (78.22, 77.19), "ent", FOUR_HEADS)
_ALLSIDES = _on_allsides(
    "MEAN, table 2: AllSides",
    *_FLOORS,
    Row("SkipThought", "skip-thought", (68.67,), settings=_UNCLEANED),
    Row("HLSTM", "hlstm", (74.59,)),
    Row("HLSTM_Embed", "hlstm-embed", (76.45, 74.95), "", FOUR_HEADS),
    Row("HLSTM_Output", "hlstm-output", (76.66, 75.39), "", FOUR_HEADS),
    _MEAN_ENT,
    Row("MEAN_Glove_REL", "mean", (77.85, 76.70), "rel", FOUR_HEADS),
    Row("MEAN_Glove_Ensemble", "mean", (80.56, 79.62), "", FOUR_HEADS),
    Row("HLSTM_ELMo", "hlstm-contextual", (80.11, 79.02)),
    Row("BERT", "bert", (79.58, 77.91)),
    Row("MEAN_ELMo_ENT", "mean-contextual", (80.87, 80.00), "ent", FOUR_HEADS),
    Row("MEAN_ELMo_REL", "mean-contextual", (79.25, 77.93), "rel", FOUR_HEADS),
    Row("MEAN_ELMo_Ensemble", "mean-contextual", (82.32, 81.30), "", FOUR_HEADS),
    claims=(
        *_CLAIMS,
        Claim("Entities help in the baselines too", "HLSTM_Embed", "HLSTM"),
        Claim("Entities help in the baselines too", "HLSTM_Output", "HLSTM"),
    ),
)
_ABLATION = _on_allsides(
    "MEAN, table 4: ablations on AllSides",
    _MEAN_ENT,
    Row("Without entity vectors", "hlstm-four-heads", (76.69, 75.03)),
    Row("With one head", "mean-ent", (77.82, 76.42)),
    Row("Without both", "hlstm", (73.99, 72.47)),
    claims=(
        Claim("Entities help, with four heads", "MEAN_Glove_ENT", "Without entity vectors"),
        Claim("Entities help, with one head", "With one head", "Without both"),
        Claim("Four heads beat one, with entities", "MEAN_Glove_ENT", "With one head"),
        Claim("Four heads beat one, without entities", "Without entity vectors", "Without both"),
        Claim("The two help together", "MEAN_Glove_ENT", "Without both"),
    ),
)

_VERNON = Table(
    "Vernon-fenwick, table 2: SemEval's official test",
    corpus="semeval",
    folds=0,
    validation=0.1,
    paper_columns=("Paper, accuracy", "Precision", "Recall", "F1"),
    columns=(
        Column("Ours, accuracy", "test", "accuracy"),
        Column("Precision", "test", "precision"),
        Column("Recall", "test", "recall"),
        Column("F1", "test", "f1"),
    ),
    quoted={
        "The task's baseline": (46.18, 46.03, 44.27, 45.13),
        "The task's winner": (82.17, 87.13, 75.48, 80.90),
    },
    rows=(
        _MAJORITY,
        Row("TF-IDF", "tfidf"),
        Row("Subjectivity and modality", "vernon-subjectivity", (58.76, 58.51, 60.19, 59.34)),
        Row("Superlatives and comparatives", "vernon-degrees", (65.76, 70.37, 54.46, 61.40)),
        Row("Bias score", "vernon-bias", (68.63, 73.31, 58.60, 65.13)),
        Row("Sentence polarity", "vernon-sentence-polarity", (68.63, 72.24, 60.51, 65.86)),
        Row("Article polarity", "vernon-article-polarity", (65.13, 64.90, 65.92, 65.40)),
        Row("All handcrafted (HF)", "vernon-handcrafted", (70.22, 72.76, 64.65, 68.47)),
        Row("D2V+HF", "vernon-doc2vec", (73.41, 69.60, 83.12, 75.76)),
        Row("Glove+HF", "vernon-glove", (78.34, 82.01, 72.61, 77.03)),
        Row("USE+HF", "vernon-fenwick", (82.01, 81.50, 82.80, 82.15)),
    ),
)

TABLES = {
    "mean-allsides": _ALLSIDES,
    "mean-semeval": _SEMEVAL,
    "mean-ablation": _ABLATION,
    "vernon": _VERNON,
}


# Several tables that share their trainings, under one name.
GROUPS = {"mean": ("mean-ablation", "mean-allsides", "mean-semeval")}


def rows_of(name: str, presets: str) -> dict[str, list[Row]]:
    """By table, for a table or a group. `presets` have commas between them; none means all."""
    tables = {own: TABLES[own] for own in GROUPS.get(name, (name,))}
    known = list(dict.fromkeys(row.preset for table in tables.values() for row in table.rows))
    wanted = [preset.strip() for preset in presets.split(",") if preset.strip()] or known
    if unknown := [preset for preset in wanted if preset not in known]:
        raise MeanRayError(f"this table has no {unknown[0]!r}; choose from {', '.join(known)}")
    return {
        own: rows
        for own, table in tables.items()
        if (rows := [row for row in table.rows if row.preset in wanted])
    }
