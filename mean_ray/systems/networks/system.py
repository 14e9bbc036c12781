"""The members together: their predictions, their files, and what their settings tell of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, cast

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn

from mean_ray.answers import Prediction
from mean_ray.config.schema import Config, Precision
from mean_ray.entities.aspects import Aspect, sentences_naming
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Annotator, Document
from mean_ray.manifest import Files
from mean_ray.models.arrays import Array, under
from mean_ray.models.batch import Reading, Scores, Weights
from mean_ray.models.devices import CPU, move_to_gpu
from mean_ray.models.members import ASPECT_KINDS, TITLES
from mean_ray.models.network import Network, ensemble_logits
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.storage import Location
from mean_ray.systems import Description, Profile, as_code
from mean_ray.systems.attribution import Attribution, prediction_of
from mean_ray.systems.networks.bert import BertMember
from mean_ray.systems.networks.collator import Collator
from mean_ray.systems.networks.contextual import Contextual, Projection, StudentEncode
from mean_ray.systems.networks.embeddings import Pretrained
from mean_ray.systems.networks.encoder import Encode, Encoder
from mean_ray.systems.networks.linear import Linear, Words


class _Vote(NamedTuple):
    """One network's answer for one article."""

    aspects: list[Aspect]
    scores: Scores
    reading: Reading


