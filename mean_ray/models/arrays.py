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

# OpenBLAS keeps a product of fewer multiplications than this to the thread that asks for it.
_UNSHARED = 1 << 19


def unchanged(values: Any) -> Any:
    return values


class Operations(NamedTuple):
    tanh: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    product: Callable[[Any, Any], Any]
    # Each takes the axis as its second argument.
    concatenate: Callable[[list[Any], int], Any]
    # These take rows, and the lengths of runs of them. No run is empty.
    sums: Callable[[Any, Any], Any]
    means: Callable[[Any, Any], Any]
    repeat: Callable[[Any, Any], Any]
    # Numbers with any repeats left out, and a function from a row for each to a row for all.
    distinct: Callable[[Any], tuple[Any, Callable[[Any], Any]]]
    dropout: Callable[[Any], Any] = unchanged


def drawing(seed: int) -> Callable[..., Array]:
    """From a shape to untrained weights, which are the smaller the more inputs they sum."""
    rng = np.random.default_rng(seed)
    return lambda *shape: rng.uniform(-1, 1, shape) / shape[-2:][0] ** 0.5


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


def _product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, in blocks. BLAS's own threads gain little here, and then spin for long."""
    size = max((_UNSHARED - 1) // matrix.size // 8 * 8, 8)
    if (blocks := len(rows) // size) == 0:
        return rows @ matrix
    found = np.empty((len(rows), matrix.shape[1]), np.result_type(rows, matrix))
    whole, shape = blocks * size, (blocks, size, -1)
    np.matmul(rows[:whole].reshape(shape), matrix, out=found[:whole].reshape(shape))
    np.matmul(rows[whole:], matrix, out=found[whole:])
    return found


def _repeat(rows: Array, lengths: Array) -> Array:
    return rows.repeat(lengths, 0)


def _distinct(numbers: Array) -> tuple[Array, Callable[[Array], Array]]:
    distinct, places = np.unique(numbers, return_inverse=True)
    return distinct, lambda rows: rows.take(places, 0)


NUMPY = Operations(np.tanh, np.exp, _product, np.concatenate, sums, means, _repeat, _distinct)
