"""What an encoder makes of an article, and a cache of that."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy

from mean_ray.config.schema import Config
from mean_ray.entities.documents import Document
from mean_ray.manifest import fingerprint
from mean_ray.models.arrays import Array, Arrays
from mean_ray.storage import Location
from mean_ray.systems.stance.stand_ins import anonymous_pieces

# A word's logits. Those of a mention or a sentence are the mean of its words'.
TONE = slice(0, 3)  # negative, neutral, positive
OWN_VOICE = 3  # The tone is the writer's, and not that of a quotation or of plain facts.
BIAS = 4  # The writer's own wording is loaded.
WING = slice(5, 8)  # The wording is the left's, nobody's, the right's.
SLANT = 8  # It sways the reader, if only by the facts or the quotation that it brings.
LOGITS = 9


class Encoding(NamedTuple):
    words: Array  # [words, LOGITS + encoder.width]: logits, then the narrowed top states
    sentences: Array  # [sentences, any width]


Encode = Callable[[Sequence[Document]], Iterable[Encoding]]


@dataclass(frozen=True)
class Encodings:
    """A file for each text, in half precision."""

    folder: Location

    @classmethod
    def within(cls, work: Location, config: Config, weights: Arrays, on_cpu: bool = True) -> Self:
        digest = hashlib.sha256(safetensors.numpy.save(weights)).hexdigest()
        key = fingerprint(config.encoder.revision, digest, on_cpu and config.stance.int8)
        return cls(work / f"encoded-{key}")

    def __call__(self, documents: Sequence[Document]) -> Iterator[Encoding]:
        for document in documents:
            stored = safetensors.numpy.load(self._file(document).read_bytes())
            yield Encoding(**{name: own.astype(np.float32) for name, own in stored.items()})

    def holds(self, document: Document) -> bool:
        return self._file(document).exists()

    def add(self, documents: Sequence[Document], encode: Encode) -> None:
        missing = [one for one in documents if not self.holds(one)]
        for document, encoding in zip(missing, encode(missing), strict=True):
            halves = {name: own.astype(np.half, "C") for name, own in encoding._asdict().items()}
            self._file(document).write_bytes(safetensors.numpy.save(halves))

    def _file(self, document: Document) -> Location:
        pieces = anonymous_pieces(document.tokens, document.mentions)
        name = fingerprint(pieces, document.tokens.sentence_lengths.tolist())
        return self.folder / f"{name}.safetensors"
