"""One pass over each sentence, which gives every word a vector, a tone, a bias and a wing."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.config.schema import Config
from mean_ray.entities.documents import Document
from mean_ray.manifest import fingerprint
from mean_ray.models.batch import Weights, under
from mean_ray.models.int8 import Int8Dense, has_int8
from mean_ray.models.roberta import Roberta
from mean_ray.resources.hub import locate_encoder
from mean_ray.storage import Location
from mean_ray.systems.stance.stand_ins import anonymous_pieces

# A word's logits. Those of a mention or a sentence are the mean of its words'.
TONE = slice(0, 3)  # negative, neutral, positive
OWN_VOICE = 3  # The tone is the writer's, and not that of a quotation or of plain facts.
BIAS = 4
WING = slice(5, 8)  # The wording is the left's, nobody's, the right's.
LOGITS = 8

# In subwords. A longer sentence is read in runs.
LONGEST_RUN = 160
AT_ONCE = {"cpu": 512, "cuda": 16_384}


class Subwords(NamedTuple):
    """A sentence, or a run of a long one. A word without subwords belongs to the one before."""

    ids: list[int]
    counts: NDArray[np.int64]  # [words]


class SubwordSplitter:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def __call__(self, document: Document) -> list[Subwords]:
        pieces = anonymous_pieces(document.tokens, document.mentions)
        bounds = pairwise(document.tokens.sentence_bounds.tolist())
        return [run for first, end in bounds for run in self._runs(pieces[first:end])]

    def _runs(self, pieces: list[str]) -> Iterator[Subwords]:
        # An article that spells out "<mask>" must be read as text.
        self._tokenizer.encode_special_tokens = True
        text = "".join(pieces).encode(errors="replace").decode()
        encoded = self._tokenizer.encode(text, add_special_tokens=False)
        owners = np.searchsorted(np.cumsum([*map(len, pieces)]), [e for _, e in encoded.offsets])
        counts, ids = np.bincount(owners, minlength=len(pieces)), encoded.ids
        edges, first = np.append(0, counts.cumsum()), 0
        while first < len(pieces):
            end = int(edges.searchsorted(edges[first] + LONGEST_RUN, "right")) - 1
            if end == first:  # One endless word, of which the start must do.
                end = int(edges.searchsorted(edges[first + 1], "right")) - 1
            own = ids[edges[first] : min(edges[end], edges[first] + LONGEST_RUN)]
            yield Subwords(own, counts[first:end].clip(max=LONGEST_RUN))
            first = end


class Tagger(nn.Module):
    """The network that is fine-tuned."""

    def __init__(self, folder: Path, rank: int) -> None:
        super().__init__()
        self.roberta = Roberta(folder, rank)
        self.head = nn.Linear(self.roberta.width, LOGITS)
        nn.init.zeros_(self.head.weight)

    def forward(self, runs: Sequence[Subwords]) -> tuple[Tensor, Tensor, Tensor]:
        """For each word, the mean of its subwords': logits, top states, and middle states."""
        roberta, device = self.roberta, self.head.weight.device
        framed = [[roberta.opening, *run.ids, roberta.closing] for run in runs]
        ids, lengths = torch.tensor([*chain(*framed)]), torch.tensor([*map(len, framed)])
        layers = roberta(ids.to(device), lengths.to(device))

        is_inner = torch.ones(len(ids), dtype=torch.bool)
        is_inner[lengths.cumsum(0) - 1] = is_inner[lengths.cumsum(0) - lengths] = False
        counts = torch.from_numpy(np.concatenate([run.counts for run in runs]))
        own = counts[counts > 0]
        inner, starts = is_inner.nonzero()[:, 0].to(device), (own.cumsum(0) - own).to(device)
        words = ((counts > 0).cumsum(0) - 1).to(device)
        top, middle = (
            functional.embedding_bag(inner, states.float(), starts)[words]
            for states in (layers[-1], layers[len(layers) // 2])
        )
        return self.head(top).float(), top, middle


class Encoding(NamedTuple):
    """An article, in half precision."""

    words: Tensor  # [words, LOGITS + encoder.width]: logits, then the narrowed top states
    sentences: Tensor  # [sentences, 2 * width]: mean top states, then mean middle states


@dataclass(frozen=True)
class SentenceEncoder:
    splitter: SubwordSplitter
    tagger: Tagger
    # [width + 1, encoder.width]: the principal directions, and then what centres them.
    projection: Tensor

    @classmethod
    def of(cls, config: Config, weights: Weights, on_cpu: bool = True) -> Self:
        folder = locate_encoder(config.encoder.name, config.encoder.revision)[0]
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            tagger = Tagger(folder, config.stance.rank).requires_grad_(False)
            tagger.load_state_dict(under("tagger.", weights))
            if on_cpu and config.stance.int8 and has_int8():
                for name, dense in list(tagger.roberta.dense_layers()):
                    quantised = Int8Dense(dense.merged(), dense.bias, weights[f"ranges.{name}"])
                    tagger.roberta.set_submodule(name, quantised)
        return cls(SubwordSplitter(folder), tagger, weights["projection"])

    @torch.no_grad()
    def __call__(self, document: Document) -> Encoding:
        runs, tokens = self.splitter(document), document.tokens
        edges = np.append(0, np.cumsum([len(run.counts) for run in runs]))
        lengths = torch.from_numpy(tokens.sentence_lengths).long()
        words = torch.empty(len(tokens), LOGITS + self.projection.shape[1], dtype=torch.half)
        sums = torch.zeros(len(lengths), 2 * self.tagger.roberta.width)
        owners, device = torch.repeat_interleave(lengths), self.tagger.head.weight.device
        projection = self.projection.to(device)
        for group in _of_like_length(runs, AT_ONCE[device.type]):
            logits, top, middle = self.tagger([runs[n] for n in group])
            places = torch.cat([torch.arange(edges[n], edges[n + 1]) for n in group])
            narrowed = torch.addmm(projection[-1], top, projection[:-1])
            words[places] = torch.cat([logits, narrowed], 1).half().cpu()
            sums.index_add_(0, owners[places], torch.cat([top, middle], 1).cpu())
        return Encoding(words, sums.div_(lengths[:, None]).half())


Encode = Callable[[Document], Encoding]


@dataclass(frozen=True)
class Encodings:
    """A cache, with a file for each text."""

    folder: Location

    @classmethod
    def within(cls, work: Location, config: Config, weights: Weights, on_cpu: bool = True) -> Self:
        digest = hashlib.sha256(safetensors.torch.save(weights)).hexdigest()
        key = fingerprint(config.encoder.revision, digest, on_cpu and config.stance.int8)
        return cls(work / f"encoded-{key}")

    def __call__(self, document: Document) -> Encoding:
        return Encoding(**safetensors.torch.load(self._file(document).read_bytes()))

    def holds(self, document: Document) -> bool:
        return self._file(document).exists()

    def add(self, document: Document, encode: Encode) -> None:
        if not self.holds(document):
            self._file(document).write_bytes(safetensors.torch.save(encode(document)._asdict()))

    def _file(self, document: Document) -> Location:
        pieces = anonymous_pieces(document.tokens, document.mentions)
        name = fingerprint(pieces, document.tokens.sentence_lengths.tolist())
        return self.folder / f"{name}.safetensors"


def _of_like_length(runs: Sequence[Subwords], enough: int) -> Iterator[list[int]]:
    group, size = list[int](), 0
    for number in sorted(range(len(runs)), key=lambda n: len(runs[n].ids)):
        group.append(number)
        if (size := size + len(runs[number].ids)) >= enough:
            yield group
            group, size = [], 0
    if group:
        yield group
