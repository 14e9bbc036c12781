"""Contextual word vectors from a frozen Hugging Face encoder, in the role of the paper's ELMo."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from mean_ray.config.schema import EncoderConfig, Precision
from mean_ray.manifest import fingerprint
from mean_ray.models.frozen import FrozenEncoder
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import Transformer

# In subwords. Twice as many cost a tenth more time.
WINDOW = 254

Encode = Callable[[Tokens], Tensor]


class Encoder:
    """Reads a whole article, a few sentences at a time. It pickles with its weights."""

    def __init__(
        self, config: EncoderConfig, precision: Precision = "fp32", on_cpu: bool = True
    ) -> None:
        transformer = Transformer.named(config.name, config.revision)
        self.frozen = FrozenEncoder(transformer, config.layers, precision, on_cpu)

    def __call__(self, tokens: Tokens) -> Tensor:
        """[tokens, width] in half precision: the mean of each word's subwords."""
        return self.each([tokens])[0]

    def each(self, texts: Sequence[Tokens]) -> list[Tensor]:
        """Several at once keep all cores busy, or fill a GPU."""
        tokenizer, articles, owned, shares = self.frozen.tokenizer, [], [], list[Tensor]()
        for tokens in texts:
            subwords, owners = tokenizer(tokens.pieces)
            spans = [*starmap(slice, windows(owners.searchsorted(tokens.sentence_bounds), WINDOW))]
            own = torch.from_numpy(1 / np.bincount(owners)[owners]).float()[:, None]
            articles.append([subwords[span] for span in spans])
            owned.append([torch.from_numpy(owners[span]) for span in spans])
            shares += [own[span] for span in spans]
        read = self.frozen(articles, lambda n, own: (tokenizer.unframed(own) * shares[n]).half())
        return [*map(self._words, texts, owned, read)]

    def _words(self, tokens: Tokens, owners: list[Tensor], parts: list[Tensor]) -> Tensor:
        vectors = torch.zeros(len(tokens), self.frozen.width, dtype=torch.half)
        for own, part in zip(owners, parts, strict=True):
            vectors.index_add_(0, own, part)
        return vectors


def windows(sentence_bounds: NDArray[np.int64], size: int) -> Iterator[tuple[int, int]]:
    """Runs of at most `size` that cover everything, and end with a sentence wherever one fits."""
    start, total = 0, int(sentence_bounds[-1])
    while start < total:
        end = int(sentence_bounds[np.searchsorted(sentence_bounds, start + size, "right") - 1])
        end = end if end > start else start + size
        yield start, end
        start = end


@dataclass(frozen=True)
class EncodingCache:
    """An encoder's vectors in a file for each text, which any split or sample can reuse."""

    folder: Location

    @classmethod
    def within(cls, work: Location, config: EncoderConfig) -> Self:
        return cls(work / f"encoded-{fingerprint(config.revision, config.layers)}")

    def __call__(self, tokens: Tokens) -> Tensor:
        return safetensors.torch.load(self._file(tokens).read_bytes())["vectors"]

    def holds(self, tokens: Tokens) -> bool:
        return self._file(tokens).exists()

    def add(self, texts: Sequence[Tokens], encode: Callable[[list[Tokens]], list[Tensor]]) -> None:
        if new := [tokens for tokens in texts if not self.holds(tokens)]:
            for tokens, vectors in zip(new, encode(new), strict=True):
                self._file(tokens).write_bytes(safetensors.torch.save({"vectors": vectors}))

    def _file(self, tokens: Tokens) -> Location:
        name = fingerprint(tokens.pieces, tokens.sentence_lengths.tolist())
        return self.folder / f"{name}.safetensors"
