"""Cuts sequences of unequal length into the dense blocks that fused LSTM kernels need."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

BUCKET = 64  # sequences read side by side
CELLS = 2048  # steps x sequences in a tile, so that its gates stay in the cache
FEWEST_STEPS = 8  # below this, a call costs more than the padding that it saves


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
    """The next of 1, 2, 3, 4, 6, 8, 12, 16, 24 and so on.

    On a CPU, oneDNN compiles and keeps a kernel for every shape that it meets, so shapes are few.
    """
    unit = 1 << max(size.bit_length() - 2, 0)
    return -(-size // unit) * unit


def _shapes(lengths: list[int]) -> Iterator[tuple[int, int, int]]:
    """Steps done, steps and sequences of each tile. One ends when half its sequences have."""
    done = 0
    while left := [length - done for length in lengths if length > done]:
        sequences = round_up(len(left))
        wanted = max(left[len(left) // 2], min(left[0], FEWEST_STEPS))
        steps = round_up(min(wanted, CELLS // sequences))
        yield done, steps, sequences
        done += steps
