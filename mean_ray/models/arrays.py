"""The few operations in which numpy and torch differ, so that a small network is written once.

Torch trains it (`trainable.py`). Numpy runs it, with no second to import and less cost to a call.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = dict[str, Array]
Value = TypeVar("Value")


class Operations(NamedTuple):
    tanh: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    # Each takes the axis as its second argument.
    concatenate: Callable[[list[Any], int], Any]
    # These take rows, and the lengths of runs of them. No run is empty.
    sums: Callable[[Any, Any], Any]
    repeat: Callable[[Any, Any], Any]
    dropout: Callable[[Any], Any] = lambda values: values


def sums(rows: Array, lengths: Array) -> Array:
    return np.add.reduceat(rows, lengths.cumsum() - lengths)


def means(rows: Array, lengths: Array) -> Array:
    return sums(rows, lengths) / lengths.astype(rows.dtype)[:, None]


def ranges(starts: Array, lengths: Array) -> Array:
    """The numbers of each run, end to end."""
    return np.arange(lengths.sum()) + (starts + lengths - lengths.cumsum()).repeat(lengths)


def sigmoid(logits: Array) -> Array:
    return (1 + np.tanh(logits / 2)) / 2


def softmax(logits: Array) -> Array:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def under(prefix: str, weights: Mapping[str, Value]) -> dict[str, Value]:
    """Those whose names begin with `prefix`, without it."""
    return {name[len(prefix) :]: own for name, own in weights.items() if name.startswith(prefix)}


NUMPY = Operations(np.tanh, np.exp, np.concatenate, sums, lambda rows, n: rows.repeat(n, 0))
