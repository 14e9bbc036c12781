"""A pretrained transformer as a member: the network, and the opening of each article for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch

from mean_ray.config.schema import BertConfig
from mean_ray.errors import MeanRayError
from mean_ray.models.batch import Subwords
from mean_ray.models.bert import Bert
from mean_ray.models.mean import Shape
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import Splitter, load_network


@dataclass(frozen=True)
class FineTuning:
    config: BertConfig

    @cached_property
    def _splitter(self) -> Splitter:
        return Splitter(self.config.name, self.config.revision)

    def build(self, shape: Shape) -> Bert:
        network = load_network(self.config.name, self.config.revision)
        most = min(
            network.config.max_position_embeddings, self._splitter.tokenizer.model_max_length
        )
        if self.config.length > most:
            raise MeanRayError(f"{self.config.name} reads {most} subwords; lower bert.length")
        return Bert(network, network.config.hidden_size, shape)

    def subwords(self, texts: Sequence[Tokens], device: torch.device) -> Subwords:
        splitter = self._splitter
        skip = len(splitter.opening)
        room = self.config.length - skip - len(splitter.closing)
        parts = [splitter(tokens.pieces[:room]) for tokens in texts]
        ids, mask = splitter.padded([own[:room] for own, _ in parts])
        sentences, earlier = torch.full_like(ids, -1), 0
        for row, tokens, (_, owners) in zip(sentences, texts, parts, strict=True):
            own = np.searchsorted(tokens.sentence_bounds[1:], owners[:room], "right")
            row[skip : skip + len(own)] = torch.from_numpy(own + earlier)
            earlier += len(tokens.sentence_lengths)
        return Subwords(ids.to(device), mask.to(device), sentences.to(device))
