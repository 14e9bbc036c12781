"""A pretrained transformer as a member: the network, and the opening of each article for it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from mean_ray.config.schema import BertConfig
from mean_ray.errors import MeanRayError
from mean_ray.manifest import Files
from mean_ray.models.baselines import Bert
from mean_ray.models.batch import Subwords
from mean_ray.models.mean import Shape
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import SubwordTokenizer, Transformer

# With the fine-tuned weights, these are all that a bundle needs to open without the Hub.
_STORED = {
    f"bert_{name}": name for name in ("config.json", "tokenizer.json", "tokenizer_config.json")
}


@dataclass(frozen=True)
class BertMember:
    """It is read from a bundle's `files`, or without them from where the settings say."""

    config: BertConfig
    files: Files = field(default_factory=dict)

    @staticmethod
    def files_among(files: Files) -> Files:
        return {name: files[name] for name in _STORED if name in files}

    def to_files(self) -> Files:
        if self.files:
            return self.files
        with self._transformer() as transformer, TemporaryDirectory() as folder:
            transformer.config().save_pretrained(folder)
            self._tokenizer.tokenizer.save_pretrained(folder)
            return {stored: Path(folder, name).read_bytes() for stored, name in _STORED.items()}

    @contextmanager
    def _transformer(self) -> Iterator[Transformer]:
        if not self.files:
            yield Transformer.named(self.config.name, self.config.revision)
            return
        with TemporaryDirectory() as folder:
            for stored, content in self.files.items():
                Path(folder, _STORED[stored]).write_bytes(content)
            yield Transformer(self.config.name, Path(folder))

    @cached_property
    def _tokenizer(self) -> SubwordTokenizer:
        with self._transformer() as transformer:
            return transformer.tokenizer()

    def build(self, shape: Shape) -> Bert:
        with self._transformer() as transformer:
            network = transformer.network(with_weights=not self.files)
        limits = (
            network.config.max_position_embeddings,
            self._tokenizer.tokenizer.model_max_length,
        )
        if self.config.length > (most := min(limits)):
            raise MeanRayError(f"{self.config.name} reads {most} subwords; lower bert.length")
        return Bert(network, network.config.hidden_size, shape)

    def subwords(self, texts: Sequence[Tokens], device: torch.device) -> Subwords:
        tokenizer = self._tokenizer
        skip = len(tokenizer.opening)
        room = self.config.length - skip - len(tokenizer.closing)
        parts = [tokenizer(tokens.pieces[:room]) for tokens in texts]
        ids, mask = tokenizer.padded([own[:room] for own, _ in parts])
        sentences, earlier = torch.full_like(ids, -1), 0
        for row, tokens, (_, owners) in zip(sentences, texts, parts, strict=True):
            own = np.searchsorted(tokens.sentence_bounds[1:], owners[:room], "right")
            row[skip : skip + len(own)] = torch.from_numpy(own + earlier)
            earlier += len(tokens.sentence_lengths)
        return Subwords(ids.to(device), mask.to(device), sentences.to(device))
