"""A rough forecast of CPU seconds, from counts of arithmetic and rates seen on one fp32 core."""

from collections.abc import Iterable, Sequence

from mean_ray.config.schema import Config
from mean_ray.corpus.article import Article
from mean_ray.papers.plan import Cell

CHARACTERS_A_TOKEN = 5
FLOPS = 60e9
# Seconds a token: all of a network's step but its large matrix products.
OVERHEAD = 6e-6
BERT_FLOPS = 170e6
ENCODER_LAYER_FLOPS = 14e6
SENTENCE_ENCODER_FLOPS = 60e6
SECONDS_A_CELL = 5
# Early stopping usually comes before this.
USUAL_EPOCHS = 10


def training_seconds(cell: Cell) -> float:
    config, fold = cell.config, cell.fold
    if config.system == "features":
        return SECONDS_A_CELL + _tokens(fold.training) * OVERHEAD * len(config.features.groups)
    epochs = min(config.train.epochs, USUAL_EPOCHS)
    seconds = float(SECONDS_A_CELL)
    for member in config.model.members:
        most = config.bert.length if member == "bert" else None
        learnt, checked, tested = (
            _tokens(side, most) for side in (fold.training, fold.reported, fold.test)
        )
        # A backward pass costs two forward ones.
        seconds += (epochs * (3 * learnt + checked) + tested) * _forward_seconds(member, config)
    return seconds


def encoding_seconds(articles: Sequence[Article], configs: Iterable[Config]) -> float:
    """Each encoder reads each article once, however many cells use it."""
    flops = {}
    for config in configs:
        if config.system == "features" and "sentence_encoder" in config.features.groups:
            flops["sentences", config.features.encoder] = SENTENCE_ENCODER_FLOPS
        elif config.encoder.name:
            flops["words", config.encoder.name] = ENCODER_LAYER_FLOPS * (
                config.encoder.layers or 12
            )
    return _tokens(articles) * sum(flops.values()) / FLOPS


def in_words(seconds: float) -> str:
    return (
        f"{seconds / 3600:.0f} hours" if seconds > 7200 else f"{max(seconds / 60, 2):.0f} minutes"
    )


def _forward_seconds(member: str, config: Config) -> float:
    if member == "bert":
        return BERT_FLOPS / FLOPS
    if member == "cnn":
        return OVERHEAD / 3
    model = config.model
    word_width = config.encoder.width if config.encoder.name else 300
    flops = model.width * (16 * (word_width + model.width) + 4 * model.width * model.word_heads)
    return (OVERHEAD / 3 + flops / FLOPS) * (model.aspects if member == "hlstm_embed" else 1)


def _tokens(articles: Iterable[Article], most: int | None = None) -> float:
    counts = (article.length / CHARACTERS_A_TOKEN for article in articles)
    return sum(min(count, most or count) for count in counts)
