"""Cuts sequences of unequal length into the dense blocks that fused LSTM kernels need."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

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
