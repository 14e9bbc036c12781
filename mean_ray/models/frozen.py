"""Any pretrained encoder, frozen, on the runtime."""

from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import torch
from torch import Tensor, nn

from mean_ray.config.schema import Precision
from mean_ray.models.batch import Weights
from mean_ray.models.bert import Bert, is_bert
from mean_ray.models.devices import CPU
from mean_ray.models.int8 import input_statistics
from mean_ray.models.precision import autocast, choose_dtype
from mean_ray.models.runtime import Numbers, freeze, has_onednn, read_in_groups
from mean_ray.models.threads import on_threads
from mean_ray.text.transformer import Transformer

# Model-written. It sets the scales of int8, so a change to it would change stored models' answers.
_CALIBRATION = Path(__file__).with_name("calibration.txt")
# So short a text does not reach the extremes of others.
_MARGIN = 1.5

Result = TypeVar("Result")


class FrozenEncoder:
    """It pickles with its weights. An architecture that `Bert` lacks is left to `transformers`."""

    network: nn.Module

    def __init__(
        self,
        transformer: Transformer,
        layers: int = 0,
        precision: Precision = "fp32",
        on_cpu: bool = True,
        int8: bool = False,
    ) -> None:
        self.tokenizer, self.precision, self.on_cpu = transformer.tokenizer(), precision, on_cpu
        self.width: int = transformer.config(layers).hidden_size
        if not is_bert(transformer.folder):
            self.network = transformer.network(layers)
            return
        self.network = bert = Bert(transformer.folder, layers=layers)
        statistics = self._calibrate(bert) if int8 and on_cpu and has_onednn() else None
        freeze(bert, on_cpu, statistics, choose_dtype(precision, CPU))

    def __call__(
        self, articles: Sequence[Sequence[list[int]]], digest: Callable[[int, Tensor], Result]
    ) -> list[list[Result]]:
        """What `digest` makes of each article's windows of subwords.

        It gets a window's number across the articles, and its states with those of its frame.
        """
        windows = [*chain.from_iterable(articles)]

        def read(group: Numbers) -> list[Result]:
            return [*map(digest, group.tolist(), self._states([windows[n] for n in group]))]

        lengths = [[len(self.tokenizer.framed(window)) for window in own] for own in articles]
        return read_in_groups(self.network, self.on_cpu, read, lengths)

    def _states(self, windows: list[list[int]]) -> Sequence[Tensor]:
        framed = [*map(self.tokenizer.framed, windows)]
        lengths = [*map(len, framed)]
        if isinstance(self.network, Bert):
            states = self.network(torch.tensor([*chain(*framed)]), torch.tensor(lengths))[-1]
        else:
            device = next(self.network.parameters()).device
            ids, mask = (one.to(device) for one in self.tokenizer.padded(windows))
            # Some architectures overflow in fp16.
            with autocast(device, choose_dtype(self.precision if self.on_cpu else "auto", device)):
                states = self.network(input_ids=ids, attention_mask=mask).last_hidden_state[mask]
        return states.float().cpu().split(lengths)

    def _calibrate(self, bert: Bert) -> Weights:
        lines = _CALIBRATION.read_text("utf-8").splitlines()
        windows = [self.tokenizer([line])[0] for line in lines]
        with input_statistics(bert) as statistics:
            on_threads(self._states, [windows])
        return {name: own[1].lerp(own, _MARGIN) for name, own in statistics.items()}
