"""A Hugging Face encoder's two halves: its subword tokenizer and its network."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray

from mean_ray.errors import MeanRayError


class SubwordTokenizer:
    """Cuts tokens into subwords. `opening` and `closing` frame whatever the network reads."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        framed = tokenizer("a", return_special_tokens_mask=True)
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

    def framed(self, window: list[int]) -> list[int]:
        return [*self.opening, *window, *self.closing]

    def unframed(self, states: torch.Tensor) -> torch.Tensor:
        return states[len(self.opening) : len(states) - len(self.closing)]

    def padded(self, windows: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor]:
        """The network's input and its mask, both [windows, subwords]."""
        rows = [torch.tensor(self.framed(window)) for window in windows]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, self.tokenizer.pad_token_id or 0)
        return ids, torch.arange(ids.shape[1]) < torch.tensor(list(map(len, rows)))[:, None]


@dataclass(frozen=True)
class Transformer:
    """A model's folder. No code in it ever runs."""

    name: str
    folder: Path

    @classmethod
    def named(cls, name: str, revision: str) -> Self:
        from mean_ray.resources.hub import locate_encoder  # Other networks train without it.

        return cls(name, locate_encoder(name, revision)[0])

    def tokenizer(self) -> SubwordTokenizer:
        with self._library() as transformers:
            # An article that spells out "<mask>" must be read as text.
            tokenizer = transformers.AutoTokenizer.from_pretrained(
                self.folder, split_special_tokens=True, trust_remote_code=False
            )
        return SubwordTokenizer(tokenizer)

    def config(self, layers: int = 0) -> Any:
        with self._library() as transformers:
            config = transformers.AutoConfig.from_pretrained(self.folder, trust_remote_code=False)
            if layers > config.num_hidden_layers:
                raise ValueError(f"it has {config.num_hidden_layers} layers, not {layers}")
        config.num_hidden_layers = layers or config.num_hidden_layers
        return config

    def network(self, layers: int = 0, with_weights: bool = True) -> Any:
        """Only the lowest `layers` are built, or all for 0."""
        config, options = self.config(layers), {"dtype": torch.float32, "trust_remote_code": False}
        with self._library() as transformers:
            if not with_weights:
                return transformers.AutoModel.from_config(config, **options).eval()
            # On CUDA it would otherwise fetch kernels from the Hub.
            return transformers.AutoModel.from_pretrained(
                self.folder, config=config, use_safetensors=True, use_kernels=False, **options
            ).eval()

    @contextmanager
    def _library(self) -> Iterator[Any]:
        """Quiet for the length of the block. Imported late, since that takes seconds."""
        import transformers

        logging = transformers.logging
        level, bars = logging.get_verbosity(), logging.set_tqdm_hook(_without_a_bar)
        logging.set_verbosity_error()
        try:
            yield transformers
        except (OSError, ValueError) as error:
            cause = str(error).splitlines()[0]
            raise MeanRayError(f"cannot use {self.name} as an encoder: {cause}") from error
        finally:
            logging.set_verbosity(level)
            logging.set_tqdm_hook(bars)


def _without_a_bar(factory: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return factory(*arguments, **options | {"disable": True})
