"""Exact products of byte matrices: the nearest word, and the product itself.

Integer arithmetic has no rounding, so every processor gives the same answer. Rows are read four bytes at a time;
`WIDTH` unsigned rows lie side by side in the lanes, and meet four signed rows at a time.
"""

import numpy as np

from sorf.core._vectors.lanes import WIDTH, Lanes, dot4, full, load, maximum, store, transpose16, where_less
from sorf.core.arrays import Array, aligned_zeros, padded
from sorf.core.checks import require, require_bytes
from sorf.core.compiled import compiled, inlined

_SIGN_BITS = 0x80808080
_PANEL_QUADS = 1024  # a panel of this many four-byte columns stays in the level-2 cache, and cannot overflow int32


def nearest(points: Array, centres: Array) -> Array:
    """The index of the closest centre to each point by Euclidean distance; a tie goes to the lowest.

    Both are uint8, (n, d) and (k, d), with d at most 16,384.
    """
    require_bytes(points, centres.shape[1])
    # The nearest has the highest x·(c - 128) - |c|² / 2. That half is rounded down, so odd norms must lose ties.
    norms = np.einsum("ij,ij->i", centres, centres, dtype=np.int32)
    order = np.argsort(norms & 1, kind="stable").astype(np.int32)
    order = np.resize(order, -(-len(order) // 4) * 4)  # a repeated centre never wins
    signed = padded((centres[order] ^ 128).view(np.int8), 1, 4)
    found = np.full(len(points) + WIDTH, norms.argmin(), np.int32)
    quads = padded(points, 1, 4).view(np.int32)
    panel = aligned_zeros((quads.shape[1], WIDTH), np.int32)
    _nearest(quads, signed.view(np.int32), -(norms[order] >> 1), order, panel, found)
    return found[: len(points)]


def products(columns: Array, rows: Array, lower_only: bool = False) -> Array:
    """`rows @ columns.T` for int8 (m, d) and uint8 or int8 (n, d): int32 (m, n) if d is at most 4,096, else float64.

    With `lower_only`, entries above the diagonal may be left out.
    """
    require(columns.shape[1] == rows.shape[1], f"rows of {columns.shape[1]} values meet rows of {rows.shape[1]}")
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
def _fill_lanes(quads: Array, first_row: int, first_quad: int, count: int, panel: Array, first_lane: int) -> None:
    """Lay 16 rows, or as many as are left, side by side."""
    rows, stride = min(16, len(quads) - first_row), quads.shape[1]
    in_blocks = count // 16 * 16 if rows == 16 else 0
    for quad in range(0, in_blocks, 16):
        transpose16(quads, first_row * stride + first_quad + quad, stride, panel, quad * WIDTH + first_lane, WIDTH)
    for quad in range(in_blocks, count):
        for lane in range(rows):
            panel[quad, first_lane + lane] = quads[first_row + lane, first_quad + quad]


@compiled
def _past_zeros(quads: Array, row: int) -> int:
    """The first row from here on that is not all zeros."""
    while row < len(quads) and quads[row, 0] == 0:
        bits = 0
        for quad in range(quads.shape[1]):
            bits |= quads[row, quad]
        if bits:
            break
        row += 1
    return row


@inlined
def _four_rows(
    a: Lanes, b: Lanes, c: Lanes, d: Lanes, panel: Array, signed: Array, row: int, first_quad: int, count: int
) -> tuple[Lanes, ...]:
    for quad in range(count):
        lanes, column = load(panel, quad * WIDTH, WIDTH), np.uintp(first_quad + quad)
        a = dot4(a, lanes, signed[row, column])
        b = dot4(b, lanes, signed[row + 1, column])
        c = dot4(c, lanes, signed[row + 2, column])
        d = dot4(d, lanes, signed[row + 3, column])
    return a, b, c, d


@inlined
def _closer(best: Lanes, winner: Lanes, score: Lanes, index: int) -> tuple[Lanes, Lanes]:
    return maximum(score, best), where_less(best, score, index, winner)


@compiled
def _nearest(quads: Array, signed: Array, starts: Array, order: Array, panel: Array, found: Array) -> None:
    """Runs of zeros, which plain backgrounds give, are passed over: `found` holds their word already."""
    count, point = quads.shape[1], 0
    firsts, winners = np.empty(WIDTH // 16, np.int64), np.empty(WIDTH, np.int32)
    while point < len(quads):
        for group in range(len(firsts)):
            firsts[group] = _past_zeros(quads, point)
            _fill_lanes(quads, firsts[group], 0, count, panel, 16 * group)
            point = firsts[group] + 16
        best, winner = full(-(2**31), WIDTH), full(0, WIDTH)
        for row in range(0, len(signed), 4):
            a, b = full(starts[row], WIDTH), full(starts[row + 1], WIDTH)
            c, d = full(starts[row + 2], WIDTH), full(starts[row + 3], WIDTH)
            a, b, c, d = _four_rows(a, b, c, d, panel, signed, row, 0, count)
            best, winner = _closer(best, winner, a, order[row])
            best, winner = _closer(best, winner, b, order[row + 1])
            best, winner = _closer(best, winner, c, order[row + 2])
            best, winner = _closer(best, winner, d, order[row + 3])
        store(winners, 0, winner)
        for group in range(len(firsts)):
            store(found, firsts[group], load(winners, 16 * group, 16))


@compiled
def _products(
    quads: Array, flip: int, signed: Array, first_quad: int, lower_only: bool, panel: Array, out: Array
) -> None:
    count, stride = min(len(panel), quads.shape[1] - first_quad), out.shape[1]
    for first in range(0, len(quads), WIDTH):
        for lane in range(0, WIDTH, 16):
            _fill_lanes(quads, first + lane, first_quad, count, panel, lane)
        flat = panel.reshape(-1)
        for item in range(len(flat) if flip else 0):
            flat[item] ^= flip
        for row in range(first if lower_only else 0, len(signed), 4):
            zero = full(0, WIDTH)
            a, b, c, d = _four_rows(zero, zero, zero, zero, panel, signed, row, first_quad, count)
            store(out, row * stride + first, a)
            store(out, (row + 1) * stride + first, b)
            store(out, (row + 2) * stride + first, c)
            store(out, (row + 3) * stride + first, d)
