"""Learning an encoder's vectors word by word, which tells a student far more than verdicts do."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.config.schema import UnderstudyConfig
from mean_ray.entities.documents import Document
from mean_ray.models.batch import Repeats
from mean_ray.models.understudy import SPELLINGS, Understudy, sequence_means
from mean_ray.text.tokens import Tokens
from mean_ray.training.checkpoint import Metrics, Weights, under
from mean_ray.training.contextual import Contextual
from mean_ray.training.loop import Task
from mean_ray.training.words import Embedder

MEMBER = "understudy"
# A verdict rests on means, where most of a word's error cancels and any shared error stays.
SENTENCE_WEIGHT, ARTICLE_WEIGHT = 1.0, 3.0
# Scales the loss of an article of usual length to that of one token.
USUAL_TOKENS = 1000


@dataclass(frozen=True)
class UnderstudyEncoder:
    network: Understudy
    words: Embedder

    @classmethod
    def of(cls, weights: Weights, words: Embedder) -> Self:
        own = under(f"{MEMBER}.", weights)
        outputs, both_ways = own["exit.weight"].shape
        network = Understudy(words.width, both_ways // 2, outputs).eval()
        network.load_state_dict(own)
        return cls(network, words)

    @torch.no_grad()
    def __call__(self, tokens: Tokens) -> Tensor:
        return read_together(self.network, self.words, [tokens]).float()


@dataclass(frozen=True)
class Understudying(Task):
    schedule: UnderstudyConfig
    words: Embedder
    # The teacher's vectors, narrowed and scaled so that every error counts alike.
    targets: Contextual

    @property
    def width(self) -> int:
        return self.schedule.width

    def build(self) -> nn.ModuleDict:
        outputs = self.targets.projection.width
        return nn.ModuleDict({MEMBER: Understudy(self.words.width, self.width, outputs)})

    def losses(self, members: dict[str, nn.Module], documents: list[Document]) -> dict[str, Tensor]:
        return {MEMBER: self._squared_error(members[MEMBER], documents) / USUAL_TOKENS}

    def tally(self, members: nn.ModuleDict, documents: list[Document]) -> Tensor:
        """Tokens, and their error."""
        error = self._squared_error(members[MEMBER], documents) if documents else 0
        return torch.tensor([sum(len(one.tokens) for one in documents), error], dtype=torch.float64)

    def metrics(self, tally: Tensor) -> Metrics:
        return {f"{MEMBER}_loss": float(tally[1] / tally[0])}

    def _squared_error(self, network: nn.Module, documents: list[Document]) -> Tensor:
        texts, (encode, projection) = [one.tokens for one in documents], self.targets
        guesses = read_together(network, self.words, texts).float()
        with torch.autocast("cpu", enabled=False):
            targets = torch.cat([projection(encode(text)) for text in texts])
        errors = guesses - targets.to(guesses.device)
        total = errors.square().sum()
        for weight, lengths in (
            (SENTENCE_WEIGHT, _sentence_lengths(texts)),
            (ARTICLE_WEIGHT, torch.tensor(list(map(len, texts)))),
        ):
            squares = sequence_means(errors, lengths).square().sum(1)
            total = total + weight * (squares * lengths.to(squares.device)).sum()
        return total


def read_together(network: nn.Module, words: Embedder, texts: Sequence[Tokens]) -> Tensor:
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(piece, len(numbers)) for text in texts for piece in text.pieces]
    spellings = [zlib.crc32(piece.encode(errors="surrogatepass")) % SPELLINGS for piece in numbers]
    device = next(network.parameters()).device
    return network(
        words([piece.lstrip() for piece in numbers]).to(device),
        torch.tensor(spellings, device=device),
        Repeats.of(np.array(rows)),
        _sentence_lengths(texts),
        torch.tensor([len(text.sentence_lengths) for text in texts]),
    )


def _sentence_lengths(texts: Sequence[Tokens]) -> Tensor:
    return torch.from_numpy(np.concatenate([text.sentence_lengths for text in texts])).long()
