"""Small helpers for numpy arrays."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]
type Bytes = NDArray[np.uint8]
type Int32s = NDArray[np.int32]
type Int64s = NDArray[np.int64]
type Float32s = NDArray[np.float32]


def offsets_of(counts: Sequence[int] | Array) -> Array:
    """Where each of several runs starts in their concatenation, and where the last one ends."""
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.cumsum(counts, out=offsets[1:])
    return offsets


def padded(matrix: Array, rows: int, columns: int) -> Array:
    """A C-contiguous matrix whose sides are multiples of `rows` and `columns`; copied only if need be."""
    extra = -matrix.shape[0] % rows, -matrix.shape[1] % columns
    return np.ascontiguousarray(np.pad(matrix, ((0, extra[0]), (0, extra[1]))) if any(extra) else matrix)


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> Array:
    """Zeros that start on a cache line: a vector load across two lines takes twice as long."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.__array_interface__["data"][0] % 64
    return memory[start : start + size].view(dtype).reshape(shape)
