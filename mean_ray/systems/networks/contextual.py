"""Word vectors in context, from an encoder or a student encoder, narrowed for the networks."""

import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from mean_ray.models.arrays import under
from mean_ray.models.batch import WORDS_AT_ONCE, Repeats, Weights
from mean_ray.models.student_encoder import SPELLINGS, StudentEncoder
from mean_ray.systems.networks.embeddings import SPREAD, Embedder
from mean_ray.systems.networks.encoder import Encode
from mean_ray.text.tokens import Tokens

SAMPLE_ARTICLES = 500
SAMPLE_SENTENCES = 40
# The name under which a student encoder's weights are stored.
STUDENT_ENCODER = "understudy"


def principal_directions(rows: Tensor, sample: Tensor, count: int) -> Tensor:
    """[width, count]: PCA of `rows`, with each dimension in units of its deviation in `sample`."""
    deviation = sample.std(dim=0, correction=0).clamp(min=1e-3)
    _, directions = torch.linalg.eigh((rows / deviation).T.cov(correction=0))
    # A direction's sign is arbitrary, and would change with the number of threads.
    signs = directions.gather(0, directions.abs().argmax(0, keepdim=True)).sign()
    return (directions * signs)[:, -count:] / deviation[:, None]


@dataclass(frozen=True)
class Projection:
    mean: Tensor  # [encoder_width]
    matrix: Tensor  # [encoder_width, width]

    @classmethod
    def fit(cls, texts: Iterable[Tokens], encode: Encode, width: int) -> Self:
        """Keeps the directions in which sentences differ. Words differ mostly in their grammar."""
        sentences, words = [], []
        for tokens in islice(texts, SAMPLE_ARTICLES):
            lengths = tokens.sentence_lengths[:SAMPLE_SENTENCES].tolist()
            for sentence in encode(tokens)[: sum(lengths)].float().split(lengths):
                sentences.append(sentence.mean(dim=0))
                words.append(sentence[len(sentence) // 2].clone())
        means, single = torch.stack(sentences), torch.stack(words)
        matrix = principal_directions(means, single, width)
        spread = (single @ matrix).var(dim=0, correction=0).mean().sqrt().clamp(min=1e-3)
        return cls(means.mean(dim=0), (matrix * SPREAD / spread).contiguous())

    @property
    def width(self) -> int:
        return self.matrix.shape[1]

    def to_weights(self) -> Weights:
        return {"mean": self.mean, "matrix": self.matrix}

    def __call__(self, vectors: Tensor) -> Tensor:
        return torch.cat(
            [(part - self.mean) @ self.matrix for part in vectors.split(WORDS_AT_ONCE)]
        )


class Contextual(NamedTuple):
    encode: Encode
    projection: Projection


@dataclass(frozen=True)
class StudentEncode:
    """A trained student encoder, as an `Encode`."""

    network: StudentEncoder
    words: Embedder

    @classmethod
    def of(cls, weights: Weights, words: Embedder) -> Self:
        own = under(f"{STUDENT_ENCODER}.", weights)
        outputs, both_ways = own["exit.weight"].shape
        network = StudentEncoder(words.width, both_ways // 2, outputs).eval()
        network.load_state_dict(own)
        return cls(network, words)

    @torch.no_grad()
    def __call__(self, tokens: Tokens) -> Tensor:
        return encode_together(self.network, self.words, [tokens]).float()


def encode_together(network: nn.Module, words: Embedder, texts: Sequence[Tokens]) -> Tensor:
    numbers: dict[str, int] = {}
    rows = [numbers.setdefault(piece, len(numbers)) for text in texts for piece in text.pieces]
    spellings = [zlib.crc32(piece.encode(errors="surrogatepass")) % SPELLINGS for piece in numbers]
    device = next(network.parameters()).device
    return network(
        words([piece.lstrip() for piece in numbers]).to(device),
        torch.tensor(spellings, device=device),
        Repeats.of(np.array(rows)),
        sentence_lengths(texts),
        torch.tensor([len(text.sentence_lengths) for text in texts]),
    )


def sentence_lengths(texts: Sequence[Tokens]) -> Tensor:
    return torch.from_numpy(np.concatenate([text.sentence_lengths for text in texts])).long()
