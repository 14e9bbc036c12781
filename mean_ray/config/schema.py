"""Every setting, with its default and its range. `docs/settings.md` explains them."""

from dataclasses import dataclass, field
from typing import Any, Literal

Member = Literal["ent", "rel", "hlstm", "hlstm_embed", "hlstm_output", "cnn", "bert"]
FeatureGroup = Literal[
    "bias",
    "article_polarity",
    "sentence_polarity",
    "subjectivity",
    "degrees",
    "word_vectors",
    "doc2vec",
    "sentence_encoder",
    "tfidf",
]
Device = Literal["auto", "cpu", "cuda"]
Precision = Literal["auto", "fp32", "bf16"]


def at_least(low: float, default: float, below: float = float("inf")) -> Any:
    return field(default=default, metadata={"range": (low, below)})


@dataclass(frozen=True)
class CorpusConfig:
    skip_refused: bool = False
    clean: bool = True
    per_outlet: int = at_least(0, default=0)
    validation: float = at_least(0.01, default=0.15, below=0.9)
    split_by: Literal["outlet", "article"] = "outlet"
    split_seed: int = at_least(0, default=0, below=2**32)


@dataclass(frozen=True)
class LinkingConfig:
    linker: Literal["alias", "spotlight"] = "alias"
    knowledge: tuple[str, ...] = ()
    pipeline: str = "en_core_web_sm"
    ner_words: int = at_least(0, default=100_000)
    confidence: float = at_least(0, default=0.35, below=1)
    timeout: float = at_least(0.01, default=30.0)
    concurrency: int = at_least(1, default=4)


@dataclass(frozen=True)
class EncoderConfig:
    name: str = ""
    revision: str = ""
    layers: int = at_least(0, default=0)
    width: int = at_least(1, default=128)


@dataclass(frozen=True)
class TrainingArguments:
    """What the training loop needs to know. The batch size is shared among all workers."""

    epochs: int = at_least(1, default=30)
    patience: int = at_least(1, default=6)
    batch_size: int = at_least(1, default=10)
    learning_rate: float = at_least(1e-8, default=1e-3, below=1)
    anneal: bool = False
    precision: Precision = "auto"


@dataclass(frozen=True)
class PretrainConfig(TrainingArguments):
    epochs: int = at_least(1, default=8)
    patience: int = at_least(1, default=2)
    learning_rate: float = at_least(1e-8, default=3e-3, below=1)
    wikipedia2vec: str = ""
    aspect_width: int = at_least(1, default=100)
    width: int = at_least(1, default=64)
    negatives: int = at_least(1, default=10)
    masks: int = at_least(1, default=12)
    vocabulary: int = at_least(1, default=20_000)


@dataclass(frozen=True)
class StudentConfig(TrainingArguments):
    width: int = at_least(0, default=0)
    epochs: int = at_least(1, default=6)
    batch_size: int = at_least(1, default=8)
    learning_rate: float = at_least(1e-8, default=5e-3, below=1)
    anneal: bool = True


@dataclass(frozen=True)
class ModelConfig:
    members: tuple[Member, ...] = field(default=("ent", "rel"), metadata={"required": True})
    width: int = at_least(1, default=64)
    word_heads: int = at_least(1, default=1)
    sentence_heads: int = at_least(1, default=1)
    aspects: int = at_least(1, default=5)
    dropout: float = at_least(0, default=0.5, below=1)
    aspect_weights: Literal["equal", "learned"] = "equal"
    aspect_vectors: Literal["real", "shuffled", "none"] = "real"
    aspect_length: float = at_least(0, default=1.0)


@dataclass(frozen=True)
class BertConfig:
    name: str = "google-bert/bert-base-cased"
    revision: str = ""
    length: int = at_least(8, default=512)
    learning_rate: float = at_least(1e-8, default=2e-5, below=1)


@dataclass(frozen=True)
class LinearConfig:
    members: tuple[Literal["lexical", "pooled"], ...] = ("lexical", "pooled")
    share: float = at_least(0, default=0.7, below=1)


@dataclass(frozen=True)
class FeaturesConfig:
    groups: tuple[FeatureGroup, ...] = ()
    encoder: str = "sentence-transformers/distiluse-base-multilingual-cased-v1"
    revision: str = ""
    int8: bool = False


@dataclass(frozen=True)
class StanceConfig(TrainingArguments):
    """The training arguments are those of fine-tuning the encoder."""

    annotations: str = ""
    teacher: str = ""
    rank: int = at_least(1, default=64)
    int8: bool = True
    refit: bool = True
    epochs: int = at_least(1, default=2)
    batch_size: int = at_least(1, default=32)
    learning_rate: float = at_least(1e-8, default=7e-4, below=1)
    anneal: bool = True


@dataclass(frozen=True)
class TrainConfig(TrainingArguments):
    class_weights: bool = True


@dataclass(frozen=True)
class Config:
    seed: int = at_least(0, default=0, below=2**32)
    system: str = "networks"  # a name in mean_ray.systems.REGISTRY
    vectors: str = "en_core_web_lg"
    corpus: CorpusConfig = CorpusConfig()
    linking: LinkingConfig = LinkingConfig()
    encoder: EncoderConfig = EncoderConfig()
    student: StudentConfig = StudentConfig()
    pretrain: PretrainConfig = PretrainConfig()
    model: ModelConfig = ModelConfig()
    bert: BertConfig = BertConfig()
    train: TrainConfig = TrainConfig()
    linear: LinearConfig = LinearConfig()
    features: FeaturesConfig = FeaturesConfig()
    stance: StanceConfig = StanceConfig()
