"""A sentence-transformers model, in the role of the Universal Sentence Encoder or Skip-Thought."""

import json
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from mean_ray.config.schema import FeaturesConfig, Precision
from mean_ray.errors import MeanRayError
from mean_ray.models.frozen import FrozenEncoder
from mean_ray.systems.regression.groups import Array, Part
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import Transformer

# In subwords. A longer sentence is read in parts.
LONGEST_SENTENCE = 126
SENTENCES_AT_ONCE = 256


class SentenceEncoder:
    """The mean of the subwords' states, then the model's dense layer if it has one."""

    def __init__(self, config: FeaturesConfig, precision: Precision, on_cpu: bool = True) -> None:
        transformer = Transformer.named(config.encoder, config.revision)
        self.dense = _dense_layer(config.encoder, transformer.folder)
        self.frozen = FrozenEncoder(transformer, 0, precision, on_cpu, config.int8)

    @property
    def width(self) -> int:
        return len(self.dense[1]) if self.dense else self.frozen.width

    def __call__(self, text: Tokens) -> Iterator[Part]:
        """The mean of the sentences' vectors, a sentence at a time."""
        sentences, owners = self._sentences(text)
        share = 1 / max(len(sentences), 1)
        for start in range(0, len(sentences), SENTENCES_AT_ONCE):
            some = slice(start, start + SENTENCES_AT_ONCE)
            (amounts,) = self.frozen([sentences[some]], lambda _, states: self._amounts(states))
            for places, own in zip(owners[some], amounts, strict=True):
                yield Part(places, own.numpy() * share, share)

    def means(self, texts: Sequence[Tokens]) -> list[Array]:
        """What each text's parts add up to. Several at once keep all cores busy, or fill a GPU."""
        articles = [self._sentences(text)[0] for text in texts]
        read = self.frozen(articles, lambda _, states: states.mean(dim=0))
        return [self._mean(torch.stack(own)) if own else np.zeros(self.width) for own in read]

    def _sentences(self, text: Tokens) -> tuple[list[list[int]], list[Array]]:
        """Each one's subwords, and the tokens that they lie in."""
        subwords, owners = self.frozen.tokenizer(text.pieces)
        spans = [
            slice(start, min(start + LONGEST_SENTENCE, end))
            for first, end in pairwise(np.searchsorted(owners, text.sentence_bounds).tolist())
            for start in range(first, end, LONGEST_SENTENCE)
        ]
        return [subwords[span] for span in spans], [owners[span] for span in spans]

    def _mean(self, pooled: Tensor) -> Array:
        vectors = torch.nn.functional.linear(pooled, *self.dense).tanh() if self.dense else pooled
        return vectors.double().mean(dim=0).numpy()

    def _amounts(self, states: Tensor) -> Tensor:
        """[subwords, width], adding up to the sentence's vector, in which its frame counts."""
        inner = self.frozen.tokenizer.unframed(states)
        inner = inner + (states.mean(dim=0) - inner.mean(dim=0))
        if self.dense:
            inner = torch.nn.functional.linear(inner, *self.dense)
            mean = inner.mean(dim=0)
            inner *= (mean.tanh() / mean).nan_to_num(1.0)
        return inner / len(inner)


def _dense_layer(name: str, folder: Path) -> tuple[Tensor, Tensor] | None:
    """Its weight and bias. A plain encoder lists no modules, and is pooled by the mean too."""
    listing, dense = folder / "modules.json", None
    for module in json.loads(listing.read_bytes())[1:] if listing.exists() else []:
        kind, own = module["type"].rpartition(".")[2], folder / module["path"]
        if kind == "Normalize":
            continue
        config = json.loads((own / "config.json").read_bytes())
        is_tanh = config.get("activation_function", "").endswith("Tanh") and config.get("bias")
        if is_tanh and not dense and (file := own / "model.safetensors").exists():
            weights = safetensors.torch.load_file(file)
            dense = weights["linear.weight"].float(), weights["linear.bias"].float()
        elif not (config.get("pooling_mode_mean_tokens") or config.get("pooling_mode") == "mean"):
            raise MeanRayError(
                f"cannot use {name} as a sentence encoder: it must pool by the mean, "
                "and have at most one dense layer, with tanh and in safetensors"
            )
    return dense
