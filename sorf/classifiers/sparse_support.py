"""The training rows, laid out once for `pair_sums`, much as in SELL-C-σ (Kreutzer et al. 2014).

Columns are cut into blocks, and rows into tiles. Within a block, a tile's rows are sorted by their number of values,
so that the processor can predict the length of each loop, and go two at a time, so that it has enough to do.
"""

from typing import NamedTuple

import numpy as np

from sorf.core._vectors.lanes import WIDTH
from sorf.core.arrays import Array, Float32s
from sorf.core.compiled import compiled
from sorf.core.rows import SparseRows

PANEL = max(WIDTH, 32)  # images side by side
BLOCK = 160  # columns, whose panel fits in the level-1 cache
TILE = 512  # rows


class Support(NamedTuple):
    starts: Array  # (blocks, tiles, 3): the first pair, the end of the pairs, and the first entry
    pairs: Array  # uint16 (pairs, 3): two rows of the tile, and how many entries each has
    places: Array  # uint16: where each entry's column starts in the panel. The two rows' entries alternate.
    values: Float32s  # like places
    parents: Array  # for each column, an earlier one that is left out and which it stands in for, or -1
    shares: Array  # and with what weight
    rows: int


def arrange(matrix: SparseRows) -> Support:
    """Columns that are sums of others, by the matrix's `nesting`, are left out. That is right for products only."""
    parents, shares = np.empty(0, np.int32), np.empty(0, np.float32)
    rows = matrix.offsets, matrix.columns, matrix.values
    if matrix.nesting and len(matrix.nesting[0]) == matrix.width:
        parents, shares = matrix.nesting
        left_out = _are_sums(matrix.columns, matrix.values, parents, shares)
        parents, rows = np.where(left_out[parents], parents, np.int32(-1)), _without(*rows, left_out)
    blocks, tiles, entries = -(-matrix.width // BLOCK), -(-len(matrix) // TILE), int(rows[0][-1])
    # Since rows are sorted, their partners' padding and an odd row come to at most twice a block's width.
    room = entries + min(entries, 2 * BLOCK * blocks * tiles)
    pairs = np.empty((min(entries, blocks * len(matrix)) // 2 + blocks * tiles, 3), np.uint16)
    arranged = np.empty((blocks, tiles, 3), np.int64), pairs, np.empty(room, np.uint16), np.empty(room, np.float32)
    _arrange(*rows, *arranged)
    return Support(*arranged, parents, shares, len(matrix))


@compiled
def _are_sums(columns: Array, values: Array, parents: Array, shares: Array) -> Array:
    """Which columns still add up. Taking off a minimum, or a user's encoder, may have changed that."""
    totals, of_children = np.zeros(len(parents)), np.zeros(len(parents))
    for entry in range(len(columns)):
        totals[np.uintp(columns[entry])] += values[entry]
    for column, parent in enumerate(parents):
        if parent >= 0:
            of_children[parent] += shares[column] * totals[column]
    return np.abs(totals - of_children) < 1e-6 * totals


@compiled
def _without(offsets: Array, columns: Array, values: Array, left_out: Array) -> tuple[Array, Array, Array]:
    ends, kept_columns, kept_values = np.zeros_like(offsets), np.empty_like(columns), np.empty_like(values)
    kept = np.uintp(0)
    for row in range(len(offsets) - 1):
        for entry in range(np.uintp(offsets[row]), np.uintp(offsets[row + 1])):
            kept_columns[kept], kept_values[kept] = columns[entry], values[entry]
            kept += np.uintp(not left_out[np.uintp(columns[entry])])
        ends[row + 1] = kept
    return ends, kept_columns, kept_values


@compiled
def _longest_first(counts: Array) -> Array:
    """The rows whose count is not zero, by a counting sort."""
    ranks, order = np.zeros(BLOCK + 2, np.int64), np.empty(len(counts), np.int64)
    for count in counts:
        ranks[BLOCK + 1 - count] += 1
    ranks = ranks.cumsum()
    for row, count in enumerate(counts):
        order[ranks[BLOCK - count]] = row
        ranks[BLOCK - count] += 1
    return order[: ranks[BLOCK - 1]]


@compiled
def _arrange(
    offsets: Array, columns: Array, values: Array, starts: Array, pairs: Array, places: Array, arranged: Array
) -> None:
    pair = entry = 0
    for tile in range(starts.shape[1]):
        ends = offsets[tile * TILE + 1 : (tile + 1) * TILE + 1]
        cursors, counts = offsets[tile * TILE :][: len(ends)].copy(), np.zeros(len(ends), np.int64)
        for block in range(len(starts)):
            for row in range(len(ends)):
                at = cursors[row] = cursors[row] + counts[row]
                while at < ends[row] and columns[np.uintp(at)] < (block + 1) * BLOCK:
                    at += 1
                counts[row] = at - cursors[row]
            order = _longest_first(counts)
            starts[block, tile] = pair, pair + (len(order) + 1) // 2, entry
            for rank in range(0, len(order), 2):
                longest = pairs[pair, 2] = counts[order[rank]]
                for side in range(2):
                    row = pairs[pair, side] = order[min(rank + side, len(order) - 1)]  # an odd row is its own partner
                    for step in range(counts[row]):
                        source, target = np.uintp(cursors[row] + step), np.uintp(entry + 2 * step + side)
                        places[target], arranged[target] = (columns[source] - block * BLOCK) * PANEL, values[source]
                    for step in range(counts[row], longest):  # against a column of zeros, a 1 adds nothing
                        places[entry + 2 * step + side], arranged[entry + 2 * step + side] = BLOCK * PANEL, 1
                pair, entry = pair + 1, entry + 2 * longest
