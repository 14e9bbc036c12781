"""Contextual word vectors from a frozen Hugging Face encoder, in the role of the paper's ELMo."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from mean_ray.config.schema import EncoderConfig
from mean_ray.errors import MeanRayError
from mean_ray.resources.hub import locate_encoder
from mean_ray.text.tokens import Tokens

# In subwords. Twice as many cost a tenth more time.
WINDOW = 254
WINDOWS_ON_A_GPU = 64


class Encoder:
    """Reads a whole article, a few sentences at a time. It pickles with its weights."""

    def __init__(self, config: EncoderConfig) -> None:
        folder, _ = locate_encoder(config.name, config.revision)
        try:
            self.tokenizer, self.network = _load(str(folder), config.layers)
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise MeanRayError(f"cannot use {config.name} as an encoder: {cause}") from error
        framed = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.logical_not(framed["special_tokens_mask"]))
        self.opening = framed["input_ids"][: plain[0]]
        self.closing = framed["input_ids"][plain[-1] + 1 :]

    @torch.no_grad()
    def __call__(self, tokens: Tokens) -> Tensor:
        """[tokens, width] in half precision: the mean of each word's subwords."""
        subwords, owners = self._subwords(tokens)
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

    def _subwords(self, tokens: Tokens) -> tuple[list[int], NDArray[np.int64]]:
        """Their ids, and the token that each lies in."""
        pieces = [piece.encode(errors="replace").decode() for piece in tokens.pieces]
        encoded = self.tokenizer(
            "".join(pieces), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ends = [end for _, end in encoded["offset_mapping"]]
        return encoded["input_ids"], np.searchsorted(np.cumsum(list(map(len, pieces))), ends)

    def _states(self, group: list[list[int]]) -> Tensor:
        """[subwords, width] for the windows, end to end."""
        rows = [torch.tensor([*self.opening, *window, *self.closing]) for window in group]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        mask = torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]
        device = self.network.device
        output = self.network(input_ids=ids.to(device), attention_mask=mask.to(device))
        states = output.last_hidden_state[:, len(self.opening) :].cpu()
        return torch.cat([own[: len(window)] for own, window in zip(states, group, strict=True)])


def windows(sentence_bounds: NDArray[np.int64], size: int) -> Iterator[tuple[int, int]]:
    """Runs of at most `size` that cover everything, and end with a sentence wherever one fits."""
    start, total = 0, int(sentence_bounds[-1])
    while start < total:
        end = int(sentence_bounds[np.searchsorted(sentence_bounds, start + size, "right") - 1])
        end = end if end > start else start + size
        yield start, end
        start = end


def _load(folder: str, layers: int) -> tuple[Any, Any]:
    """Only the lowest `layers` are built, or all for 0."""
    import transformers  # It takes seconds, which a model without an encoder is spared.

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if layers > config.num_hidden_layers:
        raise ValueError(f"it has {config.num_hidden_layers} layers, not {layers}")
    config.num_hidden_layers = layers or config.num_hidden_layers
    network = transformers.AutoModel.from_pretrained(
        folder, config=config, use_safetensors=True, dtype=torch.float32, trust_remote_code=False
    )
    # An article that spells out "<mask>" must be read as text.
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        folder, split_special_tokens=True, trust_remote_code=False
    )
    return tokenizer, network.eval()
