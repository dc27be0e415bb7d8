"""Kernels between the training images (the support) and others. Every matrix here is (support, images).

    linear        x·y
    polynomial    (x·y)^exponent, keeping the sign
    intersection  Σ min(x, y)
    chi2          exp(−d / mean training d),  d = Σ (x − y)² / (x + y)

Min-max scaling is WEKA's: fitted on the support; other values are not clipped, and a constant column becomes 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from sorf.classifiers.sparse_sums import HARMONIC, MINIMUM, PRODUCT, pair_sums
from sorf.classifiers.sparse_support import Support, arrange
from sorf.core._vectors.byte_products import products
from sorf.core.arrays import Array
from sorf.core.checks import conform, require
from sorf.core.compiled import compiled
from sorf.core.ending import Encoding
from sorf.core.errors import SorfError
from sorf.core.rows import ByteRows, Rows, SparseRows
from sorf.core.stored import Stored

type KernelName = Literal["linear", "polynomial", "intersection", "chi2"]

_TERMS = {"linear": PRODUCT, "polynomial": PRODUCT, "intersection": MINIMUM, "chi2": HARMONIC}
_MOST_IMAGES = 25_000
_MOST_DENSE_BYTES = 8 * 10**9


def kernel_bytes(images: int, encodings: Sequence[Encoding], held_kernels: int) -> int:
    """What the encodings and their kernels take."""
    if images > _MOST_IMAGES:
        raise SorfError(
            f"a kernel on {images:,} training images is past the limit of {_MOST_IMAGES:,}; "
            "use 'classifier: ridge', train on fewer (splits.train), or without augment"
        )
    dense = images * sum(encoding.width for encoding in encodings if encoding.dense)
    if dense > _MOST_DENSE_BYTES:
        raise SorfError(
            f"the encodings of {images:,} training images would take {dense / 1e9:.0f} GB, past the limit of "
            f"{_MOST_DENSE_BYTES // 10**9} GB; use fewer words (codebook.size), cells or images"
        )
    return 2 * dense + (16 + 4 * held_kernels) * images**2


@dataclass(frozen=True)
class Kernel(Stored):
    name: KernelName
    exponent: float
    support: Rows  # already scaled
    low: Array  # what min-max scaling subtracts from each column
    scale: Array  # and then multiplies it by
    mean_distance: float = 1.0

    def __post_init__(self) -> None:
        for field in ("low", "scale"):
            conform(self, field, np.float32, self.support.width if isinstance(self.support, SparseRows) else 0)

    @classmethod
    def unscaled(cls, name: KernelName, exponent: float, support: Rows) -> Self:
        width = support.width if isinstance(support, SparseRows) else 0
        return cls(name, exponent, support, np.zeros(width, np.float32), np.ones(width, np.float32))

    @classmethod
    def fit(cls, name: KernelName, exponent: float, min_max: bool, rows: Rows) -> tuple[Self, Array]:
        """The kernel, and its matrix on the training rows."""
        if (min_max or _TERMS[name] != PRODUCT) and (isinstance(rows, ByteRows) or rows.values.min(initial=0) < 0):
            raise SorfError("the encoder gives no histogram; use a linear or polynomial kernel with 'scaling: none'")
        kernel = cls.unscaled(name, exponent, rows)
        if min_max:
            assert isinstance(rows, SparseRows)
            values = _fit_min_max(rows.columns, rows.values, len(rows), kernel.low, kernel.scale)
            nesting = rows.nesting and _scaled_nesting(*rows.nesting, kernel.scale)
            kernel = replace(kernel, support=replace(rows, values=values, nesting=nesting))
        sums = kernel._sums(rows, lower_only=True)
        mirror_lower(sums)
        if not np.isfinite(sums.diagonal()).all():
            raise SorfError("the encoder gives values that are NaN or infinite")
        if name == "chi2":
            mean = float(sums.sum(dtype=np.float64)) / max(len(rows) * (len(rows) - 1), 1)
            kernel = replace(kernel, mean_distance=max(mean, 1e-12))
        return kernel, kernel._finish(sums)

    def against(self, rows: Rows) -> Array:
        alike = type(rows) is type(self.support) and rows.width == self.support.width
        require(alike, f"encodings of {rows.width} dimensions meet training images of {self.support.width}")
        return self._finish(self._sums(rows, lower_only=False))

    @cached_property
    def _arranged(self) -> Support:
        assert isinstance(self.support, SparseRows)
        return arrange(self.support if _TERMS[self.name] == PRODUCT else replace(self.support, nesting=None))

    def _sums(self, rows: Rows, lower_only: bool) -> Array:
        if isinstance(rows, ByteRows) or isinstance(self.support, ByteRows):
            assert isinstance(rows, ByteRows) and isinstance(self.support, ByteRows)
            return _dot_products(self.support, rows, lower_only)
        sums = pair_sums(self._arranged, rows, _TERMS[self.name], self.low, self.scale, lower_only)
        if self.name == "chi2":  # (x − y)² / (x + y) = x + y − 4 x y / (x + y)
            sums = np.maximum(_row_sums(self.support)[:, None] + _row_sums(rows) - 4 * sums, 0)
        return sums

    def _finish(self, sums: Array) -> Array:
        if self.name == "polynomial":
            return np.copysign(np.abs(sums) ** self.exponent, sums)
        return np.exp(sums / -self.mean_distance) if self.name == "chi2" else sums


def centred(gram: Array, means: Array) -> Array:
    """The linear kernel of the encodings less their mean, given the means of its rows."""
    gram = gram - means.astype(np.float32)
    gram -= (means - means.mean()).astype(np.float32)[:, None]
    return gram


def _dot_products(support: ByteRows, rows: ByteRows, lower_only: bool) -> Array:
    exact = products(rows.values, support.values, lower_only)
    return np.asarray(exact * support.scales[:, None] * rows.scales, np.float32)


def _scaled_nesting(parents: Array, shares: Array, scale: Array) -> tuple[Array, Array]:
    return parents, np.divide(shares * scale[parents], scale, out=np.zeros_like(shares), where=scale > 0)


def _row_sums(rows: SparseRows) -> Array:
    owners = np.repeat(np.arange(len(rows)), np.diff(rows.offsets))
    return np.bincount(owners, rows.values, len(rows)).astype(np.float32)


@compiled
def mirror_lower(matrix: Array) -> None:
    """Copy the lower triangle onto the upper, in strips that stay in the cache."""
    for first in range(0, len(matrix), 16):
        for row in range(first + 1, len(matrix)):
            for column in range(first, min(first + 16, row)):
                matrix[column, row] = matrix[row, column]


@compiled
def _fit_min_max(columns: Array, values: Array, rows: int, low: Array, scale: Array) -> Array:
    """Fill `low` and `scale`, and return the scaled values. A column with a zero in it has `low` 0, so zeros stay."""
    high, filled = np.zeros_like(low), np.zeros(len(low), np.int32)
    low.fill(np.inf)
    for entry in range(len(columns)):
        column = np.uintp(columns[entry])
        low[column], high[column] = min(low[column], values[entry]), max(high[column], values[entry])
        filled[column] += 1
    for at in range(len(low)):
        low[at] = low[at] if filled[at] == rows else 0
        scale[at] = 1 / (high[at] - low[at]) if high[at] > low[at] else 0
    scaled = np.empty_like(values)
    for entry in range(len(columns)):
        column = np.uintp(columns[entry])
        scaled[entry] = (values[entry] - low[column]) * scale[column]
    return scaled
