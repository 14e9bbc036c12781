"""Contextual word vectors from a frozen Hugging Face encoder, in the role of the paper's ELMo."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from torch import Tensor

from mean_ray.config.schema import EncoderConfig
from mean_ray.manifest import fingerprint
from mean_ray.storage import Location
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import Transformer

# In subwords. Twice as many cost a tenth more time.
WINDOW = 254
WINDOWS_ON_A_GPU = 64

Encode = Callable[[Tokens], Tensor]


class Encoder:
    """Reads a whole article, a few sentences at a time. It pickles with its weights."""

    def __init__(self, config: EncoderConfig) -> None:
        transformer = Transformer.named(config.name, config.revision)
        self.network, self.tokenizer = transformer.network(config.layers), transformer.tokenizer()

    @torch.no_grad()
    def __call__(self, tokens: Tokens) -> Tensor:
        """[tokens, width] in half precision: the mean of each word's subwords."""
        subwords, owners = self.tokenizer(tokens.pieces)
        shares = torch.from_numpy(1 / np.bincount(owners)[owners]).float()[:, None]
        vectors = torch.zeros(len(tokens), self.network.config.hidden_size, dtype=torch.half)
        spans = windows(np.searchsorted(owners, tokens.sentence_bounds), WINDOW)
        # One window fills a CPU, and so needs no padding.
        together = 1 if self.network.device.type == "cpu" else WINDOWS_ON_A_GPU
        while group := list(islice(spans, together)):
            states = self._states([subwords[start:end] for start, end in group])
            covered = slice(group[0][0], group[-1][1])
            parts = (states * shares[covered]).half()
            vectors.index_add_(0, torch.from_numpy(owners[covered]), parts)
        return vectors

    def _states(self, group: list[list[int]]) -> Tensor:
        """[subwords, width] for the windows, end to end."""
        ids, mask = self.tokenizer.padded(group)
        device = self.network.device
        output = self.network(input_ids=ids.to(device), attention_mask=mask.to(device))
        states = output.last_hidden_state[:, len(self.tokenizer.opening) :].cpu()
        return torch.cat([own[: len(window)] for own, window in zip(states, group, strict=True)])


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

    def add(self, tokens: Tokens, encode: Encode) -> None:
        if not self.holds(tokens):
            self._file(tokens).write_bytes(safetensors.torch.save({"vectors": encode(tokens)}))

    def _file(self, tokens: Tokens) -> Location:
        name = fingerprint(tokens.pieces, tokens.sentence_lengths.tolist())
        return self.folder / f"{name}.safetensors"
