"""A sentence-transformers model, in the role of the Universal Sentence Encoder or Skip-Thought."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import Tensor

from mean_ray.config.schema import FeaturesConfig, Precision
from mean_ray.errors import MeanRayError
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.systems.regression.groups import Part
from mean_ray.text.tokens import Tokens
from mean_ray.text.transformer import Transformer

# In subwords. A longer sentence is read in parts.
LONGEST_SENTENCE = 126
SUBWORDS_AT_ONCE = {"cpu": 256, "cuda": 16_384}


class SentenceEncoder:
    """The mean of the subwords' states, then the model's dense layer if it has one."""

    def __init__(self, config: FeaturesConfig, precision: Precision) -> None:
        transformer = Transformer.named(config.encoder, config.revision)
        self.dense, self.precision = _dense_layer(config.encoder, transformer.folder), precision
        self.network, self.tokenizer = transformer.network(), transformer.tokenizer()

    @property
    def width(self) -> int:
        return len(self.dense[1]) if self.dense else int(self.network.config.hidden_size)

    def __call__(self, text: Tokens) -> Iterator[Part]:
        """The mean of the sentences' vectors, a sentence at a time."""
        subwords, owners = self.tokenizer(text.pieces)
        bounds = np.searchsorted(owners, text.sentence_bounds).tolist()
        spans = [
            range(start, min(start + LONGEST_SENTENCE, end))
            for first, end in pairwise(bounds)
            for start in range(first, end, LONGEST_SENTENCE)
        ]
        waiting = sorted(spans, key=len)
        while waiting:
            count = SUBWORDS_AT_ONCE[self.network.device.type] // len(waiting[-1])
            batch = waiting[-count:]
            del waiting[-count:]
            states = self._states([subwords[span.start : span.stop] for span in batch])
            for span, own in zip(batch, states, strict=True):
                share = 1 / len(spans)
                yield Part(
                    owners[span.start : span.stop], self._amounts(own).numpy() * share, share
                )

    @torch.no_grad()
    def _states(self, batch: list[list[int]]) -> list[Tensor]:
        """With those of the opening and closing marks, which count in the mean."""
        ids, mask = self.tokenizer.padded(batch)
        device = self.network.device
        with autocast(device, choose_dtype(self.precision, device)):
            output = self.network(input_ids=ids.to(device), attention_mask=mask.to(device))
        states = output.last_hidden_state.float().cpu()
        return [own[shown] for own, shown in zip(states, mask, strict=True)]

    def _amounts(self, states: Tensor) -> Tensor:
        """[subwords, width], adding up to the sentence's vector."""
        inner = states[len(self.tokenizer.opening) : len(states) - len(self.tokenizer.closing)]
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
