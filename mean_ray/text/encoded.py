"""An encoder's vectors on disk, so that each text is encoded once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import safetensors.torch
from torch import Tensor

from mean_ray.config.schema import EncoderConfig
from mean_ray.sealed import fingerprint
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens

Encode = Callable[[Tokens], Tensor]


@dataclass(frozen=True)
class Encoded:
    """A file for each text, named by its words, so that any split or sample can reuse it."""

    folder: Location

    @classmethod
    def within(cls, work: Location, config: EncoderConfig) -> Self:
        return cls(work / f"encoded-{fingerprint(config.revision, config.layers)}")

    def __call__(self, tokens: Tokens) -> Tensor:
        return safetensors.torch.load(self._file(tokens).read_bytes())["vectors"]

    def holds(self, tokens: Tokens) -> bool:
        return self._file(tokens).exists()

    def add(self, tokens: Tokens, encode: Encode) -> None:
        if not self.holds(tokens):
            self._file(tokens).write_bytes(safetensors.torch.save({"vectors": encode(tokens)}))

    def _file(self, tokens: Tokens) -> Location:
        name = fingerprint(tokens.pieces, tokens.sentence_lengths.tolist())
        return self.folder / f"{name}.safetensors"
