"""Σ term(x, y) over the columns, for every pair of rows of two sparse matrices, where term(0, y) = 0.

A block of columns of `PANEL` images is spread out densely, image by image in the lanes. Each stored value of a
support row then meets all of those images at once, so the cost follows the support's non-zero count.

Where a column p is the sum of others, x_p y_p = Σ x_c (share_c y_p). So y_p is added to those columns of the panel,
and the support needs no x_p. That halves the work for a spatial pyramid.
"""

from typing import NamedTuple

import numpy as np

from sorf.classifiers.sparse_support import BLOCK, PANEL, TILE, Support
from sorf.core._vectors.lanes import Lanes, full, load, minimum, multiply_add, store
from sorf.core.arrays import Array, aligned_zeros
from sorf.core.compiled import compiled
from sorf.core.rows import SparseRows

PRODUCT, MINIMUM, HARMONIC = range(3)  # x y; min(x, y); x y / (x + y)

_BAND = 4  # tiles, whose running sums fit in the level-2 cache


class _Images(NamedTuple):
    offsets: Array
    columns: Array
    values: Array
    low: Array
    scale: Array


class _Scratch(NamedTuple):
    panel: Array  # a block of columns
    coarse: Array  # the columns that are parents
    running: Array  # the sums of a band of rows


def pair_sums(support: Support, images: SparseRows, term: int, low: Array, scale: Array, lower_only: bool) -> Array:
    """float32 (support, images). Each value y of `images`, also a zero, counts as (y − low) × scale of its column.

    With `lower_only`, entries above the diagonal may be left out.
    """
    # The extra 16 keep a column's values from all falling into one set of the cache.
    sums = np.zeros((support.rows, -(-len(images) // PANEL) * PANEL + 16), np.float32)
    heights = BLOCK + 1, support.parents.max(initial=-1) + 1, min(_BAND * TILE, support.rows)
    scratch = _Scratch(*(aligned_zeros((height, PANEL), np.float32) for height in heights))
    _pair_sums(
        support, _Images(images.offsets, images.columns, images.values, low, scale), term, lower_only, scratch, sums
    )
    return sums[:, : len(images)]


@compiled
def _spread(cursors: Array, ends: Array, images: _Images, block: range, panel: Array) -> None:
    """Fill the panel with a block of each image's values, and move the images' cursors past them."""
    _, columns, values, low, scale = images
    for column in block:
        store(panel, (column - block.start) * PANEL, full(-low[column] * scale[column], PANEL))
    for lane in range(len(ends)):
        entry = np.uintp(cursors[lane])
        while entry < ends[lane] and columns[entry] < block.stop:
            at = np.uintp(columns[entry])
            panel[at - np.uintp(block.start), lane] = (values[entry] - low[at]) * scale[at]
            entry += np.uintp(1)
        cursors[lane] = entry


@compiled
def _add_parents(parents: Array, shares: Array, block: range, coarse: Array, panel: Array) -> None:
    for column in block:
        lanes = load(panel, (column - block.start) * PANEL, PANEL)
        if parents[column] >= 0:
            lanes = multiply_add(load(coarse, parents[column] * PANEL, PANEL), shares[column], lanes)
            store(panel, (column - block.start) * PANEL, lanes)
        if column < len(coarse):
            store(coarse, column * PANEL, lanes)


@compiled
def _add_term(sums: Lanes, others: Lanes, value: float, term: int) -> Lanes:
    if term == PRODUCT:
        return multiply_add(others, value, sums)
    if term == MINIMUM:
        return sums + minimum(others, value)
    return sums + others * value / (others + value)


@compiled
def _add_tile(pairs: Array, places: Array, values: Array, term: int, panel: Array, running: Array) -> None:
    entry, one = np.uintp(0), np.uintp(1)
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0] * PANEL, pairs[pair, 1] * PANEL
        a, b = load(running, first, PANEL), load(running, second, PANEL)
        for _ in range(pairs[pair, 2]):
            a = _add_term(a, load(panel, places[entry], PANEL), values[entry], term)
            b = _add_term(b, load(panel, places[entry + one], PANEL), values[entry + one], term)
            entry += one + one
        store(running, first, a)
        store(running, second, b)


@compiled
def _pair_sums(support: Support, images: _Images, term: int, lower_only: bool, scratch: _Scratch, sums: Array) -> None:
    starts, pairs, places, values, parents, shares, _ = support
    panel, coarse, running = scratch
    blocks, tiles, _ = starts.shape
    for first_image in range(0, len(images.offsets) - 1, PANEL):
        ends = images.offsets[first_image + 1 : first_image + PANEL + 1]
        for band in range(first_image // TILE if lower_only else 0, tiles, _BAND):
            cursors = images.offsets[first_image:][: len(ends)].copy()
            for block in range(blocks):
                columns = range(block * BLOCK, min((block + 1) * BLOCK, len(images.low)))
                _spread(cursors, ends, images, columns, panel)
                if len(coarse):
                    _add_parents(parents, shares, columns, coarse, panel)
                for tile in range(band, min(band + _BAND, tiles)):
                    pair, end, entry = starts[block, tile]
                    _add_tile(
                        pairs[pair:end], places[entry:], values[entry:], term, panel, running[(tile - band) * TILE :]
                    )
            for row in range(min(len(running), len(sums) - band * TILE)):
                store(sums, (band * TILE + row) * sums.shape[1] + first_image, load(running, row * PANEL, PANEL))
                store(running, row * PANEL, full(0.0, PANEL))
