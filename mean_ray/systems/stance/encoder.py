"""One pass over each sentence, which gives every word a vector, a tone, a bias and a wing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from mean_ray.config.schema import Config
from mean_ray.entities.documents import Document
from mean_ray.errors import MeanRayError
from mean_ray.models.arrays import Array, Arrays, under
from mean_ray.models.batch import Weights
from mean_ray.models.bert import Bert
from mean_ray.models.runtime import Numbers, freeze, read_in_groups
from mean_ray.resources.hub import locate_encoder
from mean_ray.systems.stance.encoding import LOGITS, Encoding
from mean_ray.systems.stance.stand_ins import anonymous_pieces

# In subwords. A longer sentence is read in runs.
LONGEST_RUN = 160
# How far up the layers the probes' second view lies. The top keeps less of a text's style.
MIDDLE = 0.6


class Subwords(NamedTuple):
    """A sentence, or a run of a long one. A word without subwords belongs to the one before."""

    ids: list[int]
    counts: NDArray[np.int64]  # [words]


class SubwordSplitter:
    def __init__(self, folder: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))

    def __call__(self, document: Document) -> list[Subwords]:
        pieces = anonymous_pieces(document.tokens, document.mentions)
        bounds = document.tokens.sentence_bounds
        sentences = list(pairwise(bounds.tolist()))
        texts = ["".join(pieces[a:b]).encode(errors="replace").decode() for a, b in sentences]
        # An article that spells out "<mask>" must be read as text.
        self._tokenizer.encode_special_tokens = True
        encoded = self._tokenizer.encode(texts, is_pretokenized=True, add_special_tokens=False)
        places, ids = np.cumsum([0, *map(len, pieces)]), encoded.ids
        firsts = bounds[np.array(encoded.word_ids, dtype=int)]
        starts = places[firsts] + [start for start, _ in encoded.offsets]
        # One that spans two words, as "Don" does, is the first's.
        owners = places[:-1].searchsorted(starts, "right") - 1
        counts = np.bincount(owners, minlength=len(pieces))
        edges, counts = np.append(0, counts.cumsum()), counts.clip(max=LONGEST_RUN)
        return [
            Subwords(ids[edges[first] : edges[end]][:LONGEST_RUN], counts[first:end])
            for sentence in sentences
            for first, end in _runs(edges, *sentence)
        ]


def _runs(edges: Numbers, first: int, last: int) -> Iterator[tuple[int, int]]:
    """The words of each run of a sentence. `edges` are the places of the words' subwords."""
    while first < last:
        end = int(edges.searchsorted(edges[first] + LONGEST_RUN, "right")) - 1
        if end == first:  # One endless word, of which the start must do.
            end = int(edges.searchsorted(edges[first + 1], "right")) - 1
        yield first, min(end, last)
        first = end


class Tagger(nn.Module):
    """The network that is fine-tuned."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        folder = locate_encoder(config.encoder.name, config.encoder.revision)[0]
        self.roberta = Bert(folder, config.stance.rank, config.encoder.layers)
        if (kind := self.roberta.config["model_type"]) != "roberta":
            raise MeanRayError(f"the stance system needs a RoBERTa encoder, not {kind}")
        self.head = nn.Linear(self.roberta.width, LOGITS)
        nn.init.zeros_(self.head.weight)

    @classmethod
    def trained(cls, config: Config, weights: Weights) -> Self:
        with torch.random.fork_rng(devices=[]), torch.no_grad():
            tagger = cls(config).requires_grad_(False)
            tagger.load_state_dict(under("tagger.", weights))
        return tagger

    def forward(self, runs: Sequence[Subwords]) -> tuple[Tensor, Tensor, Tensor]:
        """For each word, the mean of its subwords': logits, top states, and middle states."""
        roberta, device = self.roberta, self.head.weight.device
        opening, closing = roberta.config["bos_token_id"], roberta.config["eos_token_id"]
        ids = np.array([*chain.from_iterable([opening, *run.ids, closing] for run in runs)])
        lengths = np.array([len(run.ids) + 2 for run in runs])
        layers = roberta(torch.from_numpy(ids), torch.from_numpy(lengths))

        inner = np.delete(np.arange(len(ids)), [lengths.cumsum() - lengths, lengths.cumsum() - 1])
        counts = np.concatenate([run.counts for run in runs])
        own, words = counts[counts > 0], (counts > 0).cumsum() - 1
        bags = [torch.from_numpy(one).to(device) for one in (inner, own.cumsum() - own, words)]
        top, middle = (
            functional.embedding_bag(bags[0], states.float(), bags[1]).index_select(0, bags[2])
            for states in (layers[-1], layers[int(len(layers) * MIDDLE)])
        )
        return self.head(top).float(), top, middle


class _Read(NamedTuple):
    """A run's part of an `Encoding`."""

    words: Array
    sums: Array


@dataclass(frozen=True)
class SentenceEncoder:
    splitter: SubwordSplitter
    tagger: Tagger
    # [width + 1, encoder.width]: the principal directions, and then what centres them.
    projection: Tensor
    on_cpu: bool = True

    @classmethod
    def of(cls, config: Config, arrays: Arrays, on_cpu: bool = True) -> Self:
        weights = {name: torch.tensor(own) for name, own in arrays.items()}
        folder = locate_encoder(config.encoder.name, config.encoder.revision)[0]
        tagger = Tagger.trained(config, weights)
        freeze(tagger.roberta, on_cpu, under("inputs.", weights) if config.stance.int8 else None)
        return cls(SubwordSplitter(folder), tagger, weights["projection"], on_cpu)

    def __call__(self, documents: Sequence[Document]) -> list[Encoding]:
        """Several at once keep all cores busy, or fill a GPU."""
        split = [self.splitter(document) for document in documents]
        runs = [*chain.from_iterable(split)]
        lengths = [[len(run.ids) + 2 for run in own] for own in split]
        read = read_in_groups(
            self.tagger, self.on_cpu, lambda group: self._read([runs[n] for n in group]), lengths
        )
        return [*map(self._joined, documents, read)]

    def _read(self, runs: list[Subwords]) -> list[_Read]:
        logits, top, middle = self.tagger(runs)
        projection = self.projection.to(top.device)
        narrowed = torch.addmm(projection[-1], top, projection[:-1])
        words = torch.cat([logits, narrowed.float()], 1).cpu().numpy()
        starts = np.cumsum([0, *(len(run.counts) for run in runs[:-1])])
        bags = [torch.from_numpy(one).to(top.device) for one in (np.arange(len(top)), starts)]
        sums = [functional.embedding_bag(bags[0], s, bags[1], mode="sum") for s in (top, middle)]
        return [*map(_Read, np.split(words, starts[1:]), torch.cat(sums, 1).cpu().numpy())]

    def _joined(self, document: Document, runs: list[_Read]) -> Encoding:
        """In numpy, since torch would leave idle threads spinning."""
        if not runs:
            widths = LOGITS + self.projection.shape[1], 2 * self.tagger.roberta.width
            return Encoding(*(np.empty((0, width), np.float32) for width in widths))
        words, sums = zip(*runs, strict=True)
        firsts = np.cumsum([0, *map(len, words)]).searchsorted(document.tokens.sentence_bounds[:-1])
        means = np.add.reduceat(np.stack(sums), firsts) / document.tokens.sentence_lengths[:, None]
        return Encoding(np.concatenate(words), means.astype(np.float32))
