"""A Hugging Face encoder's two halves: its subwords and its network."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from mean_ray.errors import MeanRayError


class Splitter:
    """Cuts tokens into subwords. `opening` and `closing` frame whatever the network reads."""

    def __init__(self, name: str, revision: str) -> None:
        with _loading(name, revision) as (transformers, folder):
            # An article that spells out "<mask>" must be read as text.
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(
                folder, split_special_tokens=True, trust_remote_code=False
            )
        framed = self.tokenizer("a", return_special_tokens_mask=True)
        plain = np.flatnonzero(np.logical_not(framed["special_tokens_mask"]))
        self.opening = framed["input_ids"][: plain[0]]
        self.closing = framed["input_ids"][plain[-1] + 1 :]

    def __call__(self, pieces: list[str]) -> tuple[list[int], NDArray[np.int64]]:
        """The subwords' ids, and the piece that each lies in."""
        pieces = [piece.encode(errors="replace").decode() for piece in pieces]
        encoded = self.tokenizer(
            "".join(pieces), add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        ends = [end for _, end in encoded["offset_mapping"]]
        return encoded["input_ids"], np.searchsorted(np.cumsum(list(map(len, pieces))), ends)

    def padded(self, windows: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """The network's input and its mask, both [windows, subwords]."""
        rows = [torch.tensor([*self.opening, *window, *self.closing]) for window in windows]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        return ids, torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]


def load_network(name: str, revision: str, layers: int = 0) -> Any:
    """Only the lowest `layers` are built, or all for 0."""
    with _loading(name, revision) as (transformers, folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if layers > config.num_hidden_layers:
            raise ValueError(f"it has {config.num_hidden_layers} layers, not {layers}")
        config.num_hidden_layers = layers or config.num_hidden_layers
        return transformers.AutoModel.from_pretrained(
            folder,
            config=config,
            use_safetensors=True,
            dtype=torch.float32,
            trust_remote_code=False,
        ).eval()


@contextmanager
def _loading(name: str, revision: str) -> Iterator[tuple[Any, str]]:
    """Imports late: that takes seconds, and training without a transformer needs only torch."""
    import transformers

    from mean_ray.resources.hub import locate_encoder

    folder, _ = locate_encoder(name, revision)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield transformers, str(folder)
    except (OSError, ValueError) as error:
        cause = str(error).splitlines()[0]
        raise MeanRayError(f"cannot use {name} as an encoder: {cause}") from error
