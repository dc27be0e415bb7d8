"""Exact products of byte matrices: the nearest word, and the product itself.

Integer arithmetic has no rounding, so every processor gives the same answer. Rows are read four bytes at a time;
`WIDTH` unsigned rows lie side by side in the lanes, and meet four signed rows at a time.
"""

import numpy as np

from sorf.core.arrays import Array, aligned_zeros, padded
from sorf.core.compiled import compiled, inlined
from sorf.core.simd import WIDTH, Lanes, dot4, full, load, minimum, store, transpose16, where_less

_SIGN_BITS = 0x80808080
_PANEL_QUADS = 1024  # a panel of this many four-byte columns stays in the level-2 cache, and cannot overflow int32


def nearest(points: Array, centres: Array) -> Array:
    """The index of the closest centre to each point by Euclidean distance; a tie goes to the lowest.

    Both are uint8, (n, d) and (k, d), with d at most 16,384.
    """
    # |x - c|² = |c|² - 2 x·(c - 128) + terms without c
    wide = centres.astype(np.int32)
    signed = padded((wide - 128).astype(np.int8), 4, 4)
    norms = np.full(len(signed), np.iinfo(np.int32).max, np.int32)
    norms[: len(centres)] = np.einsum("ij,ij->i", wide, wide)
    found = np.empty(len(points) + WIDTH, np.int32)
    quads = padded(points, 1, 4).view(np.int32)
    _nearest(quads, signed.view(np.int32), norms, aligned_zeros((quads.shape[1], WIDTH), np.int32), found)
    return found[: len(points)]


def products(columns: Array, rows: Array, lower_only: bool = False) -> Array:
    """`rows @ columns.T` for int8 (m, d) and uint8 or int8 (n, d): int32 (m, n) if d is at most 4,096, else float64.

    With `lower_only`, entries above the diagonal may be left out.
    """
    quads, signed = padded(columns, 1, 4).view(np.int32), padded(rows, 4, 4).view(np.int32)
    flip = _SIGN_BITS if columns.dtype == np.int8 else 0  # adds 128 to each byte, which is taken off at the end
    panel = aligned_zeros((min(_PANEL_QUADS, quads.shape[1]), WIDTH), np.int32)
    part = np.zeros((len(signed), len(quads) + WIDTH), np.int32)
    sums = part if quads.shape[1] <= _PANEL_QUADS else np.zeros(part.shape)
    for start in range(0, quads.shape[1], _PANEL_QUADS):
        _products(quads, flip, signed, start, lower_only, panel, part)
        if sums is not part:
            sums += part
    sums = sums[: len(rows), : len(columns)]
    if flip:
        sums -= 128 * rows.sum(axis=1, dtype=sums.dtype)[:, None]
    return sums


@compiled
def _fill_panel(quads: Array, first_row: int, first_quad: int, count: int, panel: Array) -> None:
    rows, stride = min(WIDTH, len(quads) - first_row), quads.shape[1]
    in_blocks = count // 16 * 16 if rows == WIDTH else 0
    for lane in range(0, WIDTH, 16):
        for quad in range(0, in_blocks, 16):
            transpose16(
                quads, (first_row + lane) * stride + first_quad + quad, stride, panel, quad * WIDTH + lane, WIDTH
            )
    for quad in range(in_blocks, count):
        for lane in range(rows):
            panel[quad, lane] = quads[first_row + lane, first_quad + quad]


@inlined
def _four_rows(panel: Array, signed: Array, row: int, first_quad: int, count: int) -> tuple[Lanes, ...]:
    a = b = c = d = full(0, WIDTH)
    for quad in range(count):
        lanes, column = load(panel, quad * WIDTH, WIDTH), np.uintp(first_quad + quad)
        a = dot4(a, lanes, signed[row, column])
        b = dot4(b, lanes, signed[row + 1, column])
        c = dot4(c, lanes, signed[row + 2, column])
        d = dot4(d, lanes, signed[row + 3, column])
    return a, b, c, d


@inlined
def _closer(best: Lanes, winner: Lanes, product: Lanes, norms: Array, index: int) -> tuple[Lanes, Lanes]:
    distance = norms[index] - (product + product)
    return minimum(distance, best), where_less(distance, best, index, winner)


@compiled
def _nearest(quads: Array, signed: Array, norms: Array, panel: Array, found: Array) -> None:
    count = quads.shape[1]
    for first in range(0, len(quads), WIDTH):
        _fill_panel(quads, first, 0, count, panel)
        best, winner = full(2**31 - 1, WIDTH), full(0, WIDTH)
        for row in range(0, len(signed), 4):
            a, b, c, d = _four_rows(panel, signed, row, 0, count)
            best, winner = _closer(best, winner, a, norms, row)
            best, winner = _closer(best, winner, b, norms, row + 1)
            best, winner = _closer(best, winner, c, norms, row + 2)
            best, winner = _closer(best, winner, d, norms, row + 3)
        store(found, first, winner)


@compiled
def _products(
    quads: Array, flip: int, signed: Array, first_quad: int, lower_only: bool, panel: Array, out: Array
) -> None:
    count, stride = min(len(panel), quads.shape[1] - first_quad), out.shape[1]
    for first in range(0, len(quads), WIDTH):
        _fill_panel(quads, first, first_quad, count, panel)
        flat = panel.reshape(-1)
        for item in range(len(flat) if flip else 0):
            flat[item] ^= flip
        for row in range(first if lower_only else 0, len(signed), 4):
            a, b, c, d = _four_rows(panel, signed, row, first_quad, count)
            store(out, row * stride + first, a)
            store(out, (row + 1) * stride + first, b)
            store(out, (row + 2) * stride + first, c)
            store(out, (row + 3) * stride + first, d)
