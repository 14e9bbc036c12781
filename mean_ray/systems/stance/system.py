"""The encoder, the members and the scale together: predictions, evidence and files."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import safetensors.numpy

from mean_ray.answers import Prediction
from mean_ray.config.schema import Config, Precision
from mean_ray.entities.aliases import AliasTable
from mean_ray.entities.choice import build_annotator
from mean_ray.entities.documents import Annotator, Document
from mean_ray.entities.mentions import Side
from mean_ray.manifest import Files
from mean_ray.models.arrays import Arrays
from mean_ray.storage import Location, from_parquet, to_parquet
from mean_ray.systems import Description, Profile, as_code
from mean_ray.systems.attribution import Attribution
from mean_ray.systems.stance.analysis import Analysis, Heads, predictions_of
from mean_ray.systems.stance.encoding import Encode
from mean_ray.systems.stance.evidence import attribution_of
from mean_ray.systems.stance.reading import Reading
from mean_ray.systems.stance.student import StudentEncoder

_ALIASES = "aliases.parquet"
_OPTIMISTIC = "These articles also chose the epoch and the scale, so the figures are optimistic."
_REFITTED = "The last, linear step was then fitted again with them."
# One core's, for a token.
_ENCODING_SECONDS, _FORWARD_SECONDS = 3e-4, 3e-6
# Articles that take each step of their analysis in turn. More would outgrow the caches.
_ABREAST = 8


@dataclass(frozen=True)
class Stance:
    config: Config
    labels: list[str]
    aliases: AliasTable | None
    # What differs from the pinned encoder, or all of a student.
    encoder: Arrays
    # Under `members.`, `probes.` and `scale.`; and any `readout`, for labels of a user's own.
    weights: Arrays = field(default_factory=dict)
    # Stands in for the encoder, where its work is at hand.
    encode: Encode | None = None

    @staticmethod
    def profile(config: Config) -> Profile:
        profile = Profile(
            "MEAN_ENT + MEAN_REL over a fine-tuned encoder",
            ("encoder.name",),
            (config.linking.pipeline,),
            links_names=True,
            has_aspects=True,
            learns_tone=True,
            encoding_seconds=_ENCODING_SECONDS,
            forward_seconds=_FORWARD_SECONDS,
        )
        if not config.student.width:
            return profile
        title = "MEAN_ENT + MEAN_REL over a distilled encoder"
        return profile._replace(title=title, backbones=(), resources=(), encoding_seconds=0)

    def describe(self, provenance: Mapping[str, Any]) -> Description:
        name, revision = as_code(self.config.encoder.name), self.config.encoder.revision
        encoder = (
            f"{name} at `{revision}`, fine-tuned by adapters of rank {self.config.stance.rank}"
        )
        if layers := self.config.encoder.layers:
            encoder = f"the lowest {layers} layers of {encoder}"
        if width := self.config.student.width:
            encoder = (
                f"a convolution of width {width} over static vectors, distilled from {encoder}"
            )
        facts = [
            "Members: MEAN_ENT for the stance toward each entity, MEAN_REL for pairs of "
            "opponents, and linear probes for wording, strength and politics",
            f"Encoder: {encoder}. It reads stand-ins for people and parties",
        ]
        if not (base := provenance.get("base")):
            return Description(facts, f"{_OPTIMISTIC} {_REFITTED}")
        if "readout" in self.weights:
            return Description([*facts, f"Adapted from the model `{base}`"], _REFITTED)
        facts.append(f"Its weights are those of the model `{base}`")
        return Description(facts, "That model may have learnt from these articles.")

    def loaded(self, precision: Precision, on_cpu: bool = True) -> Self:
        return self if self.encode else replace(self, encode=self.new_encoder(on_cpu))

    def new_encoder(self, on_cpu: bool = True) -> Encode:
        """The setting `stance.int8` decides its precision on a CPU. A student always runs there."""
        if self.config.student.width:
            return StudentEncoder.of(self.encoder)
        from mean_ray.systems.stance.encoder import SentenceEncoder  # A student needs no torch.

        return SentenceEncoder.of(self.config, self.encoder, on_cpu)

    def annotator(self, cache: Location | None, knowledge: Sequence[str]) -> Annotator:
        return build_annotator(self.config, self.aliases, cache, knowledge)

    @cached_property
    def sides(self) -> Mapping[str, Side | None]:
        return build_annotator(self.config, AliasTable(), None).sides

    @cached_property
    def heads(self) -> Heads:
        return Heads.from_weights(self.weights, self.labels)

    def readings(self, documents: Sequence[Document]) -> Iterator[Reading]:
        assert self.encode, "it is not loaded"
        return map(Reading.of, documents, self.encode(documents))

    def reading(self, document: Document) -> Reading:
        return next(self.readings([document]))

    def analysis(self, document: Document) -> Analysis:
        return Analysis(self.reading(document), self.heads)

    def predict(self, documents: Sequence[Document]) -> list[Prediction]:
        most, predictions = self.config.model.aspects, list[Prediction]()
        readings = self.readings(documents)
        while group := [*islice(readings, _ABREAST)]:
            predictions += predictions_of([Analysis(one, self.heads, most) for one in group])
        return predictions

    def attribute(self, document: Document) -> Attribution:
        most = self.config.model.aspects
        return attribution_of(
            Analysis(self.reading(document), self.heads, most, reads_everyone=True)
        )

    def to_files(self) -> tuple[dict[str, Any], Files]:
        files = {
            "encoder.safetensors": safetensors.numpy.save(self.encoder),
            "weights.safetensors": safetensors.numpy.save(self.weights),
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
            safetensors.numpy.load(files[f"{name}.safetensors"]) for name in ("encoder", "weights")
        )
        return cls(config, labels, aliases, encoder, weights)
