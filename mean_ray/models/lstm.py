"""A bidirectional LSTM over sequences laid end to end (section 3.2.1).

Padding to the longest sequence wastes most of the work, and on a CPU packed sequences miss the
fused kernel and have a quadratic backward pass. So each direction reads dense tiles.
In fp32 on a CPU, `recurrence` does better still in training, and wherever words repeat.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn

from mean_ray.models.batch import Repeats
from mean_ray.models.precision import autocast, working_dtype
from mean_ray.models.recurrence import read_both_ways

BUCKET = 128  # sequences read side by side
CELLS = 2048  # steps x sequences in a tile, so that its gates stay in the cache
CALL_COST = 150  # in cells: the kernel rearranges the weights on every call


class Tile(NamedTuple):
    """Some steps of sequences of similar length, longest first."""

    rows: Tensor  # [directions, steps, sequences]: where each cell lies in the input
    continues: bool  # whether its sequences are the first ones of the tile before


def cut_into_tiles(lengths: Tensor) -> Iterator[Tile]:
    """Cover every step once in each direction. Padding has the row one past the last.

    Each sequence is reversed within its own length, so in both directions its padding comes last
    and cannot reach a real state.
    """
    padding = int(lengths.sum())
    starts = lengths.cumsum(0) - lengths
    for bucket in lengths.argsort(descending=True, stable=True).split(BUCKET):
        for done, steps, sequences in _shapes(lengths[bucket].tolist()):
            members = bucket[:sequences]
            step = torch.arange(done, done + steps)[:, None]
            remaining = lengths[members] - 1 - step
            rows = starts[members] + torch.stack([step.expand_as(remaining), remaining])
            rows = rows.masked_fill(remaining < 0, padding)
            rows = torch.constant_pad_nd(rows, [0, sequences - len(members)], padding)
            yield Tile(rows, continues=done > 0)


def round_up(size: int) -> int:
    """The next of four sizes to each doubling: 8, 10, 12, 14, 16, 20, 24 and so on.

    On a CPU, oneDNN compiles and keeps a kernel for every shape that it meets, so shapes are few.
    """
    unit = 1 << max(size.bit_length() - 3, 0)
    return -(-size // unit) * unit


def _shapes(lengths: list[int]) -> Iterator[tuple[int, int, int]]:
    """Steps done, steps and sequences of each tile, for lengths in falling order."""
    done = 0
    while left := [length - done for length in lengths if length > done]:
        sequences = round_up(len(left))
        steps = round_up(min(_steps_worth_taking(left), CELLS // sequences))
        yield done, steps, sequences
        done += steps


def _steps_worth_taking(lengths: list[int]) -> int:
    """Read on until padding the sequences that have ended costs more than a new, narrower tile."""
    steps = padding = 0
    for ended, length in enumerate(reversed(lengths)):
        padding += ended * (length - steps)
        if padding > CALL_COST:
            break
        steps = length
    return steps


# Distinct words, or sequences, × width. Their gates take 32 bytes for each.
MOST_PROJECTED = 1 << 22


class BiLSTM(nn.Module):
    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.forwards = nn.LSTM(input_width, width)
        self.backwards = nn.LSTM(input_width, width)

    def forward(self, inputs: Tensor, lengths: Tensor, repeats: Repeats | None = None) -> Tensor:
        """[steps, input_width] and, on the CPU, [sequences] -> [steps, 2 * width]."""
        # cuDNN may autocast to fp16 whatever was asked for, and that would need loss scaling.
        dtype = working_dtype(inputs) if inputs.is_cpu else next(self.parameters()).dtype
        if inputs.is_cpu and dtype != torch.bfloat16:
            lstms = (self.forwards, self.backwards)
            if repeats and max(len(repeats.firsts), len(lengths)) * self.width <= MOST_PROJECTED:
                return read_both_ways(inputs[repeats.firsts], repeats.rows, lengths, lstms)
            if torch.is_grad_enabled():
                return read_both_ways(inputs, torch.arange(len(inputs)), lengths, lstms)
        tiles = list(cut_into_tiles(lengths))
        encode = self._encode_at_once if torch.is_grad_enabled() else self._encode_in_place
        with autocast(inputs.device, torch.float32):
            return encode(inputs, tiles, dtype)

    def _encode_at_once(self, inputs: Tensor, tiles: list[Tile], dtype: torch.dtype) -> Tensor:
        """One gather in and one out, since each costs a gradient the size of its source."""
        inputs = inputs.to(dtype)
        sizes = [tile.rows[0].numel() for tile in tiles]
        rows = torch.cat([tile.rows.flatten(1) for tile in tiles], 1).to(inputs.device)
        states: list[Tensor] = []
        for direction, lstm in enumerate((self.forwards, self.backwards)):
            states += _read(lstm, tiles, _gather(inputs, rows[direction]).split(sizes), dtype)
        cells = rows.argsort(1)[:, : len(inputs)]
        cells[1] += sum(sizes)
        return torch.cat(states).index_select(0, cells.T.flatten()).view(len(inputs), -1)

    def _encode_in_place(self, inputs: Tensor, tiles: list[Tile], dtype: torch.dtype) -> Tensor:
        """Holds the result and one tile, however long the input."""
        states = inputs.new_empty(len(inputs) + 1, 2, self.width, dtype=dtype)
        for direction, lstm in enumerate((self.forwards, self.backwards)):
            rows = [tile.rows[direction].flatten().to(inputs.device) for tile in tiles]
            blocks = (_gather(inputs, part).to(dtype) for part in rows)
            for part, block in zip(rows, _read(lstm, tiles, blocks, dtype), strict=True):
                states[:, direction].index_copy_(0, part, block)
        return states[:-1].flatten(1)


def _gather(inputs: Tensor, rows: Tensor) -> Tensor:
    """Padding may read any row: its states are dropped."""
    return inputs.index_select(0, rows.clamp(max=len(inputs) - 1))


def _read(
    lstm: nn.LSTM, tiles: list[Tile], blocks: Iterable[Tensor], dtype: torch.dtype
) -> Iterator[Tensor]:
    """Each tile's inputs [cells, input_width] -> its states [cells, width]."""
    weights = [weight.to(dtype) for weight in lstm.parameters()]
    for tile, block in zip(tiles, blocks, strict=True):
        _, steps, sequences = tile.rows.shape
        if not tile.continues:
            hidden = cell = block.new_zeros(1, sequences, lstm.hidden_size)
        states, hidden, cell = torch.lstm(
            block.view(steps, sequences, -1),
            (hidden[:, :sequences], cell[:, :sequences]),
            weights,
            has_biases=True,
            num_layers=1,
            dropout=0.0,
            train=torch.is_grad_enabled(),
            bidirectional=False,
            batch_first=False,
        )
        yield states.flatten(0, 1)
