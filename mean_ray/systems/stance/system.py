"""The encoder, the members and the scale together: predictions, evidence and files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import safetensors.torch
import torch
from torch import nn

from mean_ray.answers import Prediction
from mean_ray.config.schema import Config, Precision
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Annotator, Document
from mean_ray.entities.mentions import Side
from mean_ray.manifest import Files
from mean_ray.models.batch import Weights, under
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.systems import Description, Profile, as_code
from mean_ray.systems.attribution import Attribution
from mean_ray.systems.stance.analysis import Analysis, Heads
from mean_ray.systems.stance.encoder import Encode, Encoding, SentenceEncoder
from mean_ray.systems.stance.members import build_members
from mean_ray.systems.stance.probes import Probes
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.verdict import Scale

_ALIASES = "aliases.parquet"
_OPTIMISTIC = "These articles also chose the epoch and the scale, so the figures are optimistic."
_REFITTED = "The last, linear step was then fitted again with them."
# One core's, for a token.
_ENCODING_SECONDS, _FORWARD_SECONDS = 7e-4, 1e-5


@dataclass(frozen=True)
class Stance:
    config: Config
    labels: list[str]
    aliases: AliasTable | None
    # What differs from the pinned encoder.
    encoder: Weights
    # Under `members.`, `probes.` and `scale.`; and any `readout`, for labels of a user's own.
    weights: Weights = field(default_factory=dict)
    # Stands in for the encoder, where its work is at hand.
    encode: Encode | None = None

    @staticmethod
    def profile(config: Config) -> Profile:
        return Profile(
            "MEAN_ENT + MEAN_REL over a fine-tuned encoder",
            ("encoder.name",),
            (config.linking.pipeline,),
            links_names=True,
            has_aspects=True,
            learns_tone=True,
            encoding_seconds=_ENCODING_SECONDS,
            forward_seconds=_FORWARD_SECONDS,
        )

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        encoder = self.config.encoder
        facts = [
            "Members: MEAN_ENT for the stance toward each entity, MEAN_REL for pairs of "
            "opponents, and linear probes for wording, strength and politics",
            f"Encoder: {as_code(encoder.name)} at `{encoder.revision}`, fine-tuned by adapters of "
            f"rank {self.config.stance.rank}. It reads stand-ins for people and parties",
        ]
        if not (base := provenance.get("base")):
            return Description(facts, f"{_OPTIMISTIC} {_REFITTED}")
        if "readout" in self.weights:
            return Description([*facts, f"Adapted from the model `{base}`"], _REFITTED)
        facts.append(f"Its weights are those of the model `{base}`")
        return Description(facts, "That model may have learnt from these articles.")

    def loaded(self, precision: Precision, on_cpu: bool = True) -> Self:
        """The setting `stance.int8` decides its precision on a CPU."""
        encode = self.encode or SentenceEncoder.of(self.config, self.encoder, on_cpu)
        copy = replace(self, encode=encode)
        _ = copy.heads
        return copy

    def annotator(self, cache: Location | None, knowledge: Sequence[str]) -> Annotator:
        return build_annotator(self.config, self.aliases, cache, knowledge)

    @cached_property
    def sides(self) -> Mapping[str, Side | None]:
        return build_annotator(self.config, AliasTable(), None).sides

    @cached_property
    def members(self) -> nn.ModuleDict:
        # Layers draw their first weights at random, and the dice belong to the host program.
        with torch.random.fork_rng(devices=[]):
            members = build_members(self.config).eval().requires_grad_(False)
        members.load_state_dict(under("members.", self.weights))
        return members

    @cached_property
    def heads(self) -> Heads:
        weights, scale = self.weights, Scale().requires_grad_(False)
        scale.load_state_dict(under("scale.", weights))
        return Heads(
            self.members, Probes.from_weights(weights), scale, weights.get("readout"), self.labels
        )

    def encoding_of(self, document: Document) -> Encoding:
        assert self.encode, "it is not loaded"
        return self.encode(document)

    def analysis(self, document: Document, encoding: Encoding | None = None) -> Analysis:
        return Analysis(Reading.of(document, encoding or self.encoding_of(document)), self.heads)

    def predict(
        self, documents: Sequence[Document], encodings: Sequence[Encoding] = ()
    ) -> list[Prediction]:
        """A caller that has the documents' `encodings` already can pass them."""
        given = zip(documents, encodings or map(self.encoding_of, documents), strict=True)
        return [self.analysis(*own).prediction(self.config.model.aspects) for own in given]

    def attribute(self, document: Document) -> Attribution:
        return self.analysis(document).attribution(self.config.model.aspects)

    def to_files(self) -> tuple[dict[str, Any], Files]:
        files = {
            "encoder.safetensors": safetensors.torch.save(self.encoder),
            "weights.safetensors": safetensors.torch.save(self.weights),
        }
        if self.aliases is not None:
            files[_ALIASES] = to_parquet(self.aliases.to_table())
        return {}, files

    @classmethod
    def from_files(
        cls, config: Config, labels: list[str], manifest: Mapping[str, Any], files: Files
    ) -> Self:
        aliases = (
            AliasTable.from_table(from_parquet(files[_ALIASES])) if _ALIASES in files else None
        )
        encoder, weights = (
            safetensors.torch.load(files[f"{name}.safetensors"]) for name in ("encoder", "weights")
        )
        return cls(config, labels, aliases, encoder, weights)
