"""Σ term(x, y) over the columns, for every pair of rows of two sparse matrices, where term(0, y) = 0.

Some columns of `_PANEL` images are spread out densely, image by image in the lanes. Each stored value of a
support row then meets all of those images at once, so the cost follows the support's non-zero count.
"""

import numpy as np

from sorf.core.arrays import Array, aligned_zeros
from sorf.core.compiled import compiled, inlined
from sorf.core.rows import SparseRows
from sorf.core.simd import WIDTH, Lanes, full, load, minimum, multiply_add, store

PRODUCT, MINIMUM, HARMONIC = range(3)  # x y; min(x, y); x y / (x + y)

_PANEL = 128 if WIDTH == 64 else 32
_COLUMNS, _COLUMNS_IF_FULL = 1024, 64  # the panel stays in the level-2 cache or, if that pays, in level 1


def pair_sums(support: SparseRows, images: SparseRows, term: int, low: Array, scale: Array, lower_only: bool) -> Array:
    """float32 (support, images). Each value y of `images`, also a zero, counts as (y − low) × scale of its column.

    With `lower_only`, entries above the diagonal may be left out.
    """
    panels = -(-len(images) // _PANEL)
    sums = aligned_zeros((len(support), panels * _PANEL), np.float32)
    columns = _COLUMNS_IF_FULL if 2 * len(support.values) > len(support) * support.width else _COLUMNS
    scratch = aligned_zeros((columns, _PANEL), np.float32), aligned_zeros((len(support), _PANEL), np.float32)
    left, right = ((rows.offsets, rows.columns, rows.values) for rows in (support, images))
    _pair_sums(*left, *right, term, low, scale, lower_only, *scratch, sums)
    return sums[:, : len(images)]


@inlined
def _add_terms(sums: Lanes, panel: Array, first: int, columns: Array, values: Array, term: int) -> Lanes:
    if term == PRODUCT:
        for entry in range(len(columns)):
            sums = multiply_add(load(panel, (columns[entry] - first) * _PANEL, _PANEL), values[entry], sums)
    elif term == MINIMUM:
        for entry in range(len(columns)):
            sums = sums + minimum(load(panel, (columns[entry] - first) * _PANEL, _PANEL), values[entry])
    else:
        for entry in range(len(columns)):
            others = load(panel, (columns[entry] - first) * _PANEL, _PANEL)
            sums = sums + others * values[entry] / (others + values[entry])
    return sums


@compiled
def _block_ends(offsets: Array, columns: Array, blocks: int, span: int) -> Array:
    """(blocks + 1, rows): where each row's entries for each block of columns start."""
    ends = np.empty((blocks + 1, len(offsets) - 1), np.int64)
    for row in range(len(offsets) - 1):
        entry = offsets[row]
        for block in range(blocks + 1):
            while entry < offsets[row + 1] and columns[np.uintp(entry)] < block * span:
                entry += 1
            ends[block, row] = entry
    return ends


@compiled
def _pair_sums(
    offsets: Array,
    columns: Array,
    values: Array,
    image_offsets: Array,
    image_columns: Array,
    image_values: Array,
    term: int,
    low: Array,
    scale: Array,
    lower_only: bool,
    panel: Array,
    running: Array,
    sums: Array,
) -> None:
    span, images = len(panel), len(image_offsets) - 1
    blocks = -(-len(low) // span)
    ends, image_ends = (
        _block_ends(offsets, columns, blocks, span),
        _block_ends(image_offsets, image_columns, blocks, span),
    )
    for first_image in range(0, images, _PANEL):
        rows = range(first_image if lower_only else 0, len(running))
        for block in range(blocks):
            first = block * span
            for column in range(first, min(first + span, len(low))):
                store(panel, (column - first) * _PANEL, full(-low[column] * scale[column], _PANEL))
            for lane in range(min(_PANEL, images - first_image)):
                for entry in range(image_ends[block, first_image + lane], image_ends[block + 1, first_image + lane]):
                    at = np.uintp(image_columns[np.uintp(entry)])
                    panel[at - np.uintp(first), lane] = (image_values[np.uintp(entry)] - low[at]) * scale[at]
            for row in rows:
                start, stop = ends[block, row], ends[block + 1, row]
                so_far = load(running, row * _PANEL, _PANEL) if block else full(0.0, _PANEL)
                so_far = _add_terms(so_far, panel, first, columns[start:stop], values[start:stop], term)
                if block + 1 < blocks:
                    store(running, row * _PANEL, so_far)
                else:
                    store(sums, row * sums.shape[1] + first_image, so_far)
