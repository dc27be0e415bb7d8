"""The nearest centre from a shortlist, for processors on which byte products are dear.

Centres are means, and so lie close to a few axes. Write a point as x = Aᵀp + z, and a centre as c = Aᵀq + r, where
p and q are their coordinates on the axes A, rounded to integers. Then

    x·c ≤ p·q + |z| |r| + |p| |A r| + Σ |q| / 2

in which the last two terms pay for the rounding. That is a short product. Only the centres whose bound reaches the
exact score of the most promising one are compared in full: with SIFT, about three. The answer is always exact.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sorf.core._vectors.dots import WIDENS, dot
from sorf.core._vectors.lanes import (
    WIDTH,
    Lanes,
    convert,
    count_bits,
    full,
    load,
    lowest_bit,
    nonzero_bits,
    sqrt,
    store,
    total,
    where_less,
)
from sorf.core._vectors.panels import (
    fill_panel,
    four_rows,
    four_scores,
    keep_best,
    store_winners,
    take_past_zeros,
)
from sorf.core.arrays import Array, aligned_zeros
from sorf.core.compiled import compiled, inlined

_AXES = 28
_AXIS_BITS = 14  # after the point
_FINE = 4  # the bound is taken of this multiple of x and of c, so that rounding costs less
_RUN = 32  # pairs of values that a full comparison takes at once
_DEARER = 8  # one comparison from a shortlist costs about as much as this many of a search through all centres
_PATIENCE = 1024  # points
_LOWEST, _HIGHEST = -(2**31), 2**31 - 1


class _Sketch(NamedTuple):
    """Each int32 of the first two holds two int16."""

    axes: Array
    centres: Array  # q, |r| and |A r|
    starts: Array  # what is added to the product: Σ |q| / 2, and the rest of the score
    skew: float  # how far the rounded axes are from orthonormal


class _Scratch(NamedTuple):
    left: Array  # `wide`, as a panel
    low: Array  # the points' side of the short product
    bounds: Array
    wide: Array  # the points as int16, one to a row
    merits: Array  # each lane's best so far
    to_beat: Array  # its score on the scale of the bounds, repeated to 64 lanes
    rivals: Array


def shortlists_pay(points: Array, centres: Array) -> bool:
    """Finding the axes takes as long as some thousands of points. Points of over 256 bytes could overflow."""
    count, length = points.shape
    return WIDENS and count >= 8192 and len(centres) >= 128 and 128 <= length <= 256 and length % (2 * _RUN) == 0


def search_shortlists(points: Array, centres: Array, starts: Array, order: Array, found: Array) -> int:
    """Put in `found` the `order` of the first centre with the highest `point · centre + starts`, passing over zeros.

    Returns how many points are done. It gives up where the shortlists prove too long.
    """
    sketch = _sketch(centres.tobytes(), starts.tobytes())
    heights = centres.shape[1] // 2, _AXES // 2 + 1, len(centres)
    left, low, bounds = (aligned_zeros((height, WIDTH), np.int32) for height in heights)
    lists = np.empty(WIDTH, np.int64), np.empty(64, np.int32), np.empty(bounds.size + 3, np.uint32)
    scratch = _Scratch(left, low, bounds, aligned_zeros((WIDTH, centres.shape[1]), np.int16), *lists)
    return _search(np.ascontiguousarray(points), _in_pairs(centres), starts, order, sketch, scratch, found)


def _in_pairs(matrix: Array) -> Array:
    pairs = aligned_zeros(matrix.shape, np.int16)
    pairs[:] = matrix
    return pairs.view(np.int32)


@lru_cache(16)
def _sketch(centre_bytes: bytes, start_bytes: bytes) -> _Sketch:
    starts = np.frombuffer(start_bytes, np.int32)
    centres = np.frombuffer(centre_bytes, np.uint8).reshape(len(starts), -1).astype(np.float64) * _FINE
    whole = np.rint(np.linalg.eigh(centres.T @ centres).eigenvectors[:, -_AXES:].T * 2**_AXIS_BITS)
    axes = whole / 2**_AXIS_BITS
    coordinates = np.rint(centres @ axes.T)
    rest = centres - coordinates @ axes
    lengths = [np.ceil(np.linalg.norm(vectors, axis=1) + 1e-6) for vectors in (rest, rest @ axes.T)]
    raised = starts * _FINE**2 + np.ceil(np.abs(coordinates).sum(axis=1) / 2).astype(np.int32)
    skew = float(np.linalg.norm(axes @ axes.T - np.eye(_AXES)))
    return _Sketch(_in_pairs(whole), _in_pairs(np.column_stack([coordinates, *lengths])), raised, skew)


@inlined
def _rounded(coordinate: Lanes) -> Lanes:
    return (coordinate * _FINE + 2 ** (_AXIS_BITS - 1)) >> _AXIS_BITS


@inlined
def _paired(first: Lanes, second: Lanes) -> Lanes:
    return (first & 0xFFFF) + second * 0x10000


@inlined
def _squares(pairs: Array, count: int) -> Lanes:
    sums = full(0, WIDTH)
    for pair in range(count):
        lanes = load(pairs, pair * WIDTH, WIDTH)
        sums = dot(sums, lanes, lanes)
    return sums


@compiled
def _sketch_points(left: Array, axes: Array, skew: float, low: Array) -> None:
    """Fill `low` with p, and with upper bounds of |z| and |p|."""
    for axis in range(0, _AXES, 4):
        zero = full(0, WIDTH)
        a, b, c, d = four_rows(zero, zero, zero, zero, left, axes, axis, len(left))
        store(low, axis // 2 * WIDTH, _paired(_rounded(a), _rounded(b)))
        store(low, (axis // 2 + 1) * WIDTH, _paired(_rounded(c), _rounded(d)))
    inside = _squares(low, _AXES // 2)
    along = sqrt(convert(inside, np.float32)) + 1.01
    # |z|² = |x|² − |p|², but for the rounding of p and of the axes.
    rounding = along * (along * skew + math.sqrt(_AXES))
    outside = convert(_squares(left, len(left)) * _FINE**2 - inside, np.float32) + rounding
    store(low, _AXES // 2 * WIDTH, _paired(convert(sqrt(outside) + 1.01, np.int32), convert(along, np.int32)))


@compiled
def _fill_bounds(low: Array, centres: Array, starts: Array, bounds: Array, guesses: Array) -> None:
    """The bound of each centre's score for each point, and the centre with the highest."""
    best, winner = full(_LOWEST, WIDTH), full(0, WIDTH)
    for row in range(0, len(centres), 4):
        four = four_scores(starts, low, centres, row, _AXES // 2 + 1)
        best, winner = keep_best(best, winner, four, row)
        for offset in range(4):
            store(bounds, (row + offset) * WIDTH, four[offset])
    store(guesses, 0, winner)


@inlined
def _merit(points: Array, lane: int, centres: Array, row: int, starts: Array) -> int:
    """The exact score in the upper 32 bits, and below it what makes the first of equals win."""
    sums, length = full(0, _RUN), centres.shape[1]
    for run in range(length // _RUN):
        sums = dot(sums, load(points, lane * length + run * _RUN, _RUN), load(centres, row * length + run * _RUN, _RUN))
    return int(((total(sums) + starts[np.uintp(row)]) << 32) + (_HIGHEST - row))


@inlined
def _list_rivals(bounds: Array, to_beat: Lanes, rivals: Array) -> int:
    """List the flat indices of the bounds that reach their lane's score. Returns how many there are."""
    count = 0
    for block in range(0, bounds.size, 64):
        bits = nonzero_bits(where_less(load(bounds, block, 64), to_beat, full(0.0, 64), 1.0))
        at, count = count, count + count_bits(bits)
        while True:  # three at a time, needed or not, so that the processor can foresee the end
            for step in range(3):
                rivals[np.uintp(at + step)] = block + lowest_bit(bits | np.uint64(2**63))
                bits &= bits - np.uint64(1)
            at += 3
            if not bits:
                break
    return count


@inlined
def _compare(points: Array, centres: Array, starts: Array, scratch: _Scratch, winners: Array) -> int:
    """Replace each lane's guess by the best of its shortlist. Returns how many centres that took."""
    bounds, merits, to_beat, rivals = scratch.bounds, scratch.merits, scratch.to_beat, scratch.rivals
    for lane in range(WIDTH):
        merits[lane] = _merit(points, lane, centres, winners[lane], starts)
        bounds[winners[lane], lane] = _LOWEST
    for lane in range(64):
        to_beat[lane] = (merits[lane % WIDTH] >> 32) * _FINE**2
    count = _list_rivals(bounds, load(to_beat, 0, 64), rivals)
    for rival in range(count):
        row, lane = rivals[rival] // WIDTH, rivals[rival] % WIDTH
        merits[lane] = max(merits[lane], _merit(points, lane, centres, row, starts))
    for lane in range(WIDTH):
        winners[lane] = _HIGHEST - (merits[lane] & _HIGHEST)
    return count


@compiled
def _search(
    points: Array, centres: Array, starts: Array, order: Array, sketch: _Sketch, scratch: _Scratch, found: Array
) -> int:
    left, low, bounds, wide = scratch[:4]
    pairs, places, winners = wide.view(np.int32), np.empty(WIDTH, np.int64), np.empty(WIDTH, np.int32)
    done = compared = 0
    while done < len(points) and compared < (done + _PATIENCE) * len(centres) // _DEARER:
        done = take_past_zeros(points, done, wide, places)
        fill_panel(pairs, 0, 0, left)
        _sketch_points(left, sketch.axes, sketch.skew, low)
        _fill_bounds(low, sketch.centres, sketch.starts, bounds, winners)
        compared += _compare(pairs, centres, starts, scratch, winners)
        store_winners(winners, order, places, found)
    return done