@dataclass(frozen=True)
class Networks:
    pretrained: Pretrained
    labels: list[str]
    weights: Weights = field(default_factory=dict)
    linear: Linear | None = None
    # Narrows the vectors of the encoder or of the student encoder, if there is one.
    projection: Projection | None = None
    student_encoder: Weights = field(default_factory=dict)
    bert_files: Files = field(default_factory=dict)
    # Stands in for the encoder, where its vectors are at hand.
    encode: Encode | None = None
    precision: Precision = "fp32"
    on_cpu: bool = True

    @property
    def config(self) -> Config:
        return self.pretrained.config

    @staticmethod
    def profile(config: Config) -> Profile:
        return profile(config)

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        return describe(self.config, self.linear.members if self.linear else ())

    def loaded(self, precision: Precision, on_cpu: bool = True) -> Self:
        copy = replace(self, precision=precision, on_cpu=on_cpu)
        # Layers draw their first weights at random, and the dice belong to the host program.
        with torch.random.fork_rng(devices=[]):
            _ = copy._members
        return copy

    def annotator(self, cache: Location | None, knowledge: Sequence[str]) -> Annotator:
        return build_annotator(self.config, self.pretrained.aliases, cache, knowledge)

    def only(self, member: str) -> Self:
        """One of its networks, as a model of its own."""
        config = replace(self.config, model=replace(self.config.model, members=(member,)))  # type: ignore[arg-type]
        own = {f"{member}.{name}": t for name, t in under(f"{member}.", self.weights).items()}
        pretrained = replace(self.pretrained, config=config)
        return replace(self, pretrained=pretrained, weights=own, linear=None)

    @cached_property
    def collator(self) -> Collator:
        config, words, contextual = self.config, self.pretrained.words, None
        if self.projection and self.student_encoder:
            contextual = Contextual(StudentEncode.of(self.student_encoder, words), self.projection)
        elif self.projection:
            encode = self.encode or Encoder(config.encoder, self.precision, self.on_cpu)
            contextual = Contextual(encode, self.projection)
        bert = BertMember(config.bert, self.bert_files)
        return Collator(config.model, words, self.pretrained.aspects, contextual, bert)

    @cached_property
    def _members(self) -> nn.ModuleDict:
        members = self.collator.build_members(len(self.labels)).eval()
        members.load_state_dict(self.weights)
        return members

    @torch.inference_mode()
    def predict(
        self, documents: Sequence[Document], word_vectors: Sequence[Tensor] = ()
    ) -> list[Prediction]:
        """A caller that has the documents' `word_vectors` already can pass them."""
        return [self._prediction(*parts) for parts in self._forward(documents, word_vectors)]

    @torch.inference_mode()
    def attribute(self, document: Document) -> Attribution:
        """A word's weight is its attention times that of its sentence."""
        ((_, words, votes),) = self._forward([document])
        lengths = torch.from_numpy(document.tokens.sentence_lengths).long()
        overall, by_aspect, effects = [], dict[Aspect, Array](), []
        for aspects, scores, reading in votes:
            of_sentences = reading.sentence_weights.repeat_interleave(lengths, 0)
            attention = reading.word_weights * of_sentences
            overall.append(attention @ scores.shares)
            by_aspect |= dict(zip(aspects, attention.T.numpy(), strict=False))
            logits = reading.sentence_logits.repeat_interleave(lengths, 0)
            effects.append(torch.einsum("ta,a,tal->tl", attention, scores.shares, logits))
        effect, weights = torch.stack(effects).mean(dim=0), torch.stack(overall).mean(dim=0)
        if self.linear:
            effect = effect.lerp(self.linear.effects(words), self.config.linear.share)
        prediction = self._prediction(document, words, votes)
        return Attribution.of(document, prediction, effect.numpy(), weights.numpy(), by_aspect)

    def _forward(
        self, documents: Sequence[Document], word_vectors: Sequence[Tensor] = ()
    ) -> list[tuple[Document, Words, list[_Vote]]]:
        if not documents:
            return []
        votes: list[list[_Vote]] = [[] for _ in documents]
        members = self._members
        device = CPU if self.on_cpu else move_to_gpu(members)
        with autocast(device, choose_dtype(self.precision if self.on_cpu else "auto", device)):
            texts = [document.tokens for document in documents]
            vectors = word_vectors or self.collator.word_vectors_of_each(texts)
            inputs = self.collator(documents, members, device, vectors)
            for name, (batch, aspects) in inputs.items():
                member = cast(Network, members[name])
                reading = member.encode(batch)
                scores = zip(*(part.cpu() for part in member.score(batch, reading)), strict=True)
                reading = Reading(*(part.cpu() for part in reading))
                parts = zip(votes, aspects, scores, reading.by_article(batch), strict=True)
                for own, found, own_scores, own_reading in parts:
                    own.append(_Vote(found, Scores(*own_scores), own_reading))
        return list(zip(documents, map(Words, texts, vectors), votes, strict=True))

    def _prediction(self, document: Document, words: Words, votes: list[_Vote]) -> Prediction:
        aspects = [aspect for vote in votes for aspect in vote.aspects]
        networks = ensemble_logits([vote.scores.article for vote in votes])
        # Further rows are padding.
        views = (vote.scores.aspects[: len(vote.aspects)] for vote in votes)
        logits = torch.cat([networks[None], *views])
        if self.linear:
            # The linear members have no attention, so they read the sentences that name an aspect.
            lengths = document.tokens.sentence_lengths
            naming = (sentences_naming(aspect, document.mentions, lengths) for aspect in aspects)
            parts = np.stack([np.ones(len(lengths), bool), *naming])
            logits = logits.lerp(self.linear.logits(words, parts), self.config.linear.share)
        overall, *by_aspect = logits.softmax(dim=1).tolist()
        return prediction_of(
            document, self.labels, overall, [*zip(aspects, by_aspect, strict=True)]
        )

    def to_files(self) -> tuple[dict[str, Any], Files]:
        manifest, files = self.pretrained.to_files()
        tensors = {
            "weights": self.weights,
            "linear": self.linear and self.linear.to_weights(),
            "projection": self.projection and self.projection.to_weights(),
            "understudy": self.student_encoder,
        }
        for name, own in tensors.items():
            if own:
                files[f"{name}.safetensors"] = safetensors.torch.save(own)
        if "bert" in self.config.model.members:
            files |= BertMember(self.config.bert, self.bert_files).to_files()
        return manifest, files

    @classmethod
    def from_files(
        cls, config: Config, labels: list[str], manifest: Mapping[str, Any], files: Files
    ) -> Self:
        def tensors(name: str) -> Weights:
            content = files.get(f"{name}.safetensors")
            return safetensors.torch.load(content) if content else {}

        return cls(
            Pretrained.from_files(config, manifest, files),
            labels,
            tensors("weights"),
            Linear.from_weights(own) if (own := tensors("linear")) else None,
            Projection(own["mean"], own["matrix"]) if (own := tensors("projection")) else None,
            tensors("understudy"),
            BertMember.files_among(files),
        )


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
    if config.student.width:
        facts.append("A student encoder reads those vectors in place of the teacher's encoder")
    if "bert" in config.model.members:
        facts.append(
            f"BERT: {as_code(bert.name)} at `{bert.revision}`, fine-tuned. "
            f"It reads only an article's first {bert.length:,} subwords"
        )
    return Description(facts, _OPTIMISTIC)
