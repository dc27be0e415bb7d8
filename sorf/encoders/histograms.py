"""Counts of each word in each cell of a layout. Column `cell × words + word` holds one count."""

from typing import Literal

import numpy as np

from sorf.core._vectors.lanes import load, lowest_bit, nonzero_bits
from sorf.core.arrays import Array, aligned_zeros
from sorf.core.compiled import compiled, inlined
from sorf.core.points import Words
from sorf.core.rows import SparseRows
from sorf.core.stage import parameter
from sorf.encoders.base import Encoder
from sorf.encoders.layouts import Cells, LogPolarCells, PyramidCells, WholeCells

_NORMALIZATIONS = "none", "image", "cell", "word"
_IMAGE, _CELL, _WORD = 1, 2, 3
_WIDEST_NESTING = 2**16  # beyond this, rows are too sparse to gain by it


class Histogram(Cells, Encoder):
    normalize: Literal["image", "cell", "word", "none"] = parameter(
        "image", "Divide each count by the total of its image, of its cell, or of its word"
    )

    def encode(self, words: Words) -> SparseRows:
        return self.count(words, words.weights)

    def count(self, words: Words, point_weights: Array | None) -> SparseRows:
        """An image's total is the sum of its `point_weights`, or without them the number of its points."""
        features, cell_weights = words.features, self.cell_weights()
        cells, width = self.locate(features), len(cell_weights) * words.size
        most = min(len(features) * width, len(cells) * words.ids.size)
        offsets, columns, values = np.zeros_like(features.offsets), np.empty(most, np.int32), np.empty(most, np.float32)
        table = aligned_zeros((width + 64,), np.float32)
        normalize = _NORMALIZATIONS.index(self.normalize)
        _count(features.offsets, cells, words.ids, words.weights, words.size, table, offsets, columns, values)
        _normalize(features.offsets, point_weights, words.size, cell_weights, normalize, offsets, columns, values)
        columns, values = columns[: offsets[-1]].copy(), values[: offsets[-1]].copy()
        return SparseRows(offsets, columns, values, width, _nesting(self, words.size))

    def width(self, words: int, length: int) -> int:
        return len(self.cell_weights()) * words


class BagOfWords(WholeCells, Histogram):
    """One histogram of the words in the whole image."""

    name = "bow"


class Pyramid(PyramidCells, Histogram):
    """Spatial pyramid matching: a histogram for each cell of each level."""

    name = "pyramid"


class LogPolar(LogPolarCells, Histogram):
    """Log-polar histograms. Zhang's "shapes" are normalised by `image`, and his "histogram" by `cell`."""

    name = "log_polar"


def _nesting(encoder: Histogram, words: int) -> tuple[Array, Array] | None:
    cells, weights = encoder.parents(), encoder.cell_weights()
    if cells is None or encoder.normalize == "cell" or len(cells) * words > _WIDEST_NESTING:
        return None
    parents = np.where(cells[:, None] < 0, -1, cells[:, None] * words + np.arange(words))
    return parents.ravel().astype(np.int32), np.repeat(weights[cells] / weights, words)


@inlined
def _drain(table: Array, columns: Array, values: Array, filled: int) -> int:
    """Move the table's counts to the end of the sparse rows."""
    for block in range(0, len(table) - 64, 64):
        bits = nonzero_bits(load(table, block, 64))
        while bits:
            column, end = np.uintp(block + lowest_bit(bits)), np.uintp(filled)
            columns[end], values[end], table[column] = column, table[column], 0
            filled += 1
            bits &= bits - np.uint64(1)
    return filled


@compiled
def _count(
    points: Array,
    cells: Array,
    ids: Array,
    weights: Array | None,
    size: int,
    table: Array,
    offsets: Array,
    columns: Array,
    values: Array,
) -> None:
    for image in range(len(points) - 1):
        for choice in range(ids.shape[1]):
            for point in range(np.uintp(points[image]), np.uintp(points[image + 1])):
                word, weight = ids[point, choice], np.float32(1) if weights is None else weights[point, choice]
                if word >= 0:
                    for grid in range(len(cells)):
                        if cells[grid, point] >= 0:
                            table[np.uintp(cells[grid, point] * size + word)] += weight
        offsets[image + 1] = _drain(table, columns, values, offsets[image])


@compiled
def _normalize(
    points: Array,
    point_weights: Array | None,
    size: int,
    cell_weights: Array,
    normalize: int,
    offsets: Array,
    columns: Array,
    values: Array,
) -> None:
    word_totals = np.zeros(size, np.float32)
    for image in range(len(points) - 1):
        first, last = points[image], points[image + 1]
        where, counts = columns[offsets[image] : offsets[image + 1]], values[offsets[image] : offsets[image + 1]]
        total = np.float32(1)
        if normalize == _IMAGE:
            total = np.float32(last - first) if point_weights is None else point_weights[first:last].sum()
        elif normalize == _WORD:
            word_totals.fill(0)
            for entry in range(len(where)):
                word_totals[where[entry] % size] += counts[entry]
            for entry in range(len(where)):
                counts[entry] /= word_totals[where[entry] % size]
        start = np.uintp(0)
        for cell in range(len(cell_weights)):
            stop, in_cell = start, np.float32(0)
            while stop < len(where) and where[stop] < (cell + 1) * size:
                in_cell += counts[stop]
                stop += np.uintp(1)
            factor = cell_weights[cell] / (in_cell if normalize == _CELL else total)
            for entry in range(start, stop):
                counts[entry] *= factor
            start = stop
