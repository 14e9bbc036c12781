"""How much CPU time trainings take. A `Profile` is too rough to plan hours by.

The rates were measured on one core of an AMD EPYC with bf16, while the other core was busy.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mean_ray.config.schema import Config, Member, ModelConfig, TrainingArguments
from mean_ray.corpus.article import Article
from mean_ray.papers.plan import Training
from mean_ray.systems import CHARACTERS_A_TOKEN, profile_of

# Microseconds a token, to learn from it once and to predict, at width 64 and on static vectors.
_NETWORKS = {
    "ent": (10.0, 4.0),
    "rel": (10.0, 4.0),
    "hlstm": (8.0, 3.0),
    "hlstm_output": (8.0, 3.0),
    "hlstm_embed": (39.0, 14.0),
    "cnn": (7.0, 4.5),
}
_READING_THE_CACHE = 1.0
_LINKING, _COUNTING = 4.0, 2.0
# The same for a layer of a frozen encoder, and for a subword that BERT reads.
_LAYER, _MINILM_LAYER, _INT8_SHARE = 90.0, 31.0, 0.4
_BERT = (2300.0, 1900.0)
# The same to measure a regression's group of features, and to fit the dearer ones.
_MEASURING, _USUAL_MEASURING = {"degrees": 45.0}, 3.5
_FITTING, _READING_FEATURES = {"tfidf": 8.0, "doc2vec": 20.0}, 1.0
# What an article costs whatever its length, in tokens.
_AN_ARTICLE = 230
# In seconds.
_START, _LEARNING_NAMES, _MASKS_OF_AN_ARTICLE = 1.0, 2.0, 0.009
_STARTING_WORKERS = 8.0
# Validation's best epoch is not known beforehand, which is the main doubt in an estimate.
_USUAL_BEST_EPOCH = 6


def seconds_of_each(trainings: Sequence[Training]) -> Iterator[float]:
    """Work that several share counts for the first. What the work folder holds is not deducted."""
    paid: set[object] = set()
    for training in trainings:
        shared = _shared_seconds(training)
        yield own_seconds(training) + sum(shared[key] for key in shared.keys() - paid)
        paid |= shared.keys()


def own_seconds(training: Training) -> float:
    config, fold = training.config, training.fold
    if not profile_of(config).links_names:  # A regression.
        fitting = sum(_FITTING.get(group, 0) for group in config.features.groups)
        reading = _READING_FEATURES * _tokens([*fold.training, *fold.scored])
        return _START + 1e-6 * (reading + fitting * _tokens(fold.training))
    epochs, members = _usual_epochs(config.train), config.model.members
    # An ensemble answers as a whole, and then member by member.
    turns = 2 if len(members) > 1 else 1
    # Validation has no backward pass.
    passes = epochs * (1 - config.corpus.validation * 2 / 3)
    microseconds = _COUNTING * _tokens(fold.training)
    for member in members:
        learning, predicting = _rates(member, config)
        learnt, reported, test = (
            len(side) * config.bert.length if member == "bert" else _tokens(side)
            for side in (fold.training, fold.reported, fold.test)
        )
        asked = turns * (reported + test) + training.peeks * (epochs + turns) * reported
        microseconds += passes * learnt * learning + asked * predicting
    return _START + 1e-6 * microseconds


def _shared_seconds(training: Training) -> dict[object, float]:
    config, fold, shared = training.config, training.fold, dict[object, float]()
    articles = [*fold.training, *fold.scored]
    if key := training.linking_key:
        shared[key] = _LEARNING_NAMES + 1e-6 * _LINKING * _tokens(articles)
    if key := training.pretraining_key:
        scale = _scale("hlstm", Config(model=ModelConfig(width=config.pretrain.width)))
        masks = _usual_epochs(config.pretrain) * len(fold.training) * _MASKS_OF_AN_ARTICLE
        shared[key] = _START + masks * scale
    for group in config.features.groups:
        measuring = 1e-6 * _MEASURING.get(group, _USUAL_MEASURING) * _tokens(articles)
        shared[training.corpus, group] = _STARTING_WORKERS + measuring
    transformers, features = profile_of(config).transformers, config.features
    millions = 1e-6 * _characters(articles) / CHARACTERS_A_TOKEN
    if "encoder.name" in transformers:
        name, layers = config.encoder.name, config.encoder.layers or 12
        shared[training.corpus, name, layers] = millions * layers * _layer(name)
    if "features.encoder" in transformers:
        name, share = features.encoder, _INT8_SHARE if features.int8 else 1
        # Both papers' stand-ins have six layers.
        shared[training.corpus, name, share] = millions * 6 * _layer(name) * share
    return shared


def _usual_epochs(arguments: TrainingArguments) -> int:
    return min(arguments.epochs, _USUAL_BEST_EPOCH + arguments.patience)


def _rates(member: Member, config: Config) -> tuple[float, float]:
    if member == "bert":
        return _BERT
    learning, predicting = _NETWORKS[member]
    scale, extra = _scale(member, config), _READING_THE_CACHE * bool(config.encoder.name)
    return scale * learning + extra, scale * predicting + extra


def _scale(member: Member, config: Config) -> float:
    """Its arithmetic, over that of the network that was measured."""
    alone = replace(config.model, members=(member,))
    own, measured = replace(config, model=alone), Config(model=replace(alone, width=64))
    return profile_of(own).forward_seconds / profile_of(measured).forward_seconds


def _layer(encoder: str) -> float:
    return _MINILM_LAYER if "MiniLM" in encoder else _LAYER


def _characters(articles: Sequence[Article]) -> int:
    return sum(article.length for article in articles)


def _tokens(articles: Sequence[Article]) -> float:
    return _characters(articles) / CHARACTERS_A_TOKEN + _AN_ARTICLE * len(articles)
