"""What the networks' settings tell: their cost, and the lines of their model card."""

from collections.abc import Iterable

from mean_ray.config.schema import Config
from mean_ray.models.members import ASPECT_KINDS, TITLES
from mean_ray.systems import Description, Profile, as_code

# For a token, from counts of arithmetic and the rate of one fp32 core.
_FLOPS_A_SECOND = 60e9
_BERT_FLOPS = 170e6
_ENCODER_LAYER_FLOPS = 14e6
_OVERHEAD_FLOPS = 120e3
_USUAL_TOKENS = 1000
# Early stopping usually comes before this.
_USUAL_EPOCHS = 10

_OPTIMISTIC = (
    "These articles also chose the networks' epoch and temperature, and whether to keep any linear "
    "members, so the figures are optimistic. Linear members were then fitted again with them."
)


def profile(config: Config) -> Profile:
    members, encoder = config.model.members, config.encoder
    transformers = {"bert.name": "bert" in members, "encoder.name": encoder.name}
    layers = (encoder.layers or 12) if encoder.name else 0
    return Profile(
        " + ".join(TITLES[name] for name in members),
        tuple(filter(transformers.get, transformers)) or ("vectors",),
        (config.linking.pipeline, config.vectors),
        links_names=True,
        has_aspects=not ASPECT_KINDS.keys().isdisjoint(members),
        encoding_seconds=layers * _ENCODER_LAYER_FLOPS / _FLOPS_A_SECOND,
        forward_seconds=sum(_forward_flops(name, config) for name in members) / _FLOPS_A_SECOND,
        epochs=min(config.train.epochs, _USUAL_EPOCHS),
    )


def _forward_flops(member: str, config: Config) -> float:
    if member == "bert":
        return _BERT_FLOPS * config.bert.length / _USUAL_TOKENS
    if member == "cnn":
        return _OVERHEAD_FLOPS
    model = config.model
    word_width = config.encoder.width if config.encoder.name else 300
    flops = model.width * (16 * (word_width + model.width) + 4 * model.width * model.word_heads)
    return (_OVERHEAD_FLOPS + flops) * (model.aspects if member == "hlstm_embed" else 1)


def describe(config: Config, linear_members: Iterable[str]) -> Description:
    encoder, bert = config.encoder, config.bert
    members = [*(TITLES[name] for name in config.model.members), *linear_members]
    facts = [f"Members: {', '.join(members)}", f"Static word vectors: {as_code(config.vectors)}"]
    if encoder.name:
        layers = f"the lowest {encoder.layers} layers of " if encoder.layers else ""
        facts.append(f"Encoder: {layers}{as_code(encoder.name)} at `{encoder.revision}`, frozen")
    if config.understudy.width:
        facts.append("A student encoder reads those vectors in place of the teacher's encoder")
    if "bert" in config.model.members:
        facts.append(
            f"BERT: {as_code(bert.name)} at `{bert.revision}`, fine-tuned. "
            f"It reads only an article's first {bert.length:,} subwords"
        )
    return Description(facts, _OPTIMISTIC)
