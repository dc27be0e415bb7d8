"""Exact products of byte matrices: the nearest word, and the product itself.

Integer arithmetic has no rounding, so every processor gives the same answer. `WIDTH` rows of one matrix lie side by
side in a panel, and meet four signed rows of the other at a time.
"""

import numpy as np

from sorf.core._vectors.dots import LEFT_TYPE, RIGHT_TYPE, WIDENS
from sorf.core._vectors.lanes import WIDTH, full, store
from sorf.core._vectors.panels import (
    fill_panel,
    four_rows,
    four_scores,
    keep_best,
    make_left,
    panels_for,
    store_winners,
    take_past_zeros,
)
from sorf.core._vectors.shortlists import search_shortlists, shortlists_pay
from sorf.core.arrays import Array, padded
from sorf.core.checks import require, require_bytes
from sorf.core.compiled import compiled

_SLAB = 4096  # a panel of this many columns stays in the level-2 cache, and cannot overflow int32
_SHIFTS = {np.dtype(np.uint8): -128, np.dtype(np.int8): 128}  # what flipping its sign bit adds to a byte


def nearest(points: Array, centres: Array) -> Array:
    """The index of the closest centre to each point by Euclidean distance; a tie goes to the lowest.

    Both are uint8, (n, d) and (k, d), with d at most 16,384.
    """
    require_bytes(points, centres.shape[1])
    # The nearest has the highest x·c - |c|² / 2. That half is rounded down, so odd norms must lose ties.
    norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
    order = np.argsort(norms & 1, kind="stable").astype(np.int32)
    order = np.resize(order, -(-len(order) // 4) * 4)  # a repeated centre never wins
    centres, starts = centres[order], -(norms[order] >> 1)
    found = np.full(len(points) + 1, norms.argmin(), np.int32)  # right for the zeros that are passed over
    done = search_shortlists(points, centres, starts, order, found) if shortlists_pay(points, centres) else 0
    if done < len(points):
        _search_all(points[done:], centres, starts, order, found[done:])
    return found[: len(points)]


def products(columns: Array, rows: Array, lower_only: bool = False) -> Array:
    """`rows @ columns.T` for int8 (m, d) and uint8 or int8 (n, d): int32 (m, n) if d is at most 4,096, else float64.

    With `lower_only`, entries above the diagonal may be left out.
    """
    require(columns.shape[1] == rows.shape[1], f"rows of {columns.shape[1]} values meet rows of {rows.shape[1]}")
    quads, signed, shift = padded(columns, 1, 4).view(np.int32), padded(rows, 4, 4), _shift_for(columns)
    part = np.zeros((len(signed), len(quads) + WIDTH), np.int32)
    sums: Array = part if signed.shape[1] <= _SLAB else np.zeros(part.shape)
    for start in range(0, signed.shape[1], _SLAB):
        slab = signed[:, start : start + _SLAB]
        _products(quads, start // 4, bool(shift), _as_right(slab), lower_only, *panels_for(slab), part)
        if sums is not part:
            sums += part
    sums = sums[: len(rows), : len(columns)]
    if shift:
        sums -= shift * rows.sum(axis=1, dtype=sums.dtype)[:, None]
    return sums


def _search_all(points: Array, centres: Array, starts: Array, order: Array, found: Array) -> None:
    """Taking 128 off the centres, so that they are signed, changes all of a point's scores alike."""
    points, signed = padded(points, 1, 4), padded((centres ^ 128).view(np.int8), 1, 4)
    if shift := _shift_for(points):
        starts = starts - shift * signed.sum(axis=1, dtype=np.int32)
    _search(points, bool(shift), _as_right(signed), starts, order, *panels_for(signed), found)


def _shift_for(matrix: Array) -> int:
    """What is added to each byte so that it fits the left side of `dot`. The caller takes it off the sums."""
    return 0 if matrix.dtype == (np.uint8 if WIDENS else LEFT_TYPE) else _SHIFTS[matrix.dtype]


def _as_right(signed: Array) -> Array:
    return np.ascontiguousarray(signed, RIGHT_TYPE).view(np.int32)


@compiled
def _search(
    points: Array, flip: bool, right: Array, starts: Array, order: Array, panel: Array, left: Array, found: Array
) -> None:
    places, winners = np.empty(WIDTH, np.int64), np.empty(WIDTH, np.int32)
    taken = np.zeros((WIDTH, points.shape[1]), np.uint8)
    point, quads = 0, taken.view(np.int32)
    while point < len(points):
        point = take_past_zeros(points, point, taken, places)
        fill_panel(quads, 0, 0, panel)
        make_left(panel, flip, left)
        best, winner = full(-(2**31), WIDTH), full(0, WIDTH)
        for row in range(0, len(right), 4):
            best, winner = keep_best(best, winner, four_scores(starts, left, right, row, len(left)), row)
        store(winners, 0, winner)
        store_winners(winners, order, places, found)


@compiled
def _products(
    quads: Array, first_quad: int, flip: bool, right: Array, lower_only: bool, panel: Array, left: Array, out: Array
) -> None:
    stride = out.shape[1]
    for first in range(0, len(quads), WIDTH):
        fill_panel(quads, first, first_quad, panel)
        make_left(panel, flip, left)
        for row in range(first if lower_only else 0, len(right), 4):
            zero = full(0, WIDTH)
            a, b, c, d = four_rows(zero, zero, zero, zero, left, right, row, len(left))
            store(out, row * stride + first, a)
            store(out, (row + 1) * stride + first, b)
            store(out, (row + 2) * stride + first, c)
            store(out, (row + 3) * stride + first, d)
