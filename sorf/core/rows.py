"""Encodings, one row an image: sparse for histograms, and rounded to bytes for wide dense vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sorf.core.arrays import Array, Float32s, Int32s, Int64s, offsets_of
from sorf.core.checks import are_offsets, conform, require
from sorf.core.compiled import compiled
from sorf.core.stored import Stored


@dataclass(frozen=True)
class SparseRows(Stored):
    """Compressed sparse rows, with ascending columns in each row."""

    offsets: Int64s  # (rows + 1,)
    columns: Int32s
    values: Float32s
    width: int
    # (parents, shares): a hint that the parent of some later columns is the sum of their values times their shares.
    nesting: tuple[Array, Array] | None = None

    def __post_init__(self) -> None:
        conform(self, "offsets", np.int64, None)
        conform(self, "columns", np.int32, None)
        conform(self, "values", np.float32, len(self.columns))
        require(are_offsets(self.offsets, len(self.columns)), "SparseRows.offsets must rise from 0 to len(values)")
        ordered = _ascend(self.offsets, self.columns, self.width)
        require(ordered, f"SparseRows.columns must ascend in each row, without repeats, from 0 to below {self.width}")

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def nbytes(self) -> int:
        return self.columns.nbytes + self.values.nbytes

    @classmethod
    def from_dense(cls, matrix: Array) -> Self:
        rows, columns = np.nonzero(matrix)
        offsets = offsets_of(np.bincount(rows, minlength=len(matrix)))
        return cls(offsets, columns.astype(np.int32), matrix[rows, columns].astype(np.float32), matrix.shape[1])

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            parts[0].width,
            parts[0].nesting,
        )

    def take(self, rows: Array) -> Self:
        counts = np.diff(self.offsets)[rows]
        offsets = offsets_of(counts)
        entries = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], counts)
        return replace(self, offsets=offsets, columns=self.columns[entries], values=self.values[entries])

    def dense(self) -> Array:
        matrix = np.zeros((len(self), self.width), np.float32)
        matrix[np.repeat(np.arange(len(self)), np.diff(self.offsets)), self.columns] = self.values
        return matrix


@dataclass(frozen=True)
class ByteRows(Stored):
    """Row `i` is `values[i] * scales[i]`: a quarter of the memory of floats, and products that are fast and exact."""

    values: Array  # int8 (rows, width)
    scales: Float32s  # (rows,)

    def __post_init__(self) -> None:
        conform(self, "values", np.int8, None, None)
        conform(self, "scales", np.float32, len(self.values))

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    def __len__(self) -> int:
        return len(self.values)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes

    @classmethod
    def from_dense(cls, matrix: Array) -> Self:
        scales = (np.maximum(matrix.max(axis=1), -matrix.min(axis=1)) / 127).astype(np.float32)
        scaled = matrix / np.where(scales > 0, scales, 1)[:, None]
        return cls(np.rint(scaled, out=scaled).astype(np.int8), scales)

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        return cls(np.concatenate([part.values for part in parts]), np.concatenate([part.scales for part in parts]))

    def take(self, rows: Array) -> Self:
        return type(self)(self.values[rows], self.scales[rows])

    def dense(self) -> Array:
        return np.multiply(self.values, self.scales[:, None], dtype=np.float32)


type Rows = SparseRows | ByteRows


def stack(parts: Sequence[Rows]) -> Rows:
    """Join batches that one encoder made."""
    require(len({(type(part), part.width) for part in parts}) == 1, "all batches must be encoded at one width")
    return type(parts[0]).concatenate(parts)  # type: ignore[arg-type]


@compiled
def _ascend(offsets: Array, columns: Array, width: int) -> bool:
    faults = 0
    for row in range(len(offsets) - 1):
        own = columns[offsets[row] : offsets[row + 1]]
        for entry in range(len(own) - 1):
            faults += own[entry + 1] <= own[entry]
        faults += len(own) > 0 and (own[0] < 0 or own[-1] >= width)
    return faults == 0
