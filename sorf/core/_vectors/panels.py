"""A panel holds `WIDTH` rows of a byte matrix side by side: each int32 lane has a quad, four bytes, of one row."""

import numpy as np

from sorf.core._vectors.dots import WIDENS, dot
from sorf.core._vectors.lanes import WIDTH, Lanes, full, load, maximum, store, transpose16, where_less
from sorf.core.arrays import Array, aligned_zeros
from sorf.core.compiled import compiled, inlined

_SIGN_BITS = 0x80808080


@compiled
def fill_panel(quads: Array, first_row: int, first_quad: int, panel: Array) -> None:
    """Lay `WIDTH` rows, or as many as are left, side by side."""
    stride = quads.shape[1]
    for lane in range(0, WIDTH, 16):
        row = first_row + lane
        rows = min(16, len(quads) - row)
        in_blocks = len(panel) // 16 * 16 if rows == 16 else 0
        for quad in range(0, in_blocks, 16):
            transpose16(quads, row * stride + first_quad + quad, stride, panel, quad * WIDTH + lane, WIDTH)
        for quad in range(in_blocks, len(panel)):
            for offset in range(rows):
                panel[quad, lane + offset] = quads[row + offset, first_quad + quad]


@inlined
def take_past_zeros(points: Array, row: int, taken: Array, places: Array) -> int:
    """Copy the next `WIDTH` rows that are not the zeros which plain backgrounds give. Returns the next row.

    `places` receives the row of each, and `len(points)` for the lanes that are left over.
    """
    lane = 0
    while lane < WIDTH and row < len(points):
        bits = np.uint8(0)
        for column in range(points.shape[1]):
            taken[np.uintp(lane), column] = value = points[np.uintp(row), column]
            bits = np.uint8(bits | value)
        if bits:
            places[lane] = row
            lane += 1
        row += 1
    places[lane:] = len(points)
    return row


def panels_for(matrix: Array) -> tuple[Array, Array]:
    """A panel for the bytes, and one for the left side of `dot`, which is the same unless bytes are widened."""
    panel = aligned_zeros((matrix.shape[1] // 4, WIDTH), np.int32)
    return panel, aligned_zeros((2 * len(panel), WIDTH), np.int32) if WIDENS else panel


@inlined
def make_left(panel: Array, flip: bool, left: Array) -> None:
    """Turn the panel's bytes into the left side of `dot`, with their sign bits flipped if asked."""
    for quad in range(len(panel) if flip or WIDENS else 0):
        lanes = load(panel, quad * WIDTH, WIDTH) ^ (_SIGN_BITS if flip else 0)
        if WIDENS:
            store(left, 2 * quad * WIDTH, (lanes & 0xFF) + (lanes & 0xFF00) * 256)
            store(left, (2 * quad + 1) * WIDTH, ((lanes >> 16) & 0xFF) + ((lanes >> 8) & 0xFF0000))
        else:
            store(left, quad * WIDTH, lanes)


@inlined
def four_rows(
    a: Lanes, b: Lanes, c: Lanes, d: Lanes, left: Array, right: Array, row: int, count: int
) -> tuple[Lanes, ...]:
    """Add to the four sums the products of `left[:count]` with `right[row : row + 4]`."""
    for column in range(count):
        lanes = load(left, column * WIDTH, WIDTH)
        a = dot(a, lanes, right[np.uintp(row), column])
        b = dot(b, lanes, right[np.uintp(row + 1), column])
        c = dot(c, lanes, right[np.uintp(row + 2), column])
        d = dot(d, lanes, right[np.uintp(row + 3), column])
    return a, b, c, d


@inlined
def four_scores(starts: Array, left: Array, right: Array, row: int, count: int) -> tuple[Lanes, ...]:
    """The same, added to the four rows' `starts`."""
    a, b = full(starts[np.uintp(row)], WIDTH), full(starts[np.uintp(row + 1)], WIDTH)
    c, d = full(starts[np.uintp(row + 2)], WIDTH), full(starts[np.uintp(row + 3)], WIDTH)
    return four_rows(a, b, c, d, left, right, row, count)


@inlined
def keep_best(best: Lanes, winner: Lanes, scores: tuple[Lanes, ...], row: int) -> tuple[Lanes, Lanes]:
    """Update each lane's highest score, and its row, with those of four rows. A tie keeps the earlier."""
    for offset in range(4):
        best, winner = maximum(scores[offset], best), where_less(best, scores[offset], row + offset, winner)
    return best, winner


@inlined
def store_winners(winners: Array, order: Array, places: Array, found: Array) -> None:
    """Store the `order` of each lane's winner at the row that `take_past_zeros` took the lane from."""
    for lane in range(WIDTH):
        found[np.uintp(places[lane])] = order[np.uintp(winners[lane])]
